"""The statistic of every Bayes classifier on columns: contingency tables, and moments of the numeric columns."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np
from msgspec.structs import replace

from textnb.stats.contingency import Contingency
from textnb.stats.moments import Moments
from textnb.util.value import Value

_BYTES_PER_VALUE = 64  # of a short Python string


class ColumnCounts(Value, frozen=True, tag="ColumnCounts"):
    tables: tuple[Contingency, ...]
    moments: Moments  # diagonal
    spellings: tuple[dict[str, str], ...]  # for each table, how people wrote the values of its last variable

    def __post_init__(self) -> None:
        if len(self.spellings) != len(self.tables) or any(len(t.counts) != len(self.sizes) for t in self.tables):
            raise ValueError("the column counts do not match")

    @property
    def sizes(self) -> np.ndarray:
        """The rows of each class."""
        return self.moments.counts

    @property
    def rough_bytes(self) -> int:
        cells = sum(table.counts.nbytes + _BYTES_PER_VALUE * sum(map(len, table.values)) for table in self.tables)
        return cells + 3 * self.moments.means.nbytes

    @staticmethod
    def total(parts: Sequence[ColumnCounts], classes: int = 0) -> ColumnCounts:
        """Add parts, of which some may lack the last classes. Of two spellings, the first is kept."""
        classes = max(classes, *(len(part.sizes) for part in parts))
        tables = (Contingency.total(same, classes) for same in zip(*(part.tables for part in parts), strict=True))
        moments = (part.moments.reindex_classes(np.arange(len(part.sizes)), classes) for part in parts)
        spellings = (reduce(operator.or_, same) for same in zip(*(part.spellings for part in parts[::-1]), strict=True))
        return ColumnCounts(tuple(tables), reduce(operator.add, moments), tuple(spellings))

    def __add__(self, other: ColumnCounts) -> ColumnCounts:
        return self.total([self, other])

    def __sub__(self, other: ColumnCounts) -> ColumnCounts:
        from textnb.stats.moment_counter import RowMoments

        rest = RowMoments(self.moments, 0) - RowMoments(other.moments, 0)  # It refuses to leave only rounding errors.
        return replace(self.without(other), moments=rest.moments)

    def without(self, other: ColumnCounts) -> ColumnCounts:
        """Subtract for a passing estimate, which one wild value may spoil without harm."""
        return self._left_with(tuple(map(operator.sub, self.tables, other.tables)), self.moments - other.moments)

    def reindex_classes(self, positions: np.ndarray, classes: int) -> ColumnCounts:
        if np.array_equal(positions, np.arange(classes)):
            return self
        tables = tuple(table.reindex_classes(positions, classes) for table in self.tables)
        return self._left_with(tables, self.moments.reindex_classes(positions, classes))

    def _left_with(self, tables: tuple[Contingency, ...], moments: Moments) -> ColumnCounts:
        spellings = (
            {value: spelled[value] for value in table.values[-1] if isinstance(value, str) and value in spelled}
            if spelled
            else {}
            for table, spelled in zip(tables, self.spellings, strict=True)
        )
        return ColumnCounts(tables, moments, tuple(spellings))
