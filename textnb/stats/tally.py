"""Whole-number counts by 64-bit key and class, kept sparse."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.stats.sparse_counts import SparseCounts
from textnb.util.arrays import grown_to, interleaved, locate, offsets, ranges, run_offsets, smallest_dtype
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value

_SCATTER = 0x9E3779B97F4A7C15  # Spreads a key's cells, which are neighbours, over the hash table.
_GATHER = pow(_SCATTER, -1, 2**64)
_CLASS_ROOM = 2**16  # Class numbers are below this, so they fit in uint16.


class Tally(Value, frozen=True, tag="Tally"):
    """The positive entries of a (keys, classes) table, in one canonical order, so that equal tables are equal arrays.

    A cell is named by its key plus its class. Keys are hashes and lie far apart, so that sorts by key, then class.
    """

    cells: np.ndarray  # (cells,) uint64, ascending
    classes: np.ndarray  # (cells,)
    counts: np.ndarray  # (cells,)

    def __post_init__(self) -> None:
        if not self.cells.shape == self.classes.shape == self.counts.shape == (len(self.cells),):
            raise ValueError("a tally's columns differ in length")

    @classmethod
    def of(cls, keys: np.ndarray, classes: np.ndarray, amounts: np.ndarray | None = None) -> Tally:
        """Count each (key, class) pair once, or by its amount."""
        cells = cells_of(keys, classes)
        order = cells.argsort()
        runs = run_offsets(cells[order])
        firsts = order[runs[:-1]]
        counts = np.diff(runs if amounts is None else offsets(amounts[order])[runs])
        return cls(cells[firsts], smallest_dtype(classes[firsts]), smallest_dtype(counts))

    def __add__(self, other: Tally) -> Tally:
        places, known = locate(self.cells, other.cells)
        new = (~known).nonzero()[0]
        shared = known.nonzero()[0]
        sums = smallest_dtype(self.counts[places[shared]].astype(np.int64) + other.counts[shared])
        counts = self.counts.astype(np.result_type(self.counts, sums))
        insert = interleaved(places[new], len(self.cells))
        counts[places[shared]] = sums
        cells = insert(self.cells, other.cells[new])
        classes = insert(self.classes, other.classes[new])
        return Tally(cells, classes, insert(counts, other.counts[new]))

    def __sub__(self, other: Tally) -> Tally:
        if (self.at(other.cells) < other.counts).any():
            raise ValueError("cannot subtract what was never counted")
        counts = self.counts.copy()
        counts[self.cells.searchsorted(other.cells)] -= other.counts.astype(counts.dtype)
        return Tally(self.cells, self.classes, smallest_dtype(counts)).take(counts != 0)

    def reindex_classes(self, positions: np.ndarray, classes: int) -> Tally:
        if np.array_equal(positions, np.arange(len(positions))):
            return self
        kept = self.take((positions >= 0)[self.classes]) if (positions < 0).any() else self
        moved = smallest_dtype(positions.clip(0))[kept.classes]
        cells = cells_of(kept.cells - kept.classes, moved)
        return Tally(cells, smallest_dtype(moved), kept.counts).take(cells.argsort(kind="stable"))

    def take(self, which: np.ndarray) -> Tally:
        return Tally(self.cells[which], self.classes[which], self.counts[which])

    def at(self, cells: np.ndarray) -> np.ndarray:
        """Return the counts of these cells, 0 where there is none."""
        places, known = locate(self.cells, cells)
        counts = np.zeros(len(cells), dtype=np.int64)
        counts[known] = self.counts[places[known]]
        return counts

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of these keys' cells, and for each the position of its key in `keys`."""
        starts = self.cells.searchsorted(keys)
        sizes = (self.cells.searchsorted(keys + np.uint64(_CLASS_ROOM)) - starts).clip(0)
        places = ranges(starts, sizes)
        asked = np.arange(len(keys)).repeat(sizes)
        own = self.cells[places] - self.classes[places] == keys[asked]
        return places[own], asked[own]

    def only(self, keys: np.ndarray) -> Tally:
        """Return the cells of just these keys, without reading the others."""
        keys = np.sort(keys)
        return self.take(self.find(keys[run_offsets(keys)[:-1]])[0])

    def table(self, classes: int) -> SparseCounts:
        """Return the counts with a row for each of `keys`."""
        return SparseCounts(self.bounds, self.classes, self.counts.astype(np.float64), classes)

    def has(self, keys: np.ndarray) -> np.ndarray:
        return np.bincount(self.find(keys)[1], minlength=len(keys)) > 0

    def class_totals(self, classes: int) -> np.ndarray:
        return np.bincount(self.classes, self.counts, minlength=classes)

    @cached_property
    def bounds(self) -> np.ndarray:
        """Where each distinct key's cells start, then where the last one's end."""
        return run_offsets(self.cells - self.classes)

    @cached_property
    def keys(self) -> np.ndarray:
        """The distinct keys, ascending."""
        firsts = self.bounds[:-1]
        return self.cells[firsts] - self.classes[firsts]


def cells_of(keys: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return np.add(keys, classes, dtype=np.uint64, casting="unsafe")


class CellNumbers:
    """Numbers (key, class) pairs as they stream past, so that they can be counted in plain arrays."""

    def __init__(self) -> None:
        self._table = KeyTable()
        self._classes = np.zeros(0, dtype=np.uint16)

    def __len__(self) -> int:
        return len(self._table)

    def add(self, keys: np.ndarray, classes: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take a class for each run of keys. Return each pair's number, from 1, and a position of each new pair."""
        scattered = classes.astype(np.uint64).repeat(bounds[1:] - bounds[:-1])
        scattered += keys
        scattered *= np.uint64(_SCATTER)
        numbers, firsts = self._table.add(scattered)
        self._classes = grown_to(self._classes, len(self) + 1)
        self._classes[numbers[firsts]] = scattered[firsts] * np.uint64(_GATHER) - keys[firsts]
        return numbers, firsts

    def in_order(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the cells and classes as a `Tally` has them, and their numbers."""
        cells = self._table.keys * np.uint64(_GATHER)
        order = cells.argsort()
        return cells[order], smallest_dtype(self._classes[1:][order]), order + 1
