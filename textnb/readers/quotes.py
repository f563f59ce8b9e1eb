"""Which bytes of a CSV file are inside quotes, by the rules of Excel and Python's `csv`.

A run of quotes of even length changes nothing. An odd run at the start of a cell opens a quoted cell or closes the one
that is open. After any other odd run no cell is open: it either closed one, or was a stray quote in plain text.
"""

import re

import msgspec
import numpy as np

from textnb.arrays import ranges, run_offsets
from textnb.readers.plan import BadLineError

QUOTE, LINE_FEED, RETURN, SPACE = b'"\n\r '
TAIL = 1 << 15  # how far from the end of a window to look for a sure start, so as not to scan it all


class Dialect(msgspec.Struct, frozen=True):
    delimiter: str
    quoted: bool = True  # False: quotes are text like any other
    spaced: bool = False  # True: spaces around a delimiter are not part of the cell
    ruled: bool = False  # True: lines such as |---|---| are drawn between the rows, as in Markdown

    def is_edge(self, codes: np.ndarray) -> np.ndarray:
        return (codes == LINE_FEED) | (codes == ord(self.delimiter))

    def cut(self, window: bytes, aligned: bool) -> int:
        """Return the offset of a line that surely starts a record (the last such, if `aligned`), or 0."""
        if not self.quoted or (aligned and b'"' not in window):
            return window.rfind(b"\n") + 1
        if not aligned:
            return self._sure_start(window, 0)
        known = self._sure_start(window, max(len(window) - TAIL, 0))
        codes = np.frombuffer(window, np.uint8)[known : window.rfind(b"\n") + 1]
        ends = np.flatnonzero(Quotes(codes, self).outside() & (codes == LINE_FEED))
        return known + (int(ends[-1]) + 1 if len(ends) else 0)

    def _sure_start(self, window: bytes, offset: int) -> int:
        """Find a line whose first quote has text right after it.

        If that line were inside a cell, the quote would close a cell of several lines in a way that `check` refuses.
        """
        if b'"' not in window:
            return 0
        line = re.compile(rb'\n[^"\n]*+"[^" %s\r\n]' % re.escape(self.delimiter.encode())).search(window, offset)
        return line.start() + 1 if line else 0


class Quotes:
    """The runs of quotes in bytes that start with a record and end with a line feed."""

    def __init__(self, codes: np.ndarray, dialect: Dialect) -> None:
        self._codes, self._dialect = codes, dialect
        quotes = np.flatnonzero(codes == QUOTE) if dialect.quoted else np.empty(0, np.intp)
        bounds = run_offsets(quotes - np.arange(len(quotes)))
        self._starts, self._sizes = quotes[bounds[:-1]], bounds[1:] - bounds[:-1]
        self._starts_cell = dialect.is_edge(codes[self._before(self._starts)])
        odd = (self._sizes & 1).astype(bool)
        odd_runs = odd.cumsum()
        since_outside = odd_runs - np.maximum.accumulate(odd_runs * (odd > self._starts_cell))
        self._was_inside = np.append(False, (since_outside & 1).astype(bool))  # before each run, then at the end
        turns = np.flatnonzero(self._was_inside[1:] != self._was_inside[:-1])
        self._turns = np.concatenate([[0], self._starts[turns] + self._sizes[turns], [len(codes)]])

    def outside(self) -> np.ndarray:
        """Return, for each byte that is not a quote, whether it is outside the quoted cells."""
        lengths = self._turns[1:] - self._turns[:-1]
        return (np.arange(len(lengths)) & 1 == 0).repeat(lengths)

    def markup(self) -> np.ndarray:
        """Return the offsets of the quotes that are no part of the text: the outer ones, and one of each pair."""
        counts = np.where(self._was_inside[:-1], (self._sizes + 1) >> 1, ((self._sizes >> 1) + 1) * self._starts_cell)
        return ranges(self._starts, counts)

    def check(self, data: bytes) -> None:
        """Refuse a stray opening quote, which would swallow the records after it."""
        opens, closes, delimiter = self._turns[1:-1:2], self._turns[2::2], self._dialect.delimiter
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
