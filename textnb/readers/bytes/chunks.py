"""A text file cut into runs of whole records, which any process can load."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise, repeat
from pathlib import Path

import msgspec

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.encodings import ASCII, UTF8, Transcoder, count_lines, undecodable
from textnb.readers.bytes.sources import Source, reading

# Given a window of the file, and whether a record starts exactly where it does, a cutter returns an offset at which
# a record surely starts, or 0. In a window of the first kind it finds the last.
Cutter = Callable[[bytes, bool], int]
FIRST_WINDOW = 1 << 13


class Span(msgspec.Struct, frozen=True):
    """A byte range of a plain file that is UTF-8 or, if `encoding` says so, starts as ASCII."""

    path: str
    start: int
    size: int
    last: bool
    encoding: str | None

    def load(self) -> tuple[bytes, str | None]:
        """Return the records as UTF-8, and the encoding that they were stored in."""
        with reading(self.path), Path(self.path).open("rb") as file:
            file.seek(self.start)
            data = file.read(self.size)
            changed = os.fstat(file.fileno()).st_mtime_ns
        if len(data) < self.size:
            raise InputError(f"{self.path} became shorter while it was being read; try again")
        encoding = _late_encoding(self.path, changed) if self.encoding == ASCII and not data.isascii() else UTF8
        try:
            return data if encoding == UTF8 else data.decode(encoding).encode(), encoding
        except UnicodeError as error:
            raise undecodable(self.path, error, self.line, encoding) from None

    @property
    def line(self) -> int:
        return line_at(self.path, self.start)


class Carried(msgspec.Struct, frozen=True):
    """Records that were decompressed, transcoded or piped, and so travel with the part."""

    data: bytes
    line: int
    size: int
    last: bool
    encoding: str | None

    def load(self) -> tuple[bytes, str | None]:
        return self.data, self.encoding


def spans(path: str, name: str, start: int, cut: Cutter, encoding: str | None) -> Iterator[Span]:
    """Cut a plain file from `start` on, looking at little more than the bytes around each cut."""
    with reading(name), Path(path).open("rb", buffering=0) as file:
        end = os.fstat(file.fileno()).st_size

        def cut_between(low: int, high: int) -> int:
            file.seek(low)
            offset = cut(file.read(high - low), low == start)
            return offset and low + offset

        while start < end:
            stop = _next_cut(start, end, cut_between)
            if stop is None:
                raise InputError(limits.too_long(f"{name}, line {line_at(path, start)}"))
            yield Span(path, start, stop - start, stop == end, encoding)
            start = stop


def _next_cut(start: int, end: int, cut_between: Callable[[int, int], int]) -> int | None:
    reach = limits.PART_BYTES
    window = FIRST_WINDOW
    while start + reach < end:
        if stop := cut_between(start + max(reach - window, 0), start + reach):
            return stop
        if window < reach:
            window *= 12
        elif reach < limits.RECORD_BYTES:
            reach = min(2 * reach, limits.RECORD_BYTES)
        else:
            return None
    return end


def carried(
    blocks: Iterable[tuple[bytes, int]],
    name: str,
    line: int,
    cut: Cutter,
    encoding: Callable[[], str | None],
    impatient: bool = False,
) -> Iterator[Carried]:
    """Cut a stream, whose first record is on `line`, as its blocks arrive."""
    pending = bytearray()
    size = 0
    uncut = 0
    for (block, share), last in zip(blocks, repeat(False)) if impatient else _marking_last(blocks):
        pending += block
        size += share
        # Searching a long record again for every block would take quadratic time.
        if last or (uncut > limits.PART_BYTES and len(pending) < min(2 * uncut, limits.RECORD_BYTES)):
            continue
        if stop := cut(bytes(pending), True):
            data = bytes(memoryview(pending)[:stop])
            yield Carried(data, line, size, False, encoding())
            line = line + count_lines(data)
            size = 0
            del pending[:stop]
        if (uncut := len(pending)) >= limits.RECORD_BYTES:
            raise InputError(limits.too_long(f"{name}, line {line}"))
    if pending:
        yield Carried(bytes(pending), line, size, True, encoding())


def _marking_last(blocks: Iterable[tuple[bytes, int]]) -> Iterator[tuple[tuple[bytes, int], bool]]:
    return ((block, after is None) for block, after in pairwise(chain(blocks, [None])) if block)


def line_at(path: str, offset: int) -> int:
    """Count the lines up to an offset. Only an error or a note needs to know."""
    changed = Path(path).stat().st_mtime_ns
    step = 4 * limits.PART_BYTES
    return 1 + sum(_lines_in(path, changed, start, min(step, offset - start)) for start in range(0, offset, step))


@lru_cache(maxsize=1 << 15)  # Otherwise a note in every part would read the file again for each.
def _lines_in(path: str, changed: int, start: int, size: int) -> int:
    with Path(path).open("rb") as file:
        file.seek(start)
        return count_lines(file.read(size))


@lru_cache(maxsize=16)
def _late_encoding(path: str, changed: int) -> str:
    """Judge by the file's first bytes that are not ASCII, so that all its parts agree."""
    transcoder = Transcoder(path, ASCII)
    found = (transcoder.encoding for _ in transcoder(Source(path).blocks()))
    return next((encoding for encoding in found if encoding and encoding != ASCII), UTF8)
