"""A sample of the training records that does not depend on their order: those with the lowest digests."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textnb.data.records import Batch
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

    def take(self, rows: np.ndarray) -> Sample:
        return Sample(self.batch.take(rows), self.digests[rows], self.classes[rows])


def pooled_sample(samples: Sequence[Sample], budget: Budget | None, classes: int) -> tuple[Sample, np.ndarray]:
    """Return the sample of all these records, and for each class the highest digest that could still enter it."""
    digests, numbers = (np.concatenate([sample[column] for sample in samples]) for column in (1, 2))
    whole = Sample(Batch.join([sample.batch for sample in samples]), digests, numbers)
    order = np.lexsort((numbers, digests))
    order = order[run_offsets(digests[order] + numbers[order].astype(np.uint64))[:-1]]
    ceilings = np.full(classes, 2**64 - 1, dtype=np.uint64)
    if budget is None or (lowest := _affordable(whole.batch, order, budget, classes)) >= len(order):
        return whole.take(order), ceilings
    ranks = ranks_within(numbers[order])
    quota = _ROWS_SHARED_AMONG_CLASSES // classes
    first_over = order[ranks == quota]
    # The first row over the budget stays too: it marks the limit for any later pooling.
    ceilings[numbers[first_over]] = np.maximum(digests[first_over], digests[order[lowest]])
    return whole.take(order[(digests[order] <= digests[order[lowest]]) | (ranks < quota)]), ceilings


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
        if self._budget is not None and self._samples:  # Copies of what is there already need not wait in line.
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


def sample_positions(whole: Sample, part: Sample) -> np.ndarray:
    """Return where a sample's rows are in one that has them all."""
    cells = cells_of(whole.digests, whole.classes)
    order = cells.argsort()
    return order[cells[order].searchsorted(cells_of(part.digests, part.classes))]
