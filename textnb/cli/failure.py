"""How a command ends badly: any error as a line or two and an exit code, and a signal without litter."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

from textnb.errors import SettingError, TextNBError
from textnb.util.files import remove_temporary_files

_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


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


@contextmanager
def cleaning_up_when_terminated() -> Iterator[None]:
    """SIGTERM skips every `finally`, and so would leave half-written files. A signal that is ignored stays so."""
    may_handle = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _STOP_SIGNALS if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, _clean_up_and_die)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _clean_up_and_die(number: int, _: object) -> None:
    remove_temporary_files()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container outlives that signal.


def drop_output() -> None:
    """Stop Python from trying, and failing, to flush standard output again as it exits."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
