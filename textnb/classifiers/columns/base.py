"""What the methods that count columns share: their sample, their pass over the data and their held-out scores."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Editable
from textnb.classifiers.columns.layout import Layout, Observed, taken
from textnb.classifiers.cross_validation import cross_validate
from textnb.data.digests import DIGEST_RULE, digests_of, identified
from textnb.data.records import Batch, HeldPart
from textnb.decide.scores import Scores
from textnb.engine.folds import Fold, Holdout
from textnb.engine.job import Job
from textnb.engine.sampling import Budget, Sample
from textnb.engine.summary import Counter, Summary
from textnb.errors import SettingError
from textnb.features.table.schema import Schema
from textnb.settings import METHODS, flag
from textnb.stats.column_counts import ColumnCounts

IMPOSSIBLE = -750.0  # Scores must be finite, and the probability that this stands for rounds to zero.
_HELD_BYTES = 12_000_000
_HELD_CELLS = 2_500_000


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
        return self.layout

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


def sampled(job: Job) -> Summary:
    if job.data.columns.features and not job.data.columns.text:
        for name in job.settings.given().keys() & (METHODS["multinomial"] - {"alpha"}):
            raise SettingError(f"{flag(name)} is for text, and these records have only columns")
        hold_if_small(job)
    return job.summarize(None, ColumnClassifier.budget, again=True, held_out=False)


def counted(job: Job, layout: Layout) -> Summary:
    """Read the data a second time, now that the layout says what to count and which rows are the same."""
    job.data = identified(job.data, DIGEST_RULE, layout.schema)
    return job.summarize(layout, ColumnClassifier.budget)


def hold_if_small(job: Job) -> None:
    """Parse and digest a small table once. Two passes by workers would take longer than that."""
    if job.data.size is None or job.data.size >= _HELD_BYTES:
        return
    parts = []
    cells = 0
    for part in job.data.parts():
        batch = part.read()
        parts.append(HeldPart(replace(batch, digests=digests_of(batch)), part.size))
        cells += len(batch) * len(batch.features)
        if cells > _HELD_CELLS:  # It was compressed, and is not small after all.
            return
    job.data = copy.copy(job.data)
    job.workers = job.workers.alone()
    job.data.parts = parts.copy


def shown(cell: Any) -> str:
    return " ".join(str(cell).split()) if isinstance(cell, str) else str(cell).lower()
