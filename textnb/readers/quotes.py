"""Which bytes of a CSV file are inside quotes, found without parsing it from the start.

A run of quotes of even length changes nothing. An odd run at the start of a cell opens a quoted cell or closes the one
that is open. After any other odd run no cell is open: it either closed one, or was a stray quote in plain text. So the
state is known from the nearest such run on, wherever in the file one starts to look.
"""

import msgspec
import numpy as np

from textnb.readers.plan import BadLineError

QUOTE, LINE_FEED, RETURN, SPACE = b'"\n\r '


class Dialect(msgspec.Struct, frozen=True):
    delimiter: str
    quoted: bool = True  # False: quotes are text like any other
    spaced: bool = False  # True: spaces after a delimiter are not part of the cell

    def cut(self, window: bytes, aligned: bool) -> int:
        """Return the offset after the last line end that is surely outside quotes, or 0."""
        if not self.quoted or (aligned and b'"' not in window):
            return window.rfind(b"\n") + 1
        skipped = 0 if aligned else window.find(b"\n") + 1 or len(window)  # The window may start within a run.
        text = window[skipped : window.rfind(b"\n") + 1]
        known, opens, closes = self._quoted_cells(text, aligned)
        stop = len(text)
        for start, end in zip(opens[::-1], closes[::-1], strict=True):
            if end < stop:
                break
            stop = text.rfind(b"\n", 0, start) + 1 if start < stop else stop
        return skipped + stop if stop > known else 0

    def check(self, data: bytes) -> None:
        """Refuse a stray opening quote, which would swallow the records after it."""
        if not self.quoted or b'"' not in data:
            return
        _, opens, closes = self._quoted_cells(data, True)
        following = np.frombuffer(data + b"\n\0", np.uint8)[np.where(closes < len(data), closes + 1, -1)]
        odd = ~self._is_edge(following) & (following != RETURN)
        for start, end in zip(opens[odd].tolist(), closes[odd].tolist(), strict=True):
            padded = data[end + 1 : end + 40].lstrip(b" ")[:1] in (b"\n", b"\r", self.delimiter.encode())
            if end == len(data) or (data.find(b"\n", start, end) >= 0 and not padded):
                remedy = ", or pass --input-format raw-tsv" if self.delimiter == "\t" else ""
                problem = f"a quote opens a cell and nothing closes it; close it and double any quotes inside{remedy}"
                raise BadLineError(data.count(b"\n", 0, start), problem)

    def _quoted_cells(self, text: bytes, aligned: bool) -> tuple[int, np.ndarray, np.ndarray]:
        """Return the offset from which the state is known, and where each quoted cell after it opens and closes."""
        codes = np.frombuffer(text, np.uint8)
        firsts, lasts = _odd_runs(np.flatnonzero(codes == QUOTE))
        at_start = self._starts_cell(codes, firsts)
        runs = np.arange(len(firsts))
        anchors = np.maximum.accumulate(np.where(at_start, -1, runs))
        opening = np.flatnonzero(((runs - anchors) % 2 == 1) & (aligned | (anchors >= 0)))
        known = 0 if aligned else int(np.append(lasts[~at_start], len(text))[0])
        return known, firsts[opening], np.append(lasts, len(text))[opening + 1]

    def _starts_cell(self, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        before = offsets - 1
        if self.spaced:
            solid = np.append(-1, np.flatnonzero(codes != SPACE))
            before = solid[np.searchsorted(solid, offsets) - 1]
        return (before < 0) | self._is_edge(codes[before])

    def _is_edge(self, codes: np.ndarray) -> np.ndarray:
        return (codes == LINE_FEED) | (codes == ord(self.delimiter))


def _odd_runs(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and last of each odd-sized run of consecutive offsets."""
    apart = np.ones(len(offsets) + 1, bool)
    apart[1:-1] = offsets[1:] - offsets[:-1] > 1
    firsts, lasts = offsets[apart[:-1]], offsets[apart[1:]]
    odd = (lasts - firsts) % 2 == 0
    return firsts[odd], lasts[odd]
