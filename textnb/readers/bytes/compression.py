"""gzip, bzip2 and xz."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from textnb.errors import InputError

COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)")


def compression_of(head: bytes) -> str | None:
    match = COMPRESSED.match(head)
    return match and match.lastgroup


def decompressed(stored: Any, compression: str, size: int) -> Iterator[tuple[bytes, int]]:
    """Yield blocks of content, each with the number of stored bytes that it took."""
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


class WatchedFile(io.FileIO):
    """A file that hides its descriptor, so that it is read through us and `tell` shows the progress."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation


class BlockFile(io.RawIOBase):
    """A pipe's blocks as the file that a decompressor wants."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._current = io.BytesIO()
        self._taken = 0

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
