"""Which bytes of a CSV file are inside quotes, by the rules of Excel and Python's `csv`.

A run of quotes of even length changes nothing. An odd run at the start of a cell opens a quoted cell or closes the one
that is open. After any other odd run no cell is open: it either closed one, or was a stray quote in plain text.
"""

import re

import msgspec
import numpy as np

from textnb.readers.columns.plan import BadLineError
from textnb.util.arrays import ranges, run_offsets

QUOTE, LINE_FEED, RETURN, SPACE = b'"\n\r '
TAIL = 1 << 15  # how far from the end of a window to look for a sure start, so as not to scan it all


class Dialect(msgspec.Struct, frozen=True):
    delimiter: str
    quoted: bool = True  # False: quotes are text like any other
    spaced: bool = False  # True: spaces around a delimiter are not part of the cell
    ruled: bool = False  # True: lines such as |---|---| are drawn between the rows, as in Markdown
    escaped: bool = False  # True: a quote within a cell has a backslash before it, as R, Spark and MySQL write it

    def is_edge(self, codes: np.ndarray) -> np.ndarray:
        return (codes == LINE_FEED) | (codes == ord(self.delimiter))

    def cut(self, window: bytes, aligned: bool) -> int:
        """Return the offset of a line that surely starts a record (the last such, if `aligned`), or 0."""
        if not self.quoted or (aligned and b'"' not in window):
            return window.rfind(b"\n") + 1
        window = doubled(window) if self.escaped else window
        if not aligned:
            return self._sure_start(window, 0)
        known = self._sure_start(window, max(len(window) - TAIL, 0))
        codes = np.frombuffer(window, np.uint8)[known : window.rfind(b"\n") + 1]
        edges = Quotes(codes, self).edges
        ends = edges[codes[edges] == LINE_FEED]
        return known + (int(ends[-1]) + 1 if len(ends) else 0)

    def _sure_start(self, window: bytes, offset: int) -> int:
        """Find a line whose first quote has text right after it.

        If that line were inside a cell, the quote would close a cell of several lines in a way that `check` refuses.
        """
        if b'"' not in window:  # Far quicker to rule out than the pattern.
            return 0
        line = re.compile(rb'\n[^"\n]*+"[^" %s\r\n]' % re.escape(self.delimiter.encode())).search(window, offset)
        return line.start() + 1 if line else 0


class Quotes:
    """The quoting of bytes that start with a record and end with a line feed."""

    def __init__(self, codes: np.ndarray, dialect: Dialect) -> None:
        self._codes = codes
        self._dialect = dialect
        marks = _set_offsets(dialect.is_edge(codes) | (codes == (QUOTE if dialect.quoted else LINE_FEED)))
        is_quote = codes.take(marks) == QUOTE
        quotes = np.flatnonzero(is_quote)  # among the marks
        runs = run_offsets(marks[quotes] - np.arange(len(quotes)))
        firsts = quotes[runs[:-1]]
        self._sizes = runs[1:] - runs[:-1]
        self._starts = marks[firsts]
        self._starts_cell = dialect.is_edge(codes.take(self._before(self._starts)))
        inside = _inside(self._sizes & 1 == 1, self._starts_cell)
        self._was_inside = inside[:-1]
        self._turns = inside[1:] != inside[:-1]
        turns = np.zeros(len(marks), bool)
        turns[firsts] = self._turns
        self.edges = marks[np.flatnonzero(~(np.logical_xor.accumulate(turns) | is_quote))]  # those that end a cell

    def markup(self) -> np.ndarray:
        """Return the offsets of the quotes that close a cell, and of one of each pair within a cell."""
        counts = ((self._sizes + self._was_inside) >> 1) * (self._was_inside | self._starts_cell)
        return ranges(self._starts + self._sizes - counts, counts)

    def check(self, data: bytes) -> None:
        """Refuse a stray opening quote, which would swallow the records after it."""
        turns = np.append((self._starts + self._sizes)[self._turns], len(self._codes))
        opens = turns[:-1:2]
        closes = turns[1::2]
        delimiter = self._dialect.delimiter
        following = self._codes.take(closes, mode="clip")
        odd = (closes > len(data)) | ~(self._dialect.is_edge(following) | (following == RETURN))
        ending = re.compile(rb" *+(?:[%s\r\n]|\Z)" % re.escape(delimiter.encode()))
        for start, end in zip(opens[odd].tolist(), closes[odd].tolist(), strict=True):
            if end > len(data) or (data.find(b"\n", start, end) >= 0 and not ending.match(data, end)):
                remedy = ", or pass --input-format raw-tsv" if delimiter == "\t" else ""
                problem = f"a quote opens a cell and nothing closes it; close it and double any quotes inside{remedy}"
                raise BadLineError(data.count(b"\n", 0, start), problem)

    def _before(self, offsets: np.ndarray) -> np.ndarray:
        """Return what comes before each offset. Before the first byte is -1, the closing line feed."""
        if not self._dialect.spaced:
            return offsets - 1
        solid = np.append(-1, np.flatnonzero(self._codes != SPACE))
        return solid[solid.searchsorted(offsets) - 1]


def doubled(data: bytes) -> bytes:
    """Turn each escaped quote into the usual pair, which moves no offset."""
    return b"\\\\".join(piece.replace(b'\\"', b'""') for piece in data.split(b"\\\\"))


def _inside(odd: np.ndarray, starts_cell: np.ndarray) -> np.ndarray:
    """Say whether a cell is open before each run of quotes, and then after the last."""
    odd_runs = odd.cumsum()
    since_outside = odd_runs - np.maximum.accumulate(odd_runs * (odd & ~starts_cell))
    return np.append(False, since_outside & 1 == 1)


def _set_offsets(mask: np.ndarray) -> np.ndarray:
    """Do `np.flatnonzero`, which is slow when under a tenth of a mask is set, on only the octets that have any."""
    octets = np.packbits(mask)
    used = np.flatnonzero(octets != 0)
    bits = np.flatnonzero(np.unpackbits(octets.take(used)).view(bool))
    return used.take(bits >> 3) << 3 | bits & 7
