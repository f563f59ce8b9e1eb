import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from textnb.cli import options
from textnb.cli.command import Command
from textnb.cli.failure import failure_of
from textnb.cli.options import Options
from textnb.mail.headers import HEADER, with_headers
from textnb.mail.passage import passing

# the same as bogofilter's
EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}
ERROR = 3

header_option = click.option(
    "--header", default=HEADER, show_default=True, metavar="NAME", help="The header that carries the verdict."
)


@contextmanager
def _one_code_for_errors() -> Iterator[None]:
    """Exit with 3 on any error, because the usual 1 and 2 mean ham and unsure here."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        failure = error if isinstance(error, click.ClickException) else failure_of(error)  # type: ignore[arg-type]
        with suppress(OSError):
            failure.show()
        sys.exit(ERROR)


class _Filter(Command):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(context, args)
        except click.UsageError:
            with _one_code_for_errors():
                if sys.stdin.isatty():
                    raise
                with passing(sys.stdin.buffer, sys.stdout.buffer):
                    raise


@click.command("filter", cls=_Filter)
@options.model()
@header_option
@click.option("--exit-code", is_flag=True, help="Exit 0 for spam, 1 for ham and 2 for unsure.")
@options.deciding
def command(model_path: Path, header: str, exit_code: bool, policy: Options) -> None:
    """Copy one message from standard input to output, adding a verdict header.

    The verdict is Spam, Ham or Unsure. On any error the message is copied unchanged, and the exit code is 3.

    \b
    Example:
      textnb filter -m mail.tnb < message.eml | grep -i ^X-TextNB:
    """
    with _one_code_for_errors(), passing(sys.stdin.buffer, sys.stdout.buffer) as message:
        from textnb.api import load
        from textnb.mail.filter import MailFilter

        judge = MailFilter(load(model_path), policy, header)
        verdict = judge(message.beginning)
        message.beginning = with_headers(message.beginning, [judge.line(verdict)], replacing=[header])
    sys.exit(EXIT_CODES[verdict.kind] if exit_code else 0)
