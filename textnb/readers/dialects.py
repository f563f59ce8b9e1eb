"""The separator and quoting of a CSV file, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from textnb.readers import limits
from textnb.readers.headers import TITLE_ROWS, Rows, expected_names, named_cells
from textnb.readers.quotes import Dialect
from textnb.readers.request import Request

DELIMITERS = "\t;|,"  # Text is least likely to contain the first, so it wins a tie.
LONE_RETURN = re.compile(r"\r(?!\r?\r?(?:\n|\Z))")
STAND_IN = "\ud800"  # which decoded text cannot contain


def numbered_rows(text: str, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the number of lines before it."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    text, returns = LONE_RETURN.subn(STAND_IN, text)  # `csv` would end the row at one.
    quote = '"' if dialect.quoted else None
    reader = csv.reader(
        io.StringIO(text), delimiter=dialect.delimiter, quotechar=quote, skipinitialspace=dialect.spaced
    )
    line = 0
    for row in reader:
        yield line, [cell.replace(STAND_IN, "\r") for cell in row] if returns else row
        line = reader.line_num


def first_rows(text: str, dialect: Dialect) -> list[list[str]]:
    return [row for _, row in islice(numbered_rows(text, dialect), limits.SAMPLE_ROWS)]


def find_dialect(text: str, request: Request) -> Dialect:
    if request.input_format == "raw-tsv":
        return Dialect(request.delimiter or "\t", quoted=False)
    declared = re.match(r'"?sep=([\t -!#-~])"?\r?\n', text)  # Excel's hint
    stated = request.delimiter or (declared and declared[1]) or (request.input_format == "tsv" and "\t")
    delimiters = stated or [delimiter for delimiter in DELIMITERS if delimiter in text] or ","
    dialects = [_quoting(text, delimiter) for delimiter in delimiters]
    if len(dialects) == 1:
        return dialects[0]
    expected = expected_names(request)
    return max(dialects, key=lambda dialect: _fit(first_rows(text, dialect), dialect, expected))


def evenness(rows: Rows) -> float:
    """Return the share of rows that have the usual number of cells, or 0 if that is one."""
    lengths = Counter(len(row) for row in rows if row)
    usual, count = max(lengths.items(), key=lambda item: item[::-1], default=(1, 0))
    return count / lengths.total() if usual > 1 else 0


def _fit(rows: Rows, dialect: Dialect, expected: frozenset[str]) -> tuple[bool, float, bool]:
    named = any(len(row) > 1 and named_cells(row, expected) > 1 for row in rows[:TITLE_ROWS])
    split = sum(len(row) > 1 for row in rows) / max(sum(map(bool, rows)), 1)
    # If nothing splits the rows there is one column, and its cells are quoted as in any comma-separated file.
    return named, evenness(rows) + split if split > 0.5 else 0, split <= 0.5 and dialect.delimiter == ","


def _quoting(text: str, delimiter: str) -> Dialect:
    if '"' not in text:
        return Dialect(delimiter)
    edge = re.escape(delimiter)
    outside = re.sub(rf'"(?<![^{edge}\n]")[^"]*+(?:""[^"]*+)*+"(?![^{edge}\r\n])', "", text)
    if delimiter == "\t":
        return Dialect(delimiter, quoted=_tabs_are_quoted(text, strays='"' in outside))
    spaced = delimiter != " " and f'{delimiter} "' in outside and not re.search(rf"{edge}[^ \r\n]", _unquoted(text))
    return Dialect(delimiter, spaced=spaced)


def _tabs_are_quoted(text: str, strays: bool) -> bool:
    """Many programs write tabs between cells and quote nothing. Then every line is a whole row."""
    raw, quoted = ([row for _, row in numbered_rows(text, Dialect("\t", quoted=flag))] for flag in (False, True))
    width = Counter(len(row) for row in quoted if row).most_common(1)[0][0]
    raw_short, quoted_short = (sum(0 < len(row) < width for row in rows) for rows in (raw, quoted))
    return raw_short > quoted_short or not (strays or any("\n" in cell for row in quoted for cell in row))


def _unquoted(text: str) -> str:
    return '"'.join(text.split('"')[::2])
