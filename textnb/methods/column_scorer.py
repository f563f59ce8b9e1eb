"""What the methods that count columns share: their sample, their pass over the data and their held-out scores."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from textnb.decide.scores import Scores
from textnb.errors import SettingError
from textnb.labels import ClassNumbers
from textnb.methodnames import METHODS
from textnb.methods.base import Editable
from textnb.methods.column_counts import ColumnCounts
from textnb.methods.job import Job
from textnb.methods.layout import Layout, Observed, taken
from textnb.methods.repeats import scored_by_folds
from textnb.records import Batch, HeldPart, Part
from textnb.sampling import Budget, Sample
from textnb.settings import flag
from textnb.summary import Counter, Plan, Summary
from textnb.text.columns import Schema

IMPOSSIBLE = -750.0  # Scores must be finite, and the probability that this stands for rounds to zero.
_HELD_BYTES, _HELD_CELLS = 12_000_000, 2_500_000


class ColumnScorer(Editable):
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

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        observed = self.layout.read(sample.batch)

        def score(rows: np.ndarray, leaving: np.ndarray) -> Scores:
            fold = taken(observed, rows)
            counts = self.layout.count(fold, sample.classes[rows], len(class_counts), leaving)
            return self.with_statistic(self.statistic.without(counts)).likelihoods(fold, len(rows))

        return scored_by_folds(score, sample, copies, class_counts)


def sampled(job: Job) -> Summary:
    if job.data.columns.features and not job.data.columns.text:
        for name in job.settings.given().keys() & (METHODS["multinomial"].settings - {"alpha"}):
            raise SettingError(f"{flag(name)} is for text, and these records have only columns")
        hold_if_small(job)
    return job.summarize(None, ColumnScorer.budget, again=True)


def hold_if_small(job: Job) -> None:
    """Parse a small table once. Two passes by workers would take longer than that."""
    if job.data.size is None or job.data.size >= _HELD_BYTES:
        return
    parts, cells = [], 0
    for part in job.data.parts():
        parts.append(HeldPart(batch := part.read(), part.size))
        cells += len(batch) * len(batch.features)
        if cells > _HELD_CELLS:  # It was compressed, and is not small after all.
            return
    job.data, job.workers = copy.copy(job.data), job.workers.alone()
    job.data.parts = parts.copy


def counted(job: Job, summary: Summary, layout: Layout) -> ColumnCounts:
    """Read the data again, now that it is known what to count."""
    return reduce(operator.add, job.workers.fold(partial(_count, layout, summary.keys, summary.plan), job.data))


def _count(layout: Layout, keys: list[Hashable], plan: Plan, parts: Iterable[tuple[int, Part]]) -> list[ColumnCounts]:
    counter, any_rows = layout(), False
    for batch, classes in labelled((part for _, part in parts), keys, plan):
        counter.add(batch, classes)
        any_rows = True
    return [counter.result(len(keys))] if any_rows else []


def labelled(parts: Iterable[Part], keys: list[Hashable], plan: Plan) -> Iterator[tuple[Batch, np.ndarray]]:
    """Yield the records that have labels, and their classes as an earlier pass numbered them."""
    numbers = ClassNumbers(plan.exact_labels, plan.label_source)
    numbers.classes = {key: number for number, key in enumerate(keys)}
    for batch in (part.read() for part in parts):
        classes = numbers.encode(batch.labels or [None] * len(batch))
        rows = np.flatnonzero(classes >= 0)
        if len(rows):
            yield batch if len(rows) == len(batch) else batch.take(rows), classes[rows]


def shown(cell: Any) -> str:
    return " ".join(str(cell).split()) if isinstance(cell, str) else str(cell).lower()
