"""The command line: parse, call, print. One file per command, loaded only when it runs."""

import gc
import importlib
import os
import signal
import sys
from typing import Any

import click

from textnb import __version__
from textnb.errors import SettingError, TextNBError

COMMANDS = ("train", "classify", "report", "inspect", "learn", "forget", "merge", "export", "query", "filter", "serve")


class _Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int = 1) -> None:
        from textnb.escaping import printable

        super().__init__("\n".join(map(printable, message.split("\n", 1))))
        self.exit_code = exit_code  # type: ignore[misc]


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return importlib.import_module(f"textnb.cli.{name}").command if name in COMMANDS else None

    def invoke(self, context: click.Context) -> Any:
        try:
            result = super().invoke(context)
            sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except BrokenPipeError:  # The reader has had enough, as `head` does.
            _drop_output()
            context.exit(128 + signal.SIGPIPE)
        except Exception as error:
            if os.environ.get("TEXTNB_DEBUG"):
                raise
            raise _failure(error) from None
        return result


def _failure(error: Exception) -> _Failure:
    if isinstance(error, TextNBError):
        return _Failure(str(error), 2 if isinstance(error, SettingError) else 1)
    if isinstance(error, OSError):
        if error.filename is None:
            _drop_output()
        return _Failure(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    if isinstance(error, MemoryError):
        return _Failure("out of memory; try fewer --jobs, or --hash-bits to bound the vocabulary")
    return _Failure(f"unexpected {type(error).__name__}: {error}\nSet TEXTNB_DEBUG=1 to see where.")


def _drop_output() -> None:
    """Stop Python from trying, and failing, to flush standard output again as it exits."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="textnb")
def main() -> None:
    """Train and use fast, calibrated, explainable classifiers for text, mail and tables.

    \b
    Example:
      textnb train news.csv -o news.tnb
      echo "Senate passes the budget" | textnb classify -m news.tnb --explain
    """
    gc.set_threshold(100_000)  # Imports and records make many objects and hardly any cycles.
