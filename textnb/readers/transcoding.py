"""A stream of blocks in any encoding to UTF-8."""

import codecs
from collections.abc import Iterable, Iterator

import numpy as np

from textnb.readers.encodings import UTF8, encoding_of, undecodable


class Transcoder:
    """Turns consecutive blocks into UTF-8. Unless it is given, the first block that is not ASCII tells the encoding."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self.name, self.encoding = name, encoding

    def __call__(self, blocks: Iterable[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
        decoder, line, rest = None, 1, iter(blocks)
        for block, share in rest:
            if not self.encoding and _ends_too_soon(block):
                more, further = next(rest, (b"", 0))
                block, share = block + more, share + further
            self.encoding = self.encoding or encoding_of(block)
            if self.encoding not in (None, UTF8):
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                block = self._converted(decoder, block, line)
            line += count_lines(block)
            yield block, share
        if decoder:
            self._converted(decoder, b"", line)  # Fails if the last character is unfinished.

    def _converted(self, decoder: codecs.IncrementalDecoder, block: bytes, line: int) -> bytes:
        try:
            return decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            raise undecodable(self.name, error, line, self.encoding or UTF8) from None


def _ends_too_soon(block: bytes) -> bool:
    """Whether the only evidence is an unfinished line, perhaps even half a character."""
    return not block.isascii() and block[: block.rfind(b"\n") + 1].isascii()


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # Much faster than `bytes.count`.
