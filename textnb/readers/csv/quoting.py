"""Where the quoted cells of a CSV file are, so that it can be cut between rows and a stray quote can be found.

As in Excel, a quote opens a cell only at the cell's start, and two quotes within a quoted cell stand for one.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from textnb.readers.columns.plan import BadLineError

TAIL = 1 << 15  # how far from the end of a window to look for a sure start, so as not to scan it all

# In these patterns Q is the quote, D the delimiter, OPEN a quote at a cell's start, and CELL a whole quoted cell.
CELL = r"OPEN[^Q]*+(?:QQ[^Q]*+)*+Q"
ROW = r"(?:[^Q\n]++|CELL|(?!OPEN)Q)*+\n"
ROWS = rf"(?:[^Q]*\n|{ROW})*+"
ONE_LINE_CELL = r"OPEN[^Q\n]*+(?:QQ[^Q\n]*+)*+Q"
CELL_OF_ROWS = r"Q[^Q\n]*+(?:\n(?=[^\n]*?D)[^Q\n]*+)++Q(?!Q)"  # Each of its further lines has a delimiter.
CLOSED_CELL = r"CELL(?=D|[ \r]*+(?:D|[\r\n]|\Z))"
UP_TO_DOUBT = rf"(?:[^Q]*+(?:(?!{CELL_OF_ROWS}){CLOSED_CELL}|{ONE_LINE_CELL}|(?!OPEN)Q))*+[^Q]*+"
# If this line were inside a cell, its first quote would close that cell in a way that `check` refuses.
SURE_START = r"\n[^Q\n]*+Q(?!D)[^Q \r\n]"


class Dialect(msgspec.Struct, frozen=True):
    delimiter: str
    quote: str | None = '"'  # None: quotes are text like any other
    spaced: bool = False  # True: spaces around a delimiter are not part of the cell
    ruled: bool = False  # True: lines such as |---|---| are drawn between the rows, as in Markdown
    escaped: bool = False  # True: a quote within a cell has a backslash before it, as R, Spark and MySQL write it

    def pattern(self, template: str) -> re.Pattern[bytes]:
        return _compiled(template, self.delimiter, self.quote, self.spaced)

    def has_quotes(self, data: bytes) -> bool:
        return self.quote is not None and self.quote.encode() in data

    def doubled(self, data: bytes) -> bytes:
        """Turn each escaped quote into the usual pair, which moves no offset."""
        if not (self.escaped and self.quote):
            return data
        quote = self.quote.encode()
        return b"\\\\".join(piece.replace(b"\\" + quote, quote * 2) for piece in data.split(b"\\\\"))

    def row_ends(self, data: bytes) -> Iterator[int]:
        """Yield the offset after each row that is complete."""
        data = self.doubled(data)
        row = self.pattern(ROW) if self.quote else re.compile(rb"[^\n]*+\n")
        end = 0
        while found := row.match(data, end):
            end = found.end()
            yield end

    def cut(self, window: bytes, aligned: bool) -> int:
        """Return the offset of a line that surely starts a record (the last such, if `aligned`), or 0."""
        if not self.has_quotes(window):
            return window.rfind(b"\n") + 1 if aligned or not self.quote else 0
        window = self.doubled(window)
        line = self.pattern(SURE_START).search(window, max(len(window) - TAIL, 0) if aligned else 0)
        known = line.start() + 1 if line else 0
        rows = self.pattern(ROWS).match(window, known) if aligned else None
        return rows.end() if rows else known

    def check(self, data: bytes) -> list[tuple[int, int]]:
        """Refuse a quote that is never closed. Return the bounds of the closed cells that may have swallowed rows."""
        data = self.doubled(data)
        doubtful = []
        start = self._next_doubt(data, 0) if self.has_quotes(data) else len(data)
        while start < len(data):
            if not (cell := self.pattern(CLOSED_CELL).match(data, start)):
                remedy = ", or pass --input-format raw-tsv" if self.delimiter == "\t" else ""
                problem = f"a quote opens a cell and nothing closes it; close it and double any quotes inside{remedy}"
                raise BadLineError(data.count(b"\n", 0, start), problem)
            doubtful.append(cell.span())
            start = self._next_doubt(data, cell.end())
        return doubtful

    def _next_doubt(self, data: bytes, start: int) -> int:
        sound = self.pattern(UP_TO_DOUBT).match(data, start)
        return sound.end() if sound else start


@cache
def _compiled(template: str, delimiter: str, quote: str | None, spaced: bool) -> Any:
    opening = r"Q(?<=(?:D|\n|\A) *Q)" if spaced else r"Q(?:(?<=DQ)|(?<![^\n]Q))"
    spelt = template.replace("CELL", CELL).replace("OPEN", opening)
    pattern = spelt.translate({ord("Q"): quote, ord("D"): re.escape(delimiter)}).encode()
    if spaced:
        import regex  # `re` cannot look back over any number of spaces.

        return regex.compile(pattern)
    return re.compile(pattern)
