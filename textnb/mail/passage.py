"""Carry a message from one stream to another, whatever happens in between. It needs only the standard library."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from textnb.mail.headers import MAX_MESSAGE_BYTES, blank_line


class Passage:
    """The beginning of a message in transit: all its headers, and as much as can be scored."""

    def __init__(self) -> None:
        self.beginning = b""

    def read_from(self, source: BinaryIO) -> None:
        while block := source.read(max(MAX_MESSAGE_BYTES + 1, len(self.beginning))):
            self.beginning += block
            if blank_line(self.beginning) < len(self.beginning):
                return


@contextmanager
def passing(source: BinaryIO, sink: BinaryIO) -> Iterator[Passage]:
    """Offer the message's beginning for change, then write it and the rest, also after an error."""
    passage = Passage()
    try:
        passage.read_from(source)
        yield passage
    finally:
        sink.write(passage.beginning)
        while block := source.read(1 << 20):
            sink.write(block)
        sink.flush()
