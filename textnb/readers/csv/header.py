"""Where a table starts among the rows of a CSV file or sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence

import msgspec

from textnb.data.numbers import is_number, is_word
from textnb.readers.columns import names
from textnb.readers.columns.profiles import Profile, word_count
from textnb.readers.request import ReadOptions

Rows = Sequence[Sequence[str]]
TITLE_ROWS = 30
JUDGED_COLUMNS = 40
KNOWN = (names.TEXT | names.LABEL | names.ID) - {"y"}  # which is as often a cell that means yes
FOOTER = re.compile(r"```|\(\d+ rows?( affected)?\)|\x1a")
UNDERLINE = re.compile(r" *--+ *")


class Heading(msgspec.Struct, frozen=True):
    names: list[str]  # "" where a column has none
    header: Sequence[str] | None  # the row that they came from
    start: int  # how many rows come before the records
    titles: int  # how many of those are neither blank nor the header


def find_heading(rows: Rows, request: ReadOptions) -> Heading:
    """Find the header, if there is one, among rows of which at least one is not blank."""
    filled = [number for number, row in enumerate(rows) if extent(row)]
    table = [rows[number] for number in filled]
    expected = expected_names(request)
    first = _first_of_table(table, expected)
    headed = _is_header(table[first], table[first + 1 :], expected)
    if not (headed and named_cells(table[first], expected)) and _is_one_column(table, first, request):
        if len(table[0]) == 1 and _is_header(table[0], [[" ".join(row)] for row in table[1:]], expected):
            return Heading([table[0][0].strip()], table[0], filled[0] + 1, 0)
        return Heading([""], None, 0, 0)
    if header := _header_among_records(table, first, headed, expected):
        width = extent(header)
        start = next(number for number, row in enumerate(table) if _count(row) >= min(width, 2))
        return Heading(_names(header, table[start:]), header, filled[start], start)
    if headed:
        last = first + any(all(map(UNDERLINE.fullmatch, row)) for row in table[first + 1 : first + 2])
        return Heading(_names(table[first], table[last + 1 :]), table[first], filled[last] + 1, first)
    width = _plain_width(table[first:])
    leading = Profile([row[0] for row in table[first:]])
    first = next((number for number, row in enumerate(table[:first]) if _is_record(row, width, leading)), first)
    return Heading([""] * width, None, filled[first], first)


def expected_names(request: ReadOptions) -> frozenset[str]:
    return KNOWN | {names.folded(name) for name in request.expected_names if not name.isdecimal()}


def named_cells(row: Sequence[str], expected: frozenset[str]) -> int:
    """Count the cells that are names which a header could be expected to have."""
    return sum(len(cell) < 200 and names.folded(cell) in expected for cell in row[:JUDGED_COLUMNS])


def extent(row: Sequence[str]) -> int:
    """Return the row's length without the blank cells at its end."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def is_footer(row: Sequence[str]) -> bool:
    """Whether it ends a table that was pasted from Markdown, printed by a database's shell or saved under DOS."""
    return len(row) == 1 and bool(FOOTER.fullmatch(row[0]))


def _count(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _first_of_table(table: Rows, expected: frozenset[str]) -> int:
    """Pass over titles, which have fewer cells than the table or come before a row of known names."""
    usual = Counter(map(_count, table[-TITLE_ROWS:][::-1])).most_common(1)[0][0]
    top = table[:TITLE_ROWS]
    full_rows = 0
    for number, row in enumerate(top):
        known = named_cells(row, expected)
        cells = _count(row)
        likely = (known >= 2 and full_rows <= 4) or (known and not full_rows and (cells >= usual or len(row) == 1))
        if likely and _is_header(row, table[number + 1 :], expected):
            return number
        full_rows += cells >= usual
    wide = (number for number, row in enumerate(top) if _count(row) >= min(usual, max(2, usual // 2 + 1)))
    return next(wide, 0)


def _header_among_records(table: Rows, first: int, headed: bool, expected: frozenset[str]) -> Sequence[str] | None:
    """Find a header that has records above it, as when a file was sorted or shuffled with its header."""
    if not headed:
        named = (row for row in table[first:] if named_cells(row, expected) >= 2)
        return next((row for row in named if not _shares_a_cell(row, table[first:])), None)
    above = [row for row in table[:first] if _count(row) >= _count(table[first]) > 1]
    for at in range(min(len(table[first]), JUDGED_COLUMNS)):
        cells = [row[at].strip() for row in above if at < len(row)]
        column = Profile(cells + [row[at] for row in table[first + 1 :] if at < len(row)])
        seen = Counter(map(names.folded, column.values if cells and column.categorical else ()))
        if seen and all(seen[names.folded(cell)] > 1 for cell in cells):
            return table[first]
    return None


def _shares_a_cell(row: Sequence[str], table: Rows) -> bool:
    """A record may have "question" as its label and "email" as its channel, but then others have one of them too."""
    cells = {(at, cell) for at, cell in enumerate(row[:JUDGED_COLUMNS]) if cell.strip()}
    return any(not cells.isdisjoint(enumerate(other[:JUDGED_COLUMNS])) for other in _without_repeats(row, table))


def _without_repeats(header: Sequence[str], rows: Rows) -> Rows:
    """Files that were joined repeat their header, perhaps with a byte-order mark."""
    return [row for row in rows if [row[0].lstrip("\ufeff"), *row[1:]] != header]


def _is_one_column(table: Rows, first: int, request: ReadOptions) -> bool:
    """Whether these are sentences, split only by the commas that some of them have."""
    body = table[first:]
    if sum(len(row) == 1 for row in body) > max(len(body) / 10, len(body) > 5):
        return True
    if request.needs_labels or request.delimiter or not all(cell[:1] == " " for row in body for cell in row[1:]):
        return False
    return not any(cells.numeric or cells.categorical for cells in map(Profile, zip(*body, strict=False)))


def _is_record(row: Sequence[str], width: int, leading: Profile) -> bool:
    """Tell a first record that has empty cells from a title, which a spreadsheet pads to the table's width."""
    cell = row[0].strip()
    odd = (leading.categorical and cell not in leading.values) or (leading.numeric and not is_number(cell))
    return len(row) >= width and not cell.startswith("sep=") and not (cell and odd)


def _is_header(row: Sequence[str], below: Rows, expected: frozenset[str]) -> bool:
    """Weigh the signs that a row is unlike those below it against the signs that it is like them."""
    others = below if len(row) == 1 else _without_repeats(row, below)
    cells = {at: cell.strip() for at, cell in enumerate(row[:JUDGED_COLUMNS]) if cell.strip()}
    if len(cells) > 1 and list(cells.values()) == list(map(str, range(len(cells)))):
        return True  # pandas numbers the columns that have no names.
    pairs = [(cell, Profile([other[at] for other in others if at < len(other)])) for at, cell in cells.items()]
    novel = [(cell, column) for cell, column in pairs if cell not in column.values]
    words = max((_words_of_text(cell, column) for cell, column in pairs), default=0)
    unlike = (
        2 * min(named_cells([cell for cell, _ in novel], expected), 2)
        + 2 * any(column.numeric and is_word(cell) for cell, column in novel)
        + any(column.prose and word_count(cell) <= 2 for cell, column in novel)
        + any(column.categorical and len(others) > 5 for _, column in novel)
        + any(column.settled for _, column in novel)
    )
    like = 2 * (len(novel) < len(pairs)) + any(is_number(cell) for cell, _ in pairs) + (words > 2) + (words > 6)
    return unlike > like or (not like and len(pairs) > 1)


def _words_of_text(cell: str, column: Profile) -> int:
    """Count a cell's words, unless it is plainly no value of its column, as when it is a survey's question."""
    asks = cell.endswith("?") and not any(value.endswith("?") for value in column.values)
    return 0 if asks or column.numeric or column.settled else word_count(cell)


def _names(header: Sequence[str], below: Rows) -> list[str]:
    found = [" ".join(cell.split()) for cell in header]
    if len(below) > 1 and all(len(row) == len(header) + 1 and row[0] == str(n) for n, row in enumerate(below, 1)):
        return ["", *found]  # R leaves its row numbers out of the header.
    # A last column with no name is a real one if most rows fill it. Otherwise a few texts have spilt into it.
    typical = sorted(map(extent, below))[len(below) // 4] if below else 0
    return found[: max(extent(header), typical)]


def _plain_width(table: Rows) -> int:
    """Without a header, extra cells are either columns that some rows leave empty, or separators in the last text."""
    lengths = Counter(map(len, table))
    usual, count = lengths.most_common(1)[0]
    if count < 0.9 * len(table):
        return min((length for length in lengths if length > 1), default=1)
    return max(extent(row) for row in table if len(row) == usual)
