"""A table as cells of text, for the terminal and the page alike."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    align: str  # a column each: < for words, > for numbers
    bars: Mapping[int, Sequence[float | None]] = {}  # by column, each row's share of a full bar on the page


def table(title: str, align: str, rows: Iterable[Mapping[str, object]]) -> Table:
    """Take rows of texts and counts by their headings. Columns past the end of `align` are numbers."""
    rows = list(rows)
    header = list(rows[0]) if rows else []
    cells = [[cell if isinstance(cell, str) else f"{cell:,}" for cell in row.values()] for row in rows]
    return Table(title, header, cells, align.ljust(len(header), ">"))
