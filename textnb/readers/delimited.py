"""CSV and TSV."""

import io
from itertools import islice
from typing import Any

import msgspec

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.dialects import evenness, find_dialect, first_rows, numbered_rows
from textnb.readers.grids import Grid, lay_out, title_note
from textnb.readers.headers import Heading, Rows, expected_names, extent, find_heading, named_cells
from textnb.readers.names import quoted
from textnb.readers.plan import BadLineError
from textnb.readers.profiles import Profile
from textnb.readers.quotes import Dialect
from textnb.readers.rectangles import rectangle
from textnb.readers.request import Request
from textnb.readers.textfile import TextFile
from textnb.records import Dataset


class DelimitedParser(msgspec.Struct, frozen=True):
    dialect: Dialect
    grid: Grid
    arrays: frozenset[str]

    def columns(self, data: bytes, last: bool, remarks: dict[str, int]) -> dict[str, Any]:
        self.dialect.check(data)
        if (table := rectangle(data, self.dialect, self.grid, bool(self.arrays))) is not None:
            arrays = self.arrays if table.dtype.kind == "U" else ()
            columns = {name: table[:, position] for name, position in self.grid.positions.items()}
            return {name: cells.copy() if name in arrays else cells.tolist() for name, cells in columns.items()}
        return self.grid.columns((row for _, row in numbered_rows(data.decode(), self.dialect)), remarks)

    def line_of(self, data: bytes, record: int) -> int:
        lines = (line for line, row in numbered_rows(data.decode(), self.dialect) if self.grid.is_record(row))
        return next(islice(lines, record, None))


def read(file: TextFile, request: Request, *, only_if_evident: bool = False) -> Dataset | None:
    """Open a table. With `only_if_evident`, return None for what may as well be lines of prose."""
    dialect = _dialect(file, request)
    text, rows = _sample(file, dialect)
    if only_if_evident and max(map(len, rows), default=0) > limits.COLUMNS:
        return None
    if not any(map(extent, rows)):
        raise InputError(f"{file.name} has no records in its first {len(rows)} rows; check the file and --delimiter")
    heading = find_heading(rows, request)
    if only_if_evident and not _is_table(rows, heading, dialect, request):
        return None
    start = _offset(file, text, dialect, heading.start)
    plan, grid = lay_out(file.name, rows, heading, request, dialect.delimiter)
    parser = DelimitedParser(dialect, grid, plan.only_features)
    dataset = file.dataset(_kind(dialect, heading), parser, plan, dialect.cut, start)
    dataset.notes += title_note(file.name, heading)
    return dataset


def _dialect(file: TextFile, request: Request) -> Dialect:
    text, _ = file.sample(limits.SAMPLE_BYTES)
    dialect = find_dialect(text, request)
    if dialect.delimiter == "\t" and (first := file.head.find(b'"')) >= 0 and '"' not in text:
        return find_dialect(file.sample(first + limits.SAMPLE_BYTES)[0], request.but(delimiter="\t"))
    return dialect


def _sample(file: TextFile, dialect: Dialect) -> tuple[str, Rows]:
    """Return the first rows and their text, looking further when records are long."""
    for size in (limits.SAMPLE_BYTES, limits.PART_BYTES, 8 * limits.PART_BYTES):
        text, whole = file.sample(size)
        rows = first_rows(text, dialect)
        if whole or len(rows) > 8:
            break
    return text, rows if whole or len(rows) < 3 else rows[:-1]  # The last may be cut short.


def _is_table(rows: Rows, heading: Heading, dialect: Dialect, request: Request) -> bool:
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


def _offset(file: TextFile, text: str, dialect: Dialect, row: int) -> int:
    """Return where in the head this row starts."""
    starts = (line for line, _ in islice(numbered_rows(text, dialect), row, None))
    lines = next(starts, text.removesuffix("\n").count("\n") + 1)
    skipped = b"".join(islice(io.BytesIO(file.head), lines))
    try:
        dialect.check(skipped)
    except BadLineError as error:
        raise error.located(file.name) from None
    return len(skipped)


def _kind(dialect: Dialect, heading: Heading) -> str:
    kind = {",": "CSV", "\t": "TSV"}.get(dialect.delimiter, f"CSV separated by {quoted(dialect.delimiter)}")
    return kind if heading.header else f"{kind} with no header"
