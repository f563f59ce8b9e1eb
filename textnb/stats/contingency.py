"""How often each combination of values occurred in each class."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from textnb.errors import InputError, ModelError
from textnb.value import Value

Level = str | int  # a category, or the number of a bin
Variable = tuple[Sequence[Level], np.ndarray]  # distinct values, and each row's position among them

MOST_CELLS = 20_000_000


class Contingency(Value, frozen=True):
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

    def __add__(self, other: Contingency) -> Contingency:
        values = self._union(other)
        return _tidied(values, self.over(values) + other.over(values))

    def __sub__(self, other: Contingency) -> Contingency:
        values = self._union(other)
        counts = self.over(values) - other.over(values)
        if counts.min(initial=0) < 0:
            raise ModelError("some of these rows were never learned; nothing was changed")
        return _tidied(values, counts)

    def placed(self, positions: np.ndarray, classes: int) -> Contingency:
        positions = np.asarray(positions, np.intp)
        counts = np.zeros(checked_shape(classes, self.values), np.int64)
        np.add.at(counts, positions[positions >= 0], self.counts[positions >= 0])
        return _tidied(self.values, counts)

    def over(self, values: Sequence[Sequence[Level]]) -> np.ndarray:
        """Return the counts laid out along these values, with zeros for those that never occurred."""
        checked_shape(len(self.counts), values)
        counts = self.counts.astype(np.int64)
        for axis, (have, wanted) in enumerate(zip(self.values, values, strict=True), start=1):
            if have != tuple(wanted):
                places = {value: place for place, value in enumerate(have)}
                padded = np.insert(counts, len(have), 0, axis=axis)
                counts = padded.take(np.array([places.get(value, -1) for value in wanted], np.intp), axis=axis)
        return counts

    def _union(self, other: Contingency) -> list[Sequence[Level]]:
        return [list(dict.fromkeys(mine + theirs)) for mine, theirs in zip(self.values, other.values, strict=True)]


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
        order = sorted(np.flatnonzero(occurs).tolist(), key=lambda i: (isinstance(levels[i], str), levels[i]))
        counts = counts.take(np.array(order, np.intp), axis=axis)
        kept.append(tuple(levels[i] for i in order))
    return Contingency(tuple(kept), counts)
