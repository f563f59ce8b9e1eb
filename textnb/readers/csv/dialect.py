"""The separator and quoting of a CSV file, judged from its first lines."""

import re
from collections import Counter
from itertools import islice, product

from textnb.readers import limits
from textnb.readers.csv.cells import Cells
from textnb.readers.csv.header import TITLE_ROWS, Rows, expected_names, is_footer, named_cells
from textnb.readers.csv.quoting import Dialect
from textnb.readers.request import ReadOptions

DELIMITERS = "\t;|,"  # Text is least likely to contain the first, so it wins a tie.
QUOTED_CELL = r"OPEN[^Q]*+(?:QQ[^Q]*+)*+(?:Q(?=D|[\r\n]|\Z)|(?<=\n)\Z)"  # The sample may end within one.
MARKDOWN = re.compile(rb"(?:.*+\n){0,%d}?[^|\n]*+\|.*+\n[ |+:]*+-[- :]*+[|+][-|+: ]*+\r?\n" % TITLE_ROWS)


def first_rows(sample: bytes, dialect: Dialect, most: int | None = limits.SAMPLE_ROWS) -> list[list[str]]:
    stop = None if most is None else next(islice(dialect.row_ends(sample), most - 1, None), None)
    rows = Cells(sample[:stop].decode(errors="replace").encode(), dialect).rows()
    return [[] if is_footer(row) else row for row in rows]


def find_dialect(sample: bytes, request: ReadOptions) -> Dialect:
    if request.input_format == "raw-tsv":
        return Dialect(request.delimiter or "\t", quote=None)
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
        return Dialect(delimiter, quote=None, spaced=True, ruled=True)
    styles = product((False, True), repeat=2) if delimiter not in "' " else ()
    singles = (Dialect(delimiter, "'", spaced=spaced, escaped=escaped) for spaced, escaped in styles)
    if single := next((dialect for dialect in singles if _is_single_quoted(sample, dialect)), None):
        return single
    usual = Dialect(delimiter)
    if b'"' not in sample:
        return usual
    outside = _outside_quotes(sample, usual)
    escaped = Dialect(delimiter, escaped=True)
    if b'"' in outside and b'\\"' in sample and b'"' not in _outside_quotes(sample, escaped):
        return escaped
    if delimiter == "\t":
        return usual if _tabs_are_quoted(sample, strays=b'"' in outside) else Dialect(delimiter, quote=None)
    spaced = delimiter != " " and f'{delimiter} "'.encode() in outside
    unspaced = re.escape(delimiter.encode()) + rb"[^ \r\n]"
    return Dialect(delimiter, spaced=spaced and not re.search(unspaced, b'"'.join(sample.split(b'"')[::2])))


def _outside_quotes(sample: bytes, dialect: Dialect) -> bytes:
    return dialect.pattern(QUOTED_CELL).sub(b"", dialect.doubled(sample))


def _is_single_quoted(sample: bytes, dialect: Dialect) -> bool:
    """Whether every apostrophe belongs to a quoted cell, and those cells needed their quotes or are in every row."""
    if not re.search(rb"(?:%s|\n|\A) *'" % re.escape(dialect.delimiter.encode()), sample):
        return False
    outside = _outside_quotes(sample, dialect)
    if b"'" in outside or Dialect(dialect.delimiter).pattern("OPEN").search(outside):
        return False
    cells = dialect.pattern(QUOTED_CELL).findall(dialect.doubled(sample))
    one_line = (cell for cell in cells if b"\n" not in cell)  # Two stray apostrophes enclose the rows between them.
    needed = any(dialect.delimiter.encode() in cell or b"''" in cell[1:-1] for cell in one_line)
    return needed or len(cells) >= max(outside.count(b"\n") / 2, 2)


def _tabs_are_quoted(sample: bytes, strays: bool) -> bool:
    """Many programs write tabs between cells and quote nothing. Then every line is a whole row."""
    raw, quoted = (first_rows(sample, Dialect("\t", quote), most=None) for quote in (None, '"'))
    width = Counter([len(row) for row in quoted if row] or [1]).most_common(1)[0][0]
    raw_short, quoted_short = (sum(0 < len(row) < width for row in rows) for rows in (raw, quoted))
    return raw_short > quoted_short or not (strays or any("\n" in cell for row in quoted for cell in row))
