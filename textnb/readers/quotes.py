"""Which bytes of a CSV file are inside quotes, found without parsing it.

A run of quotes of even length changes nothing. An odd run at the start of a cell opens a quoted cell or closes the one
that is open. After any other odd run no cell is open: it either closed one, or was a stray quote in plain text.
"""

import re

import msgspec
import numpy as np

from textnb.readers.plan import BadLineError

QUOTE, LINE_FEED, RETURN, SPACE = b'"\n\r '
TAIL = 1 << 15


class Dialect(msgspec.Struct, frozen=True):
    delimiter: str
    quoted: bool = True  # False: quotes are text like any other
    spaced: bool = False  # True: spaces after a delimiter are not part of the cell

    def cut(self, window: bytes, aligned: bool) -> int:
        """Return the offset of a line that surely starts a record (the last such, if `aligned`), or 0."""
        if not self.quoted or (aligned and b'"' not in window):
            return window.rfind(b"\n") + 1
        if not aligned:
            return self._sure_start(window, 0)
        known = self._sure_start(window, max(len(window) - TAIL, 0))
        text = window[known : window.rfind(b"\n") + 1]
        opens, closes = self._quoted_cells(text)
        stop = len(text)
        for start, end in zip(opens[::-1], closes[::-1], strict=True):
            if end < stop:
                break
            stop = text.rfind(b"\n", 0, start) + 1 if start < stop else stop
        return known + stop

    def check(self, data: bytes) -> None:
        """Refuse a stray opening quote, which would swallow the records after it."""
        if not self.quoted or b'"' not in data:
            return
        opens, closes = self._quoted_cells(data)
        following = np.frombuffer(data, np.uint8).take(closes + 1, mode="clip")
        odd = (closes == len(data)) | (~self.is_edge(following) & (following != RETURN))
        ending = re.compile(rb" *+(?:[%s\r\n]|\Z)" % re.escape(self.delimiter.encode()))
        for start, end in zip(opens[odd].tolist(), closes[odd].tolist(), strict=True):
            if end == len(data) or (data.find(b"\n", start, end) >= 0 and not ending.match(data, end + 1)):
                remedy = ", or pass --input-format raw-tsv" if self.delimiter == "\t" else ""
                problem = f"a quote opens a cell and nothing closes it; close it and double any quotes inside{remedy}"
                raise BadLineError(data.count(b"\n", 0, start), problem)

    def _sure_start(self, window: bytes, offset: int) -> int:
        """Find a line whose first quote has text right after it.

        If that line were inside a cell, the quote would close a cell of several lines in a way that `check` refuses.
        """
        line = re.compile(rb'\n[^"\n]*+"[^" %s\r\n]' % re.escape(self.delimiter.encode())).search(window, offset)
        return line.start() + 1 if line else 0

    def _quoted_cells(self, text: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Return where each quoted cell opens, and where it closes or the text ends."""
        codes = np.frombuffer(text, np.uint8)
        firsts, lasts = odd_runs(np.flatnonzero(codes == QUOTE))
        runs = np.arange(len(firsts))
        last_outside = np.maximum.accumulate(np.where(self._starts_cell(codes, firsts), -1, runs))
        opening = np.flatnonzero((runs - last_outside) & 1)
        return firsts[opening], np.append(lasts, len(text))[opening + 1]

    def _starts_cell(self, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        before = offsets - 1
        if self.spaced:
            solid = np.append(-1, np.flatnonzero(codes != SPACE))
            before = solid[np.searchsorted(solid, offsets) - 1]
        return (before < 0) | self.is_edge(codes[before])

    def is_edge(self, codes: np.ndarray) -> np.ndarray:
        return (codes == LINE_FEED) | (codes == ord(self.delimiter))


def odd_runs(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and last of each odd-sized run of consecutive offsets."""
    apart = np.ones(len(offsets) + 1, bool)
    apart[1:-1] = offsets[1:] - offsets[:-1] > 1
    firsts, lasts = offsets[apart[:-1]], offsets[apart[1:]]
    odd = (lasts - firsts) & 1 == 0
    return firsts[odd], lasts[odd]
