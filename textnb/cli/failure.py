"""Any error as a line or two on standard error, and an exit code."""

import os
import sys

import click

from textnb.errors import SettingError, TextNBError


class Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int = 1) -> None:
        from textnb.util.escaping import printable

        super().__init__("\n".join(map(printable, message.split("\n", 1))))
        self.exit_code = exit_code  # type: ignore[misc]


def failure_of(error: Exception) -> Failure:
    if isinstance(error, TextNBError):
        return Failure(str(error), 2 if isinstance(error, SettingError) else 1)
    if isinstance(error, OSError):
        if error.filename is None:
            drop_output()
        return Failure(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    if isinstance(error, MemoryError):
        return Failure("out of memory; try fewer --jobs, or --hash-bits to bound the vocabulary")
    cause = " ".join(str(error).split())
    return Failure(f"unexpected {type(error).__name__}: {cause}\nSet TEXTNB_DEBUG=1 to see where.")


def drop_output() -> None:
    """Stop Python from trying, and failing, to flush standard output again as it exits."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
