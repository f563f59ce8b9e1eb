"""CSV and TSV."""

from collections import Counter
from itertools import islice

import msgspec

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.names import folded, quoted
from textnb.readers.columns.plan import BadLineError
from textnb.readers.columns.profiles import Profile
from textnb.readers.csv.dialect import evenness, find_dialect, first_rows
from textnb.readers.csv.grid import lay_out, title_note
from textnb.readers.csv.header import Heading, Rows, expected_names, extent, find_heading, named_cells
from textnb.readers.csv.quoting import Dialect
from textnb.readers.csv.records import DelimitedParser
from textnb.readers.request import ReadOptions

QUOTE_LIKE = ("'", "`", "~", "^", "“", "‘", "«", "„", "('", '("')
LONGEST_TRIAL = 1 << 20  # A wrong delimiter splits a very long text into countless cells.


def read(file: TextFile, request: ReadOptions, *, only_if_evident: bool = False) -> Dataset | None:
    """Open a table. With `only_if_evident`, return None for what may as well be lines of prose."""
    dialect = _dialect(file, request)
    sample, rows = _sample(file, dialect)
    if max(map(len, rows), default=0) > limits.COLUMNS:
        if only_if_evident:
            return None
        raise InputError(f"{file.name} has over {limits.COLUMNS:,} columns, which is the limit; check --delimiter")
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
    usual = Counter([len(row) for row in rows[heading.start :] if row] or [1]).most_common(1)[0][0]
    parser = DelimitedParser(dialect, grid, plan, min(usual, limits.COLUMNS), heading.start)
    dataset = file.dataset(_kind(dialect, heading), parser, plan, dialect.cut, start)
    dataset.notes += title_note(file.name, heading) + _quotes_note(file.name, rows[heading.start :])
    return dataset


def _dialect(file: TextFile, request: ReadOptions) -> Dialect:
    sample = file.sample(limits.SAMPLE_BYTES)[0][:LONGEST_TRIAL]
    dialect = find_dialect(sample, request)
    if dialect.delimiter == "\t" and (first := file.head.find(b'"')) >= len(sample):
        return find_dialect(file.sample(first + limits.SAMPLE_BYTES)[0], request.but(delimiter="\t"))
    return dialect


def _sample(file: TextFile, dialect: Dialect) -> tuple[bytes, Rows]:
    """Return the file's start and its first rows, looking further when records are long."""
    for size in (limits.SAMPLE_BYTES, limits.PART_BYTES, 4 * limits.PART_BYTES):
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
    if len(heading.names) == 1:  # A column of texts is a table only under a header that says so.
        return bool(heading.header) and folded(heading.names[0]) in {"text", *map(folded, request.expected_names)}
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
    ends = [0, *islice(dialect.row_ends(sample), row), len(sample)]
    above = sample[: ends[min(row, len(ends) - 1)]]
    try:
        dialect.check(above)
    except BadLineError as error:
        raise error.located(name) from None
    return len(above)


def _quotes_note(name: str, rows: Rows) -> list[str]:
    """Point out cells that are all in quotes that were not read as quotes."""
    starts = [row[0].lstrip() for row in rows if len(row) > 1]
    mark = next((mark for mark in QUOTE_LIKE if starts and all(cell.startswith(mark) for cell in starts)), None)
    remedy = "if it is a quote, save the file with double quotes around its cells"
    return [f"{name}: every row starts with {mark}, which is kept as text; {remedy}"] if mark else []


def _kind(dialect: Dialect, heading: Heading) -> str:
    kind = {",": "CSV", "\t": "TSV"}.get(dialect.delimiter, f"CSV separated by {quoted(dialect.delimiter)}")
    kind = "a Markdown table" if dialect.ruled else kind
    return kind if heading.header else f"{kind} with no header"
