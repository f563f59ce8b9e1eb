"""How often each combination of values occurred in each class."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from textnb.errors import InputError, ModelError
from textnb.util.arrays import smallest_dtype
from textnb.util.value import Value

Level = str | int  # a category, or the number of a bin
Variable = tuple[Sequence[Level], np.ndarray]  # distinct values, and each row's position among them

MOST_CELLS = 20_000_000


class Contingency(Value, frozen=True, tag="Contingency"):
    """Counts over the class and some variables. Values are sorted, and only those that occur are listed."""

    values: tuple[tuple[Level, ...], ...]  # one tuple a variable
    counts: np.ndarray  # (classes, *values)

    def __post_init__(self) -> None:
        if self.counts.shape[1:] != tuple(map(len, self.values)) or not self.counts.ndim:
            raise ValueError("a contingency table does not match its values")
        if self.counts.dtype.kind not in "iu" or self.counts.min(initial=0) < 0:
            raise ValueError("a contingency table holds something other than counts")

    @classmethod
    def of(
        cls, variables: Sequence[Variable], labels: np.ndarray, classes: int, copies: np.ndarray | None = None
    ) -> Contingency:
        shape = checked_shape(classes, [values for values, _ in variables])
        cells = np.ravel_multi_index((labels, *(rows for _, rows in variables)), shape)
        counts = np.bincount(cells, copies, math.prod(shape)).astype(np.int64, copy=False).reshape(shape)
        return _tidied([values for values, _ in variables], counts)

    @staticmethod
    def total(tables: Sequence[Contingency], classes: int) -> Contingency:
        """Add tables, which may lack the last classes."""
        return _tidied(*_sum(tables, [1] * len(tables), classes))

    def __add__(self, other: Contingency) -> Contingency:
        return self.total([self, other], len(self.counts))

    def __sub__(self, other: Contingency) -> Contingency:
        values, counts = _sum([self, other], [1, -1], len(self.counts))
        if counts.min(initial=0) < 0:
            raise ModelError("some of these rows were never learned; nothing was changed")
        return _tidied(values, counts)

    def reindex_classes(self, positions: np.ndarray, classes: int) -> Contingency:
        positions = np.asarray(positions, np.intp)
        counts = np.zeros(checked_shape(classes, self.values), np.int64)
        np.add.at(counts, positions[positions >= 0], self.counts[positions >= 0].astype(np.int64))
        return _tidied(self.values, counts)

    def over(self, values: Sequence[Sequence[Level]]) -> np.ndarray:
        """Return the counts laid out along these values, with zeros for those that never occurred."""
        checked_shape(len(self.counts), values)
        counts = self.counts.astype(np.int64)
        for axis, (have, wanted) in enumerate(zip(self.values, values, strict=True), start=1):
            if have != tuple(wanted):
                places = dict(zip(have, range(len(have)), strict=True))
                padded = np.insert(counts, len(have), 0, axis=axis)
                counts = padded.take(np.fromiter(map(places.get, wanted, itertools.repeat(-1)), np.intp), axis=axis)
        return counts


def _sum(tables: Sequence[Contingency], signs: Sequence[int], classes: int) -> tuple[list[list[Level]], np.ndarray]:
    """Return all the tables' values, and the sum of their counts along those."""
    places = [defaultdict[Level, int](itertools.count().__next__) for _ in tables[0].values]
    positions = [
        [np.fromiter(map(known.__getitem__, own), np.intp) for known, own in zip(places, table.values, strict=True)]
        for table in tables
    ]
    values = list(map(list, places))
    counts = np.zeros(checked_shape(classes, values), np.int64)
    for table, sign, where in zip(tables, signs, positions, strict=True):
        counts[np.ix_(np.arange(len(table.counts)), *where)] += sign * table.counts.astype(np.int64)
    return values, counts


def checked_shape(classes: int, values: Sequence[Sequence[Level]], name: str = "a table") -> tuple[int, ...]:
    shape = (classes, *map(len, values))
    if math.prod(shape) > MOST_CELLS or len(shape) > 32:
        raise InputError(
            f"{name} has {' x '.join(map(str, shape))} cells, past the limit of {MOST_CELLS:,}; "
            "use fewer parents, bins or distinct values"
        )
    return shape


def _tidied(values: Sequence[Sequence[Level]], counts: np.ndarray) -> Contingency:
    # Values left at zero would still take a share of the smoothing, and would outlive the rows they came from.
    kept = []
    for axis, levels in enumerate(values, start=1):
        occurs = counts.any(axis=tuple(other for other in range(counts.ndim) if other != axis))
        # The empty cell's "" comes after the numbers of bins.
        keys = [math.inf if level == "" else level for level in levels] if int in set(map(type, levels)) else levels
        order = sorted(np.flatnonzero(occurs).tolist(), key=keys.__getitem__)
        counts = counts.take(np.array(order, np.intp), axis=axis)
        kept.append(tuple(map(levels.__getitem__, order)))
    return Contingency(tuple(kept), smallest_dtype(counts))
