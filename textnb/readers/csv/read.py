"""CSV and TSV."""

from itertools import compress
from typing import Any

import msgspec
import numpy as np

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.names import quoted
from textnb.readers.columns.plan import BadLineError, Plan, remark
from textnb.readers.columns.profiles import Profile
from textnb.readers.csv.dialect import evenness, find_dialect, first_rows
from textnb.readers.csv.grid import Grid, lay_out, title_note
from textnb.readers.csv.header import Heading, Rows, expected_names, extent, find_heading, named_cells
from textnb.readers.csv.parse import Cells
from textnb.readers.csv.quotes import Dialect
from textnb.readers.request import ReadOptions


class DelimitedParser(msgspec.Struct, frozen=True):
    dialect: Dialect
    grid: Grid
    plan: Plan

    def columns(self, data: bytes, last: bool, remarks: dict[str, int]) -> dict[str, Any]:
        cells = Cells(data, self.dialect).checked()
        records, untidy = self._records(cells)
        found = cells.columns(records, list(self.grid.positions.values()))
        columns = self._usable(dict(zip(self.grid.positions, found, strict=True)))
        joined = ((record, self.grid.spilt_text(row, record)) for record, row in untidy.items())
        if (spilt := {record: text for record, text in joined if text is not None}) and (name := self.grid.overflow):
            columns[name] = [spilt.get(record, text) for record, text in enumerate(columns[name])]
            note = f"{{}} rows spill past {remark(quoted(name))}; the extra cells were joined to their text"
            remarks[note] = len(spilt)
        return columns

    def line_of(self, data: bytes, last: bool, record: int) -> int:
        cells = Cells(data, self.dialect)
        return data.count(b"\n", 0, cells.row_offsets[self._records(cells)[0][record]])

    def _records(self, cells: Cells) -> tuple[np.ndarray, dict[int, list[str]]]:
        """Return the numbers of the rows that are records, and those records that may not fit the grid."""
        doubtful = cells.untidy(self.grid.width)
        if self.grid.header:
            doubtful[cells.having(self.grid.width - 1, self.grid.header[-1])] = True
        numbers = np.flatnonzero(doubtful)
        rows = cells.rows(numbers)
        is_record = np.ones(len(cells.lasts), bool)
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


def read(file: TextFile, request: ReadOptions, *, only_if_evident: bool = False) -> Dataset | None:
    """Open a table. With `only_if_evident`, return None for what may as well be lines of prose."""
    dialect = _dialect(file, request)
    sample, rows = _sample(file, dialect)
    if only_if_evident and max(map(len, rows), default=0) > limits.COLUMNS:
        return None
    if not any(map(extent, rows)):
        raise InputError(f"{file.name} has no records in its first {len(rows)} rows; check the file and --delimiter")
    heading = find_heading(rows, request)
    if only_if_evident and not _is_table(rows, heading, dialect, request):
        return None
    if not dialect.spaced and _is_spaced(rows, heading):
        dialect = msgspec.structs.replace(dialect, spaced=True)
        sample, rows = _sample(file, dialect)
        heading = find_heading(rows, request)
    start = _offset(file.name, sample, dialect, heading.start)
    plan, grid = lay_out(file.name, rows, heading, request, dialect.delimiter + " " * dialect.spaced)
    parser = DelimitedParser(dialect, grid, plan)
    dataset = file.dataset(_kind(dialect, heading), parser, plan, dialect.cut, start)
    dataset.notes += title_note(file.name, heading)
    return dataset


def _dialect(file: TextFile, request: ReadOptions) -> Dialect:
    sample, _ = file.sample(limits.SAMPLE_BYTES)
    dialect = find_dialect(sample, request)
    if dialect.delimiter == "\t" and (first := file.head.find(b'"')) >= len(sample):
        return find_dialect(file.sample(first + limits.SAMPLE_BYTES)[0], request.but(delimiter="\t"))
    return dialect


def _sample(file: TextFile, dialect: Dialect) -> tuple[bytes, Rows]:
    """Return the file's start and its first rows, looking further when records are long."""
    for size in (limits.SAMPLE_BYTES, limits.PART_BYTES, 8 * limits.PART_BYTES):
        sample, whole = file.sample(size)
        rows = first_rows(sample, dialect)
        if whole or len(rows) > 8:
            break
    return sample, rows if whole or len(rows) < 3 else rows[:-1]  # The last may be cut short.


def _is_spaced(rows: Rows, heading: Heading) -> bool:
    """Whether a space was typed after each delimiter of the header or, with none, of the first rows."""
    typed = [heading.header] if heading.header else rows[heading.start :]
    cells = [cell for row in typed for cell in row[1 : len(heading.names)]]
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _is_table(rows: Rows, heading: Heading, dialect: Dialect, request: ReadOptions) -> bool:
    if len(heading.names) == 1:
        return False
    body = [row for row in rows[heading.start :] if row]
    if heading.header and named_cells(heading.header, expected_names(request)) > (evenness(body) < 0.9):
        return True
    if request.needs_labels:
        return sum(len(row) > 1 for row in body) >= 0.9 * len(body)
    if len(body) < 2 or evenness(body) < 0.95 or not (heading.header or heading.titles == 0):
        return False
    columns = [Profile(cells) for cells in zip(*body, strict=False)]
    typed = dialect.delimiter in ",;" and all(cell.startswith(" ") for row in body for cell in row[1:])
    return not typed and any(column.values and (column.length < 1.5 or column.categorical) for column in columns)


def _offset(name: str, sample: bytes, dialect: Dialect, row: int) -> int:
    """Return where this row starts. A quote that is left open above it would have swallowed records."""
    above = sample[: Cells(sample, dialect).row_offsets[row]]
    try:
        Cells(above, dialect).checked()
    except BadLineError as error:
        raise error.located(name) from None
    return len(above)


def _kind(dialect: Dialect, heading: Heading) -> str:
    kind = {",": "CSV", "\t": "TSV"}.get(dialect.delimiter, f"CSV separated by {quoted(dialect.delimiter)}")
    kind = "a Markdown table" if dialect.ruled else kind
    return kind if heading.header else f"{kind} with no header"
