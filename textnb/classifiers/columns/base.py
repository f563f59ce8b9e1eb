"""What the methods that count columns share: reading rows, merging, and held-out scores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Editable
from textnb.classifiers.columns.layout import Layout, Observed, taken
from textnb.classifiers.cross_validation import cross_validate
from textnb.data.records import Batch
from textnb.decide.scores import Scores
from textnb.engine.folds import Fold, Holdout
from textnb.engine.sampling import Budget, Sample
from textnb.engine.summary import Counter
from textnb.features.table.schema import Schema
from textnb.stats.column_counts import ColumnCounts

IMPOSSIBLE = -750.0  # the log of probability 0: scores must be finite, and exp(-750) rounds to zero


class ColumnClassifier(Editable):
    """Subclasses have the fields below, and say how to score what the layout reads."""

    budget = Budget(rows=10_000, characters=20_000_000)
    calibrates = False
    if TYPE_CHECKING:

        @property
        def layout(self) -> Layout: ...
        @property
        def statistic(self) -> ColumnCounts: ...

    def likelihoods(self, observed: Observed, count: int) -> Scores:
        raise NotImplementedError

    def score(self, batch: Batch) -> Scores:
        return self.likelihoods(self.layout.read(batch), len(batch))

    @property
    def table_schema(self) -> Schema:
        return self.layout.schema

    def counter(self) -> Callable[[], Counter]:
        return self.layout.counter

    def recipe(self) -> Any:
        return self.layout.variables, self.layout.parents, self.layout.terms

    def with_settings_of(self, models: Sequence[Self], records: Sequence[float]) -> Self:
        schema = self.layout.schema.widened([model.layout.schema for model in models])
        return replace(self, layout=replace(self.layout, schema=schema))  # type: ignore[type-var]

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        holdout = Holdout.of(sample, copies)
        observed = self.layout.read(holdout.batch)

        def score(fold: Fold) -> Scores:
            rows = fold.leaving
            gone = self.layout.count(
                taken(observed, rows), holdout.classes[rows], len(class_counts), holdout.copies[rows]
            )
            rest = self.with_statistic(self.statistic.without(gone))
            return rest.likelihoods(taken(observed, fold.scored), len(fold.scored))

        return cross_validate(holdout, class_counts, score)


def shown(cell: Any) -> str:
    """Spell a cell for an explanation."""
    return " ".join(str(cell).split()) if isinstance(cell, str) else str(cell).lower()
