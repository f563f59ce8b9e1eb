"""A run of CSV rows as columns of records, without the blank rows and repeated headers."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from textnb.readers.bytes.text_parts import Parser, Remarks
from textnb.readers.columns.names import quoted
from textnb.readers.columns.plan import Plan, remark
from textnb.readers.csv.cells import Cells
from textnb.readers.csv.grid import Grid
from textnb.readers.csv.quoting import Dialect


class DelimitedParser(Parser, frozen=True):
    dialect: Dialect
    grid: Grid
    plan: Plan
    usual_length: int  # of a row, with any empty cells at its end
    rows_above: int

    def columns(self, data: bytes, last: bool, remarks: Remarks) -> dict[str, Any]:
        cells = Cells(data, self.dialect, self.usual_length)
        # A quote that is left open takes in the end of its line, unless that is the end of the file.
        doubtful = self.dialect.check(data) if cells.has_line_break() or not data.endswith(b"\n") else []
        records, untidy = self._records(cells)
        found = cells.columns(records, list(self.grid.positions.values()))
        columns = self._usable(dict(zip(self.grid.positions, found, strict=True)))
        joined = ((record, self.grid.spilt_text(row, record)) for record, row in untidy.items())
        if (spilt := {record: text for record, text in joined if text is not None}) and (name := self.grid.overflow):
            columns[name] = [spilt.get(record, text) for record, text in enumerate(columns[name])]
            note = f"{{}} rows spill past {remark(quoted(name))}; the extra cells were joined to their text"
            remarks.counts[note] = len(spilt)
        if doubtful and self.grid.width > 1:
            self._note_swallowed_rows(data, doubtful, set(columns.get(self.plan.label or "", ())), remarks)
        return columns

    def lines(self, data: bytes, last: bool) -> list[int]:
        starts = np.array([0, *self.dialect.row_ends(data)])[
            self._records(Cells(data, self.dialect, self.usual_length))[0]
        ]
        numbers: list[int] = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")).searchsorted(starts).tolist()
        return numbers

    def places(self, runs: Iterator[tuple[bytes, bool]], first_line: int) -> Iterator[list[str]]:
        """A spreadsheet numbers rows, which may take several lines."""
        first = self.rows_above + 1
        for data, _ in runs:
            cells = Cells(data, self.dialect, self.usual_length)
            yield [f"row {row}" for row in (first + self._records(cells)[0]).tolist()]
            first += len(cells.lengths)

    def _records(self, cells: Cells) -> tuple[np.ndarray, dict[int, list[str]]]:
        """Return the numbers of the rows that are records, and those records that may not fit the grid."""
        numbers = cells.untidy(self.grid.width, self.grid.header[-1] if self.grid.header else None)
        rows = cells.rows(numbers)
        is_record = np.ones(len(cells.lengths), bool)
        is_record[numbers] = list(map(self.grid.is_record, rows))
        records = np.flatnonzero(is_record)
        kept = is_record[numbers]
        return records, dict(zip(records.searchsorted(numbers[kept]).tolist(), compress(rows, kept), strict=True))

    def _usable(self, columns: dict[str, Any]) -> dict[str, Any]:
        """Make lists of strings, but for features that are arrays and texts that are encoded."""
        arrays = self.plan.only_features
        for name, column in columns.items():
            if isinstance(column, np.ndarray):
                columns[name] = column if name in arrays else column.tolist()
            elif name not in self.plan.text:
                columns[name] = list(column)
        return columns

    def _note_swallowed_rows(
        self, data: bytes, cells: list[tuple[int, int]], labels: set[str], remarks: Remarks
    ) -> None:
        """If one text starts with a quote and a later one ends with one, the rows between are a valid cell."""
        for start, stop in cells:
            lines = data[start : data.find(b"\n", stop) + 1 or None].decode().splitlines()[1:]
            if self._are_records([line.split(self.dialect.delimiter) for line in lines], labels):
                problem = f"a quoted cell takes in the next {len(lines)} lines, which look like rows"
                remarks.at(data.count(b"\n", 0, start), f"{problem}; if they are, remove the quote")
                return

    def _are_records(self, rows: Sequence[list[str]], labels: set[str]) -> bool:
        if any(len(row) < self.grid.width for row in rows):
            return False
        if self.plan.label is None:
            return len(rows) > 2 and all(len(row) == self.grid.width for row in rows)
        position = self.grid.positions[self.plan.label]
        theirs = [row[-1 if position == self.grid.width - 1 else position] for row in rows]
        return not labels.isdisjoint(theirs) or (len(rows) > 2 and len(set(theirs)) <= len(rows) / 2)
