"""The bytes of a file or pipe, decompressed."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.pipes import Pipe

COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)")
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")


class Source:
    """A file, which can be read many times, or a pipe, which can be peeked at and then read once."""

    def __init__(self, path: str, *, impatient: bool = False) -> None:
        self.name = "standard input" if path == "-" else path
        self.suffix = suffix_of(path)
        real = Path(os.path.realpath(path))  # Workers have another /dev/stdin, and perhaps another current folder.
        self._file = real if path != "-" and real.is_file() else None
        self._pipe = None if self._file else Pipe(path, self.name, impatient)
        self.impatient = impatient and not self._file
        self.size = self._file.stat().st_size if self._file else None
        with reading(self.name):
            self._compression = compression_of(next(self._raw(peek=True, size=16), b""))
        self.plain = str(self._file) if self._file and not self._compression else None

    def blocks(self, *, peek: bool = False, size: int | None = None) -> Iterator[tuple[bytes, int]]:
        """Yield the content from its start, each block with the number of stored bytes that it stands for."""
        size = size or limits.PART_BYTES
        with reading(self.name):
            if self._compression:
                stored = _WatchedFile(self._file) if self._file else _BlockFile(self._raw(peek, size))
                yield from _decompressed(stored, self._compression, size)
            else:
                yield from ((block, len(block)) for block in self._raw(peek, size))

    def head(self, size: int) -> bytes:
        """Return the first `size` bytes, or all if there are fewer, without using up a pipe."""
        return leading(self.blocks(peek=True, size=size), size)[0][:size]

    def whole(self, limit: int) -> bytes:
        """Return all the content, for formats that cannot be read in order."""
        content, complete = leading(self.blocks(), limit + 1)
        if not complete:
            raise InputError(f"{self.name} is over the limit of {limit >> 20} MB for what is read whole; split it")
        return content

    def _raw(self, peek: bool, size: int) -> Iterator[bytes]:
        if self._pipe:
            yield from self._pipe.peek() if peek else self._pipe.take()
        elif self._file:
            with self._file.open("rb") as file:
                yield from iter(lambda: file.read(size), b"")


def leading(blocks: Iterator[tuple[bytes, int]], least: int) -> tuple[bytes, bool]:
    """Return at least this much of the start, and whether it is the whole."""
    content = io.BytesIO()
    for block, _ in blocks:
        content.write(block)
        if content.tell() >= least:
            return content.getvalue(), False
    return content.getvalue(), True


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report the system's failure to read a file as our own error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error


def suffix_of(path: str) -> str:
    """Return the ending that tells the format: ".csv" for "News.CSV.gz"."""
    name = path.lower()
    name = name.rpartition(".")[0] if name.endswith(COMPRESSED_SUFFIXES) else name
    return name[name.rfind(".") :] if "." in name else ""


def spelled_out(path: str) -> str:
    """Spell out the bytes of a file name that is not UTF-8."""
    return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def compression_of(head: bytes) -> str | None:
    match = COMPRESSED.match(head)
    return match and match.lastgroup


def _decompressed(stored: Any, compression: str, size: int) -> Iterator[tuple[bytes, int]]:
    opener, failures = _decompressor(compression, stored.seekable())
    before = 0
    try:
        with stored, opener(stored) as file:
            while block := file.read(size):
                yield block, stored.tell() - before
                before = stored.tell()
    except InputError:
        raise
    except (EOFError, OSError, *failures) as error:
        raise OSError(f"it is damaged or cut short ({error}); get a fresh copy") from error


def _decompressor(compression: str, seekable: bool) -> tuple[Callable[[Any], Any], tuple[Any, ...]]:
    """Return what opens such a file, and what that raises. Two of the standard library's are several times slower."""
    if compression == "gzip":
        from isal import igzip, isal_zlib

        return igzip.open, (isal_zlib.error,)
    if compression == "bzip2" and seekable:  # It would hold all of a pipe in memory.
        import indexed_bzip2

        return partial(indexed_bzip2.open, parallelization=1), (RuntimeError, ValueError)
    import bz2
    import lzma

    return bz2.open if compression == "bzip2" else lzma.open, (lzma.LZMAError,)


class _WatchedFile(io.FileIO):
    """A file that hides its descriptor, so that it is read through us and `tell` shows the progress."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation


class _BlockFile(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._current, self._taken = blocks, io.BytesIO(), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._taken

    def readinto(self, buffer: Any) -> int:
        if not (count := self._current.readinto(buffer)):
            self._current = io.BytesIO(next(self._blocks, b""))
            count = self._current.readinto(buffer)
        self._taken += count
        return count
