"""Standard input and other streams that can be read only once."""

import select
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textnb.errors import InputError
from textnb.readers import limits

PATIENCE = 0.03  # seconds that an impatient reader waits for a pipe to fill a block


class Pipe:
    """Blocks that are kept while they are peeked at, and let go once they are taken."""

    def __init__(self, path: str, name: str, impatient: bool) -> None:
        self._blocks = _arrivals(path, impatient)
        self._name = name
        self._taken = False
        self._seen: list[bytes] = []

    def peek(self) -> Iterator[bytes]:
        yield from list(self._seen)
        for block in self._blocks:
            self._seen.append(block)
            yield block

    def take(self) -> Iterator[bytes]:
        if self._taken:
            raise InputError(f"{self._name} is a pipe and can be read only once; save it to a file first")
        self._taken = True
        while self._seen:
            yield self._seen.pop(0)
        yield from self._blocks


def _arrivals(path: str, impatient: bool) -> Iterator[bytes]:
    if path != "-":
        with Path(path).open("rb") as pipe:
            yield from _gathered(pipe, impatient)
    elif sys.stdin is not None:
        yield from _gathered(sys.stdin.buffer, impatient)


def _gathered(pipe: Any, impatient: bool) -> Iterator[bytes]:
    """Yield full blocks or, when impatient, as much as has arrived shortly after a block's first byte."""
    block = bytearray()
    deadline = 0.0
    while piece := pipe.read1(limits.PART_BYTES):
        deadline = deadline if block else time.monotonic() + PATIENCE
        block += piece
        if len(block) >= limits.PART_BYTES or (impatient and not _more_comes(pipe, deadline)):
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)


def _more_comes(pipe: Any, deadline: float) -> bool:
    try:
        return (left := deadline - time.monotonic()) > 0 and bool(select.select([pipe], [], [], left)[0])
    except OSError:  # It has no descriptor, as when a caller has replaced standard input.
        return False
