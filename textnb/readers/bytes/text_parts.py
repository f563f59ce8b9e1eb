"""A run of a text file's records, which any process can parse, and which knows the line of each."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from textnb.data.records import Batch
from textnb.readers.bytes.chunks import Carried, Span
from textnb.readers.bytes.encodings import UTF8, count_lines, decoded, encoding_note
from textnb.readers.columns.cells import BadRecordError
from textnb.readers.columns.plan import BadLineError, Plan, remark


class Remarks(msgspec.Struct):
    """What the user should know about how a part was read."""

    name: str
    chunk: Span | Carried
    counts: dict[str, int] = {}  # as in `Batch.remarks`

    def at(self, line: int, note: str) -> None:
        self.counts[remark(f"{self.name}, line {self.chunk.line + line}: {note}")] = 1


class Parser(msgspec.Struct, frozen=True):
    """Turns whole records in UTF-8 into columns of cells. `last` says that they end the file."""

    def columns(self, data: bytes, last: bool, remarks: Remarks) -> dict[str, Any]:
        raise NotImplementedError

    def lines(self, data: bytes, last: bool) -> list[int]:
        """Return how many lines come before each record."""
        raise NotImplementedError

    def places(self, runs: Iterator[tuple[bytes, bool]], first_line: int) -> Iterator[list[str]]:
        """For each of a file's runs of records, say where a person finds each record."""
        for data, last in runs:
            yield [f"line {first_line + line}" for line in self.lines(data, last)]
            first_line += count_lines(data)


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
        notes = [] if self.announced else encoding_note(self.name, encoding)
        remarks = Remarks(self.name, self.chunk, dict.fromkeys(map(remark, notes), 1))
        try:
            batch = self.plan.batch(self.parser.columns(data, self.chunk.last, remarks), remarks.counts)
            return self.plan.without_total(batch) if self.chunk.last else batch
        except UnicodeDecodeError:
            decoded(self.name, data, UTF8, self.chunk.line)  # Fails too, and knows the line.
            raise
        except BadLineError as error:
            raise error.located(self.name, self.chunk.line) from None
        except BadRecordError as error:
            line = self.parser.lines(data, self.chunk.last)[error.record]
            raise BadLineError(line, error.problem).located(self.name, self.chunk.line) from None

    def place(self, record: int) -> str:
        lines = self.of_records(self.parser.lines(self.chunk.load()[0], self.chunk.last))
        return f"{self.name}, line {self.chunk.line + lines[record]}"

    def of_records(self, items: Sequence[Any]) -> Sequence[Any]:
        """Given an item for each record in the bytes, leave out those of the records that the batch leaves out."""
        if self.plan.verdicts is None:
            return items
        columns = self.parser.columns(self.chunk.load()[0], self.chunk.last, Remarks(self.name, self.chunk))
        return self.plan.of_records(items, columns)
