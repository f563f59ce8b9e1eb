"""What the line-based formats share: a head to judge them by, and parts that parse their own bytes."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from typing import Any, Protocol

import msgspec

from textnb.data.records import Batch, Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.chunks import Carried, Cutter, Span, carried, spans
from textnb.readers.bytes.encodings import UTF8, Transcoder, decoded, encoding_note
from textnb.readers.bytes.sources import Source, leading
from textnb.readers.bytes.whole_files import WholeFile
from textnb.readers.columns.plan import BadLineError, BadRecordError, Plan, remark


class Parser(Protocol):
    """Turns whole records in UTF-8 into columns of cells. It pickles."""

    def columns(self, data: bytes, last: bool, remarks: dict[str, int]) -> dict[str, Any]: ...

    def line_of(self, data: bytes, last: bool, record: int) -> int:
        """Return how many lines come before this record."""


class TextPart(msgspec.Struct, frozen=True):
    name: str
    chunk: Span | Carried
    parser: Parser
    plan: Plan
    announced: bool  # whether the data set's notes name the encoding

    @property
    def size(self) -> int:
        return self.chunk.size

    def read(self) -> Batch:
        data, encoding = self.chunk.load()
        remarks = {} if self.announced else {remark(note): 1 for note in encoding_note(self.name, encoding)}
        try:
            batch = self.plan.batch(self.parser.columns(data, self.chunk.last, remarks), remarks)
            return self.plan.without_total(batch) if self.chunk.last else batch
        except UnicodeDecodeError:
            decoded(self.name, data, UTF8, self.chunk.line)  # Fails too, and knows the line.
            raise
        except BadLineError as error:
            raise error.located(self.name, self.chunk.line) from None
        except BadRecordError as error:
            raise InputError(f"{self.place(error.record)}: {error.problem}") from None

    def place(self, record: int) -> str:
        data, _ = self.chunk.load()
        return f"{self.name}, line {self.chunk.line + self.parser.line_of(data, self.chunk.last, record)}"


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
        while len(self.head) <= size and self.extend():
            pass
        stop = self.head.find(b"\n", size) + 1 or len(self.head)
        return self.head[:stop], self.complete and stop == len(self.head)

    def dataset(self, kind: str, parser: Parser, plan: Plan, cut: Cutter, start: int = 0) -> Dataset:
        """Describe the records that follow offset `start` of the head."""
        # A thousand inputs must not keep their heads.
        line = 1 + self.head.count(b"\n", 0, start)
        self.head = b""
        parts = partial(self._parts, parser, plan, self._mark + start, line, cut)
        dataset = plan.dataset(parts, self.source, kind, encoding_note(self.name, self.encoding))
        if self.source.size is not None and not self._plain_path:
            dataset.parts = WholeFile(parts, self.source.size)
        return dataset

    @property
    def _plain_path(self) -> str | None:
        """The file's path, if its stored bytes can be parsed as they are."""
        return self.source.plain if self.encoding in (None, UTF8) and not self._old_mac else None

    def _parts(self, parser: Parser, plan: Plan, start: int, line: int, cut: Cutter) -> Iterator[TextPart]:
        for chunk in self._chunks(start, line, cut):
            yield TextPart(self.name, chunk, parser, plan, self.encoding is not None)

    def _chunks(self, start: int, line: int, cut: Cutter) -> Iterator[Span | Carried]:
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
