"""How records become the variables of a Bayes classifier on columns, and what is counted of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from textnb.classifiers.columns.likelihoods import lattice_cells
from textnb.classifiers.columns.term_presence import TermPresence
from textnb.data.categories import Categories
from textnb.data.records import Batch
from textnb.features.table.schema import Schema
from textnb.features.table.variables import Variable
from textnb.stats.column_counts import ColumnCounts
from textnb.stats.contingency import Contingency, checked_shape
from textnb.stats.moments import Moments
from textnb.util.value import Value

_WAITING_BYTES = 50_000_000
Observed = Sequence[Any]  # for each variable, `Categories` if it is categorical and otherwise an array of numbers


class Layout(Value, frozen=True, tag="Layout"):
    schema: Schema
    variables: tuple[Variable, ...]  # one for each column, then one for each term
    parents: tuple[tuple[int, ...], ...]  # each variable's, besides the class
    terms: TermPresence | None = None
    class_parents: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        count = len(self.schema.columns) + (len(self.terms.keys) if self.terms else 0)
        named = {parent for family in (*self.parents, self.class_parents) for parent in family}
        if not len(self.variables) == len(self.parents) == count or not named <= set(range(count)):
            raise ValueError("the variables do not match the columns")

    def counter(self) -> ColumnCounter:
        return ColumnCounter(self)

    @cached_property
    def counted(self) -> list[int]:
        """The variables that have a contingency table. That of the class's parents, if it has any, comes after."""
        return [at for at, variable in enumerate(self.variables) if variable.kind in ("categorical", "kernel")]

    @cached_property
    def measured(self) -> list[int]:
        """The variables that have moments."""
        return sorted(set(range(len(self.variables))) - set(self.counted))

    def read(self, batch: Batch) -> Observed:
        numbers = self.schema.numbers(batch.features)
        columns = [
            variable.observed(numbers[column.name]) if column.numeric else column.read(batch.features[column.name])
            for column, variable in zip(self.schema.columns, self.variables, strict=False)
        ]
        return columns + (self.terms.read(batch) if self.terms else [])

    def count(self, observed: Observed, labels: np.ndarray, classes: int, copies: np.ndarray | None) -> ColumnCounts:
        levels = {at: self._levels(at, observed[at]) for at in self.counted}
        families = [(*self.parents[at], at) for at in self.counted] + [self.class_parents] * bool(self.class_parents)
        for family in families:
            names = ", ".join(repr(self.variables[at].name) for at in family)
            checked_shape(classes, [levels[at].values for at in family], f"the table of the class and {names}")
        tables = [Contingency.of([levels[at][:2] for at in family], labels, classes, copies) for family in families]
        numbers = np.reshape([observed[at] for at in self.measured], (len(self.measured), len(labels))).T
        moments = Moments.of(numbers, labels, classes, "diagonal", copies)
        return ColumnCounts(tuple(tables), moments, tuple(dict(levels[family[-1]].spellings) for family in families))

    def _levels(self, at: int, column: Any) -> Categories:
        """Return a variable as categories. Those of a kernel density are the cells of its lattice."""
        if isinstance(column, Categories):
            return column
        filled = ~np.isnan(column)
        rows = np.zeros(len(column), np.intp)
        cells, places = np.unique(lattice_cells(column[filled], self.variables[at].bandwidth), return_inverse=True)
        rows[filled] = places + 1
        return Categories(["", *cells.tolist()], rows)


class ColumnCounter:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._parts: list[ColumnCounts] = []
        self._room = _WAITING_BYTES

    def add(self, batch: Batch, classes: np.ndarray, copies: np.ndarray | None = None) -> None:
        self._parts.append(self._layout.count(self._layout.read(batch), classes, int(classes.max()) + 1, copies))
        self._room -= self._parts[-1].rough_bytes
        if self._room < 0:  # Adding up ever less often keeps the pass linear when a column's values keep growing.
            self._parts = [ColumnCounts.total(self._parts)]
            self._room = _WAITING_BYTES + self._parts[0].rough_bytes

    def result(self, classes: int) -> ColumnCounts:
        return ColumnCounts.total(self._parts, classes)


def taken(observed: Observed, rows: np.ndarray) -> Observed:
    """Return these rows of each variable."""
    return [column.take(rows) for column in observed]
