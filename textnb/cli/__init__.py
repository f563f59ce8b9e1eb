"""The command line: parse, call, print. One file per command, which imports the library only when it runs."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import click

from textnb import __version__
from textnb.cli.failure import cleaning_up_when_terminated, drop_output, failure_of

_NAMES = ("train", "classify", "report", "inspect", "learn", "forget", "merge", "export", "query", "filter", "serve")
_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


class _Commands(Mapping[str, click.Command]):
    """The commands by name. Only the one that is asked for is imported, since a short run is mostly imports."""

    def __getitem__(self, name: str) -> click.Command:
        match name:
            case "train":
                from textnb.cli.train import command
            case "classify":
                from textnb.cli.classify import command
            case "report":
                from textnb.cli.report import command
            case "inspect":
                from textnb.cli.inspect import command
            case "learn":
                from textnb.cli.learn import command
            case "forget":
                from textnb.cli.forget import command
            case "merge":
                from textnb.cli.merge import command
            case "export":
                from textnb.cli.export import command
            case "query":
                from textnb.cli.query import command
            case "filter":
                from textnb.cli.filter import command
            case "serve":
                from textnb.cli.serve import command
            case _:
                raise KeyError(name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


class _Group(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, context: click.Context) -> Any:
        try:
            with cleaning_up_when_terminated():
                result = super().invoke(context)
            sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except BrokenPipeError:  # The reader has had enough, as `head` does.
            drop_output()
            context.exit(_CLOSED_PIPE)
        except Exception as error:
            if os.environ.get("TEXTNB_DEBUG"):
                raise
            raise failure_of(error) from None
        return result


@click.group(
    cls=_Group,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="textnb")
def main() -> None:
    """Train and use fast, calibrated, explainable classifiers for text, mail and tables.

    \b
    Example:
      textnb train news.csv -o news.tnb
      echo "Senate passes the budget" | textnb classify -m news.tnb --explain
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")  # By default idle BLAS threads spin for a tenth of a second.
    gc.set_threshold(100_000)  # Imports and records make many objects, but little garbage to collect.
    atexit.register(gc.freeze)  # This skips the last collection, which would only delay the exit.
