"""A sample of the training records that does not depend on their order: those with the lowest digests."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from textnb.data.records import Batch
from textnb.engine.related.sample_groups import Grouping
from textnb.stats.tally import cells_of
from textnb.util.arrays import locate, ranks_within, run_offsets

MOST_SCORES = 500_000  # rows times classes
MOST_ROWS = 20_000


_ROWS_SHARED_AMONG_CLASSES = 600  # taken on top, so that a rare class is in the sample too
_FEWEST_LONG_TEXTS = 500


class Budget(NamedTuple):
    """How large a sample may be."""

    rows: int
    characters: int = 2**62


class Sample(NamedTuple):
    """Distinct (record, class) pairs, by ascending digest."""

    batch: Batch
    digests: np.ndarray
    classes: np.ndarray
    found: Grouping | None = None  # None until related records have been looked for

    @property
    def grouping(self) -> Grouping:
        ones = np.ones(len(self.digests), dtype=np.int64)
        return self.found or Grouping(self.digests, ones, ones - 1)

    @property
    def groups(self) -> np.ndarray:
        return self.grouping.groups

    @property
    def observations(self) -> np.ndarray:
        return self.grouping.observations

    def take(self, rows: np.ndarray) -> Sample:
        found = self.found.take(rows) if self.found else None
        return Sample(self.batch.take(rows), self.digests[rows], self.classes[rows], found)

    def sketches_of(self, digests: np.ndarray) -> np.ndarray | None:
        sketches = self.grouping.sketches
        return None if sketches is None else sketches[self.digests.searchsorted(digests)]

    def of_class(self, number: int) -> Sample:
        """Return the rows of one class, with their relatives in that class alone."""
        sample = self.take((self.classes == number).nonzero()[0])
        if not (sample.found and (relatives := sample.found.relatives)):
            return sample
        relatives = relatives.take((relatives.classes == number).nonzero()[0])
        return sample._replace(found=sample.found._replace(relatives=relatives))

    def within(self, budget: Budget, classes: int) -> Sample:
        """Return the sample that a smaller budget would have given."""
        return pooled_sample([self], budget, classes)[0]

    def reindex_classes(self, positions: np.ndarray) -> Sample:
        """Return the same with class i at `positions[i]`."""
        found = self.found
        if found and found.relatives:
            found = found._replace(relatives=found.relatives._replace(classes=positions[found.relatives.classes]))
        return self._replace(classes=positions[self.classes], found=found)


def pooled_sample(samples: Sequence[Sample], budget: Budget | None, classes: int) -> tuple[Sample, np.ndarray]:
    """Return the sample of all these records, and for each class the highest digest that could still enter it."""
    whole = samples[0] if len(samples) == 1 else _joined(samples)
    digests = whole.digests
    numbers = whole.classes
    # Of a record's copies, that of the lowest group and the earliest time is kept, whichever came first.
    ties = [column for column in (whole.batch.times, whole.batch.groups) if column is not None]
    order = np.lexsort((*ties, numbers, digests))
    order = order[run_offsets(cells_of(digests[order], numbers[order]))[:-1]]
    ceilings = np.full(classes, 2**64 - 1, dtype=np.uint64)
    if budget is None or (lowest := _affordable(whole.batch, order, budget, classes)) >= len(order):
        return whole.take(order), ceilings
    ranks = ranks_within(numbers[order])
    quota = _ROWS_SHARED_AMONG_CLASSES // classes
    first_over = order[ranks == quota]
    # The first row over the budget stays too: it marks the limit for any later pooling.
    ceilings[numbers[first_over]] = np.maximum(digests[first_over], digests[order[lowest]])
    return whole.take(order[(digests[order] <= digests[order[lowest]]) | (ranks < quota)]), ceilings


def _joined(samples: Sequence[Sample]) -> Sample:
    batches, digests, classes, _ = zip(*samples, strict=True)
    return Sample(Batch.join(batches), np.concatenate(digests), np.concatenate(classes))


def _affordable(batch: Batch, order: np.ndarray, budget: Budget, classes: int) -> int:
    rows = min(budget.rows, MOST_SCORES // max(classes, 1))
    if batch.texts is None:
        return rows
    lengths = np.fromiter(map(len, batch.texts), dtype=np.int64, count=len(batch))[order]
    spent = np.cumsum(lengths.clip(max=budget.characters // _FEWEST_LONG_TEXTS))
    return min(rows, int(spent.searchsorted(budget.characters)))


class Sampler:
    """Keeps the sample of the records that stream past. With no budget that is all of them."""

    def __init__(self, budget: Budget | None) -> None:
        self._budget = budget
        self._samples: list[Sample] = []
        self._ceilings = np.zeros(0, dtype=np.uint64)
        self._room = 0

    def add(self, batch: Batch, digests: np.ndarray, classes: np.ndarray) -> None:
        if (new := int(classes.max()) + 1 - len(self._ceilings)) > 0:
            self._ceilings = np.append(self._ceilings, np.full(new, 2**64 - 1, dtype=np.uint64))
        candidates = Sample(batch, digests, classes)
        rows = (digests <= self._ceilings[classes]).nonzero()[0]
        copies_differ = batch.groups is not None or batch.times is not None
        if self._budget is not None and self._samples and not copies_differ:  # Skip copies of what is kept.
            kept = self._samples[0]
            places, known = locate(kept.digests, digests[rows])
            known[known] = kept.classes[places[known]] == classes[rows[known]]
            rows = rows[~known]
        self._samples.append(candidates if len(rows) == len(batch) else candidates.take(rows))
        self._room -= len(rows)
        if self._budget is not None and self._room < 0:
            self._room = len(self.result().digests)

    def result(self) -> Sample:
        empty = Sample(Batch(count=0, texts=[]), np.zeros(0, dtype=np.uint64), np.zeros(0, dtype=np.intp))
        sample, self._ceilings = pooled_sample(self._samples or [empty], self._budget, len(self._ceilings))
        self._samples = [sample]
        return sample


def is_among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Do `np.isin`, which would wait for `numpy.ma` to load."""
    return locate(np.sort(others), keys)[1]


class Labelled(Protocol):
    @property
    def digests(self) -> np.ndarray: ...
    @property
    def classes(self) -> np.ndarray: ...


def sample_positions(whole: Sample, part: Labelled) -> np.ndarray:
    """Return where some records are in a sample that has them all."""
    cells = cells_of(whole.digests, whole.classes)
    order = cells.argsort()
    return order[cells[order].searchsorted(cells_of(part.digests, part.classes))]
