"""The bytes of a file or pipe, decompressed."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.compression import BlockFile, WatchedFile, compression_of, decompressed
from textnb.readers.bytes.pipes import Pipe

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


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
                stored = WatchedFile(self._file) if self._file else BlockFile(self._raw(peek, size))
                yield from decompressed(stored, self._compression, size)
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
