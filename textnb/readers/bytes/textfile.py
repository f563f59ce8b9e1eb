"""The start of a text file, to judge its format by, and the parts that its records are read in."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import partial
from itertools import tee

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.chunks import Carried, Cutter, Span, carried, spans
from textnb.readers.bytes.encodings import ASCII, UTF8, Transcoder, encoding_note
from textnb.readers.bytes.sources import Source, leading
from textnb.readers.bytes.text_parts import Parser, TextPart
from textnb.readers.bytes.whole_files import WholeFile
from textnb.readers.columns.plan import Plan

LONGEST_SAMPLE = 4 << 20  # A first record that is longer is judged by its start.


class TextFile:
    """A source seen as UTF-8 with line feeds and no byte-order mark."""

    def __init__(self, source: Source, encoding: str | None, least: int) -> None:
        self.source = source
        self.name = source.name
        self.encoding = encoding
        self._read_head(least)

    def extend(self) -> bool:
        """Read a longer head, for a first record that is very long. Return False if there is no more."""
        if self.complete:
            return False
        if len(self.head) >= limits.RECORD_BYTES:
            raise InputError(limits.too_long(f"{self.name}, line 1"))
        self._read_head(min(4 * len(self.head) + len(BOM_UTF8) + 1, limits.RECORD_BYTES + len(BOM_UTF8)))
        return True

    def _read_head(self, least: int) -> None:
        transcoder = Transcoder(self.name, self.encoding)
        head, self.complete = leading(transcoder(self.source.blocks(peek=True)), least)
        self.encoding = transcoder.encoding
        self._mark = len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0
        self._old_mac = _ends_lines_with_returns(head)
        self.head = head[self._mark :].replace(b"\r", b"\n") if self._old_mac else head[self._mark :]

    def sample(self, size: int) -> tuple[bytes, bool]:
        """Return the lines that make up the first `size` bytes, and whether that is all."""
        longest = min(LONGEST_SAMPLE, limits.RECORD_BYTES)
        while self.head.find(b"\n", size) < 0 and len(self.head) < longest and self.extend():
            pass
        stop = min(self.head.find(b"\n", size) + 1 or len(self.head), longest)
        return self.head[:stop], self.complete and stop == len(self.head)

    def dataset(self, kind: str, parser: Parser, plan: Plan, cut: Cutter, start: int = 0) -> Dataset:
        """Describe the records that follow offset `start` of the head."""
        # A thousand inputs must not keep their heads.
        line = 1 + self.head.count(b"\n", 0, start)
        self.head = b""
        parts = partial(self._parts, parser, plan, start, cut, line)
        dataset = plan.dataset(parts, self.source, kind, encoding_note(self.name, self.encoding))
        if self.source.size is not None:
            dataset.places = partial(self._places, parts, parser, line)
        if self.source.size is not None and not self._plain_path:
            dataset.parts = WholeFile(parts, self.source.size)
        return dataset

    def _places(self, parts: Callable[[], Iterator[TextPart]], parser: Parser, line: int) -> Iterator[str]:
        these, same = tee(parts())
        runs = ((part.chunk.load()[0], part.chunk.last) for part in same)
        for part, places in zip(these, parser.places(runs, line), strict=True):
            yield from (f"{self.name}, {place}" for place in part.of_records(places))

    @property
    def _plain_path(self) -> str | None:
        """The file's path, if its stored bytes can be parsed as they are."""
        return self.source.plain if self.encoding in (None, ASCII, UTF8) and not self._old_mac else None

    def _parts(self, parser: Parser, plan: Plan, start: int, cut: Cutter, line: int) -> Iterator[TextPart]:
        for chunk in self.chunks(start, cut, line):
            yield TextPart(self.name, chunk, parser, plan, self.encoding != ASCII)

    def chunks(self, start: int, cut: Cutter, line: int = 1) -> Iterator[Span | Carried]:
        """Cut the file from offset `start` of the head, which is on this line."""
        start += self._mark
        if path := self._plain_path:
            return spans(path, self.name, start, cut, self.encoding)
        transcoder = Transcoder(self.name, self.encoding)
        blocks = self._from(start, transcoder(self.source.blocks()))
        return carried(blocks, self.name, line, cut, lambda: transcoder.encoding, self.source.impatient)

    def _from(self, start: int, blocks: Iterator[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
        for block, share in blocks:
            yield block[start:].replace(b"\r", b"\n") if self._old_mac else block[start:], share
            start = max(start - len(block), 0)


def _ends_lines_with_returns(head: bytes) -> bool:
    """Excel for the Mac ends rows with a carriage return, and has line feeds only inside quoted cells."""
    unquoted = b"".join(head[: limits.SAMPLE_BYTES].split(b'"')[::2]).rstrip(b"\r")
    return b"\r" in unquoted and b"\n" not in unquoted
