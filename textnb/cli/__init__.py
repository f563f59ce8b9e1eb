"""The command line: parse, call, print. One file per command, which imports the library only when it runs."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from textnb import __version__
from textnb.cli import classify, export, filter, forget, inspect, learn, merge, query, report, serve, train
from textnb.cli.failure import cleaning_up_when_terminated, drop_output, failure_of

COMMANDS = (train, classify, report, inspect, learn, forget, merge, export, query, filter, serve)
_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)  # in the order given, not that of the alphabet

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
    cls=_Commands,
    commands=[module.command for module in COMMANDS],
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
    gc.set_threshold(100_000)  # Imports and records make many objects and hardly any cycles.
    atexit.register(gc.freeze)  # Nor is there any point in collecting on the way out.
