"""gzip, bzip2, xz and zstd."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from textnb.errors import InputError

COMPRESSED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)|(?P<zstd>\x28\xb5\x2f\xfd)"
)


def compression_of(head: bytes) -> str | None:
    match = COMPRESSED.match(head)
    return match and match.lastgroup


def decompressed(stored: Any, compression: str, size: int) -> Iterator[tuple[bytes, int]]:
    """Yield blocks of content, each with the number of stored bytes that it took."""
    opener, failures = _decompressor(compression)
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


def _decompressor(kind: str) -> tuple[Callable[[Any], Any], tuple[Any, ...]]:
    """Return what opens such a file, and what that raises."""
    if kind == "gzip":
        from isal import igzip, isal_zlib  # several times as fast as the standard library

        return igzip.open, (isal_zlib.error,)
    if kind == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return zstd.open, (zstd.ZstdError,)
    import bz2
    import lzma

    return bz2.open if kind == "bzip2" else lzma.open, (lzma.LZMAError,)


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
