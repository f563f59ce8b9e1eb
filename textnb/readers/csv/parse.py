"""CSV split into cells by whole-array steps, so that only the cells that are wanted become strings."""

import re
from itertools import filterfalse
from typing import Self

import numpy as np

from textnb.readers.csv.quotes import LINE_FEED, QUOTE, RETURN, SPACE, Dialect, Quotes, doubled
from textnb.util.arrays import offsets, ranges
from textnb.util.utf8 import Encoded

RULE = re.compile(rb"(?m)^(?=.*[|+])[ |+:]*+-[-|+: ]*+(?=\r?$)")
LONGEST_PACKED = 32  # bytes; an array of strings pads every cell to the longest
PADDING = b"\n" * LONGEST_PACKED  # ends the last row, and lets the last cell be read as wide as any
DROPPED = b"\xff"  # which UTF-8 never contains
SOLID = np.arange(256) > SPACE  # whether a character that starts with this byte is surely not white space
SOLID[[0xC2, 0xE1, 0xE2, 0xE3]] = False


class Cells:
    """The cells of whole rows of UTF-8, numbered in reading order."""

    def __init__(self, data: bytes, dialect: Dialect) -> None:
        data = data.replace(DROPPED, b"\xfe")  # As invalid, so still refused when it is decoded.
        data = doubled(data) if dialect.escaped else data
        data = RULE.sub(lambda rule: b" " * len(rule[0]), data) if dialect.ruled else data
        codes = np.frombuffer(bytearray().join([data, PADDING]), np.uint8)
        self._data = data
        self._quotes = Quotes(codes, dialect)
        stops = _cell_ends(data, codes, self._quotes.edges, dialect)
        self.lasts = np.flatnonzero(codes.take(stops) == LINE_FEED)  # the last cell of each row
        self.firsts = np.append(0, self.lasts + 1)[:-1]
        self.row_offsets = np.append(0, stops[self.lasts] + 1)  # in the data, then where the last row ends
        self._starts, self._stops = _trimmed(codes, stops, self.lasts, dialect)
        if dialect.quoted and QUOTE in data:
            self._unquote(codes)
        self._text = codes.tobytes().replace(DROPPED, b"")
        self._codes, self._ascii = np.frombuffer(self._text, np.uint8), self._text.isascii()

    def _unquote(self, codes: np.ndarray) -> None:
        """Move each cell's bounds past its outer quotes. Mark the other markup, and allow for its being dropped."""
        markup = self._quotes.markup()
        codes[markup] = DROPPED[0]
        self._starts += codes.take(self._starts) == QUOTE
        closed = np.flatnonzero(codes.take(self._stops - 1) == DROPPED[0])
        self._stops[closed] -= 1
        codes[self._stops[closed]] = QUOTE
        shifts = markup[codes.take(markup) == DROPPED[0]].searchsorted(self._stops)
        self._stops -= shifts
        self._starts[1:] -= shifts[:-1]

    def checked(self) -> Self:
        """Raise BadLineError if a quote is left open."""
        self._quotes.check(self._data)
        return self

    def rows(self, numbers: np.ndarray | slice, errors: str = "strict") -> list[list[str]]:
        """Return these rows' cells. An empty line has none."""
        sizes = self.lasts[numbers] - self.firsts[numbers] + 1
        cells = ranges(self.firsts[numbers], sizes)
        bounds = offsets(sizes).tolist()
        texts = [cell.decode("utf-8", errors) for cell in self._slices(self._starts[cells], self._stops[cells])]
        rows = map(texts.__getitem__, map(slice, bounds, bounds[1:]))
        return [[] if row == [""] else row for row in rows]

    def columns(self, rows: np.ndarray, positions: list[int]) -> list[np.ndarray | Encoded]:
        """Return these rows' cells at each position, or "" past a row's end. Short ones come as an array."""
        wanted = np.add.outer(positions, self.firsts[rows])
        starts = self._starts.take(wanted, mode="clip")
        sizes = (self._stops.take(wanted, mode="clip") - starts) * (wanted <= self.lasts[rows])
        widths = sizes.max(axis=1, initial=1)
        packed: dict[int, np.ndarray] = {}
        for width in set(widths[widths <= LONGEST_PACKED].tolist()) if b"\0" not in self._text else ():
            alike = np.flatnonzero(widths == width)
            packed.update(zip(alike.tolist(), self._packed(starts[alike], sizes[alike], width), strict=True))
        return [packed[at] if at in packed else self._encoded(starts[at], sizes[at]) for at in range(len(positions))]

    def untidy(self, width: int) -> np.ndarray:
        """Say which rows are short, or have more cells that are not empty, or may be blank."""
        ends = np.minimum(self.firsts + width - 1, self.lasts)
        extra_bytes = self._stops[self.lasts] - self._stops[ends]
        extra_cells = self.lasts - self.firsts + 1 - width
        return (extra_bytes != extra_cells) | ~(self._is_solid(self.firsts) | self._is_solid(ends))

    def having(self, position: int, text: str) -> np.ndarray:
        """Return the numbers of the rows whose cell at this position may be this text."""
        cells = np.minimum(self.firsts + position, self.lasts)
        wanted = text.encode()
        starts = self._starts[cells]
        rows = np.flatnonzero(self._stops[cells] - starts == len(wanted))
        for at, code in enumerate(wanted[:4]):
            rows = rows[self._codes[starts[rows] + at] == code]
        return rows

    def _is_solid(self, cells: np.ndarray) -> np.ndarray:
        starts = self._starts[cells]
        return (self._stops[cells] > starts) & SOLID.take(self._codes[starts])

    def _slices(self, starts: np.ndarray, stops: np.ndarray) -> list[bytes]:
        text = self._text
        return [text[start:stop] for start, stop in zip(starts.data, stops.data, strict=True)]

    def _encoded(self, starts: np.ndarray, sizes: np.ndarray) -> Encoded:
        cells = self._slices(starts, starts + sizes)
        for cell in () if self._ascii else filterfalse(bytes.isascii, cells):
            cell.decode()  # Only to refuse what is not UTF-8.
        return Encoded(cells, sizes)

    def _packed(self, starts: np.ndarray, sizes: np.ndarray, width: int) -> np.ndarray:
        """Return cells as an array of strings. That pads them with NUL, so it would lose any at a cell's end."""
        windows = np.ndarray(len(self._text) - width + 1, f"V{width}", self._text, strides=(1,))
        first_bytes = np.tri(width + 1, width, -1, bool)  # a mask for each size
        codes = windows[starts.ravel()].view(np.uint8).reshape(-1, width) * first_bytes.take(sizes.ravel(), axis=0)
        letters = codes.astype(np.uint32)
        if codes.max(initial=0) > 127:
            places = first_bytes.take(np.einsum("ij->i", codes >> 6 != 0b10, dtype=np.uint8), axis=0)
            letters[:] = 0
            letters[places] = np.frombuffer(codes.tobytes().decode().encode("utf-32-le"), "<u4")
        return letters.view(f"U{width}").reshape(sizes.shape)


def _cell_ends(data: bytes, codes: np.ndarray, edges: np.ndarray, dialect: Dialect) -> np.ndarray:
    ends = edges[: edges.searchsorted(len(data))]
    if dialect.ruled:  # Markdown escapes a bar that is text.
        ends = ends[(codes[ends] == LINE_FEED) | (codes[ends - 1] != ord("\\"))]
    last_row_is_ended = data.endswith(b"\n") and len(data) - 1 in ends[-1:]
    return ends if last_row_is_ended or not data else np.append(ends, len(data))


def _trimmed(codes: np.ndarray, stops: np.ndarray, lasts: np.ndarray, dialect: Dialect) -> tuple[np.ndarray, ...]:
    """Return where the cells start and stop, without the returns that end a row or the dialect's spaces."""
    starts = np.append(0, stops + 1)[:-1]
    for _ in range(3):  # Each program that converts line ends may add one.
        lasts = lasts[codes[stops[lasts] - 1] == RETURN]
        stops[lasts] -= 1
    if dialect.spaced:
        solid = np.append(-1, np.flatnonzero(codes != SPACE))
        starts = solid[solid.searchsorted(starts)]
        stops = np.maximum(solid[solid.searchsorted(stops) - 1] + 1, starts)
    return starts, stops
