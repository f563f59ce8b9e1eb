"""The cells of a run of CSV rows. Only those that are wanted become Python strings."""

from typing import Any

import numpy as np

from textnb.readers import limits
from textnb.readers.csv.parse import parse
from textnb.readers.csv.quoting import Dialect
from textnb.util.arrays import offsets, ranges
from textnb.util.utf8 import Encoded

LONGEST_PACKED = 32  # bytes; an array of strings pads every cell to the longest
SOLID = np.arange(256) > ord(" ")  # whether a character that starts with this byte is surely not white space
SOLID[[0xC2, 0xE1, 0xE2, 0xE3]] = False


class Cells:
    """The cells of whole rows of UTF-8. It is quickest if most rows have `width` cells."""

    def __init__(self, data: bytes, dialect: Dialect, width: int = 1) -> None:
        self.lengths, contents, blocks = parse(data, dialect, width)
        self._text = b"".join([*contents, bytes(LONGEST_PACKED)])  # The last cell can be read as wide as any.
        self._codes = np.frombuffer(self._text, np.uint8)
        self._index(blocks)

    def _index(self, blocks: dict[int, np.ndarray]) -> None:
        """The text holds a block of columns for each length of row. Note where each row's cells are in it."""
        self._sizes = np.concatenate([sizes.ravel() for sizes in blocks.values()] + [[0]])
        self._starts = offsets(self._sizes)[:-1]
        self._firsts = np.zeros_like(self.lengths)
        self._steps = np.zeros_like(self.lengths)
        before = 0
        for length, sizes in blocks.items():
            rows = np.flatnonzero(self.lengths == length)
            self._firsts[rows] = before + np.arange(len(rows))
            self._steps[rows] = len(rows)
            before += sizes.size

    def _at(self, rows: Any, positions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the start and size of each cell. Past a row's end it is empty."""
        cells = np.where(positions < self.lengths[rows], self._firsts[rows] + positions * self._steps[rows], -1)
        return self._starts[cells], self._sizes[cells]

    def has_line_break(self) -> bool:
        return b"\n" in self._text

    def rows(self, numbers: np.ndarray | None = None) -> list[list[str]]:
        """Return the cells of these rows, or of all. An empty line has none."""
        numbers = np.arange(len(self.lengths)) if numbers is None else numbers
        lengths = self.lengths[numbers]
        texts = list(self._encoded(*self._at(numbers.repeat(lengths), ranges(np.zeros_like(lengths), lengths))))
        bounds = offsets(lengths).tolist()
        return [[] if row == [""] else row for row in map(texts.__getitem__, map(slice, bounds, bounds[1:]))]

    def columns(self, rows: np.ndarray, positions: list[int]) -> list[np.ndarray | Encoded]:
        """Return these rows' cells at each position. Short ones come as an array."""
        starts, sizes = self._at(rows, np.array(positions)[:, None])
        widths = sizes.max(axis=1, initial=1)
        has_nul = self._text.find(b"\0", 0, -LONGEST_PACKED) >= 0  # An array would drop it from a cell's end.
        packed: dict[int, np.ndarray] = {}
        for width in () if has_nul else set(widths[widths <= LONGEST_PACKED].tolist()):
            alike = np.flatnonzero(widths == width)
            packed.update(zip(alike.tolist(), self._packed(starts[alike], sizes[alike], width), strict=True))
        return [packed[at] if at in packed else self._encoded(starts[at], sizes[at]) for at in range(len(positions))]

    def untidy(self, width: int, last_name: str | None) -> np.ndarray:
        """Return the rows that are short, have further cells that are not empty, or may be blank or the header."""
        everywhere = slice(None)
        first, last = (self._at(everywhere, position) for position in (0, width - 1))
        solid = [(sizes > 0) & SOLID[self._codes[starts]] for starts, sizes in (first, last)]
        untidy = (self.lengths < width) | (self.lengths > limits.COLUMNS) | ~(solid[0] | solid[1])
        long = np.flatnonzero(self.lengths > width)
        extra = self.lengths[long] - width
        rows = long.repeat(extra)
        untidy[rows[self._at(rows, ranges(np.full_like(extra, width), extra))[1] > 0]] = True
        if last_name is not None:
            untidy[self._starting_as(last_name.encode(), *last)] = True
        return np.flatnonzero(untidy)

    def _starting_as(self, name: bytes, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(sizes == len(name))
        for at, code in enumerate(name[:4]):
            rows = rows[self._codes[starts[rows] + at] == code]
        return rows

    def _encoded(self, starts: np.ndarray, sizes: np.ndarray) -> Encoded:
        text = self._text
        return Encoded(
            [text[start:stop] for start, stop in zip(starts.data, (starts + sizes).data, strict=True)], sizes
        )

    def _packed(self, starts: np.ndarray, sizes: np.ndarray, width: int) -> np.ndarray:
        """Return cells as an array of strings, which costs far less than a Python string for each."""
        windows = np.ndarray(len(self._text) - width + 1, f"V{width}", self._text, strides=(1,))
        first_bytes = np.tri(width + 1, width, -1, bool)  # a mask for each size
        codes = windows[starts.ravel()].view(np.uint8).reshape(-1, width) * first_bytes.take(sizes.ravel(), axis=0)
        letters = codes.astype(np.uint32)
        if codes.max(initial=0) > 127:
            places = first_bytes.take(np.einsum("ij->i", codes >> 6 != 0b10, dtype=np.uint8), axis=0)
            letters[:] = 0
            letters[places] = np.frombuffer(codes.tobytes().decode().encode("utf-32-le"), "<u4")
        return letters.view(f"U{width}").reshape(sizes.shape)
