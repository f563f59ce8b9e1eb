"""The separator and quoting of a CSV file, judged from its first lines."""

import re
from collections import Counter

from textnb.readers import limits
from textnb.readers.csv.header import TITLE_ROWS, Rows, expected_names, is_footer, named_cells
from textnb.readers.csv.parse import Cells
from textnb.readers.csv.quotes import Dialect, doubled
from textnb.readers.request import ReadOptions

DELIMITERS = "\t;|,"  # Text is least likely to contain the first, so it wins a tie.
QUOTED_CELL = rb'"(?<![^%s\n]")[^"]*+(?:""[^"]*+)*+(?:"(?![^%s\r\n])|(?<=\n)\Z)'  # The sample may end within one.
MARKDOWN = re.compile(rb"(?:.*+\n){0,%d}?[^|\n]*+\|.*+\n[ |+:]*+-[- :]*+[|+][-|+: ]*+\r?\n" % TITLE_ROWS)


def first_rows(sample: bytes, dialect: Dialect, most: int | None = limits.SAMPLE_ROWS) -> list[list[str]]:
    return [[] if is_footer(row) else row for row in Cells(sample, dialect).rows(slice(most), errors="replace")]


def find_dialect(sample: bytes, request: ReadOptions) -> Dialect:
    if request.input_format == "raw-tsv":
        return Dialect(request.delimiter or "\t", quoted=False)
    declared = re.match(rb'"?sep=([\t -!#-~])"?\r?\n', sample)  # Excel's hint
    stated = request.delimiter or (declared and declared[1].decode()) or (request.input_format == "tsv" and "\t")
    delimiters = stated or [delimiter for delimiter in DELIMITERS if ord(delimiter) in sample] or ","
    dialects = [_quoting(sample, delimiter) for delimiter in delimiters]
    if len(dialects) == 1:
        return dialects[0]
    expected = expected_names(request)
    return max(dialects, key=lambda dialect: _fit(first_rows(sample, dialect), dialect, expected))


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


def _quoting(sample: bytes, delimiter: str) -> Dialect:
    if delimiter == "|" and MARKDOWN.match(sample):
        return Dialect(delimiter, quoted=False, spaced=True, ruled=True)
    if b'"' not in sample:
        return Dialect(delimiter)
    edge = re.escape(delimiter.encode())
    cell = re.compile(QUOTED_CELL % (edge, edge))
    outside = cell.sub(b"", sample)
    if b'"' in outside and b'\\"' in sample and b'"' not in cell.sub(b"", doubled(sample)):
        return Dialect(delimiter, escaped=True)
    if delimiter == "\t":
        return Dialect(delimiter, quoted=_tabs_are_quoted(sample, strays=b'"' in outside))
    spaced = delimiter != " " and f'{delimiter} "'.encode() in outside
    return Dialect(delimiter, spaced=spaced and not re.search(edge + rb"[^ \r\n]", b'"'.join(sample.split(b'"')[::2])))


def _tabs_are_quoted(sample: bytes, strays: bool) -> bool:
    """Many programs write tabs between cells and quote nothing. Then every line is a whole row."""
    raw, quoted = (first_rows(sample, Dialect("\t", quoted=flag), most=None) for flag in (False, True))
    width = Counter([len(row) for row in quoted if row] or [1]).most_common(1)[0][0]
    raw_short, quoted_short = (sum(0 < len(row) < width for row in rows) for rows in (raw, quoted))
    return raw_short > quoted_short or not (strays or any("\n" in cell for row in quoted for cell in row))
