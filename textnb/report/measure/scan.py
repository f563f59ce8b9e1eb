"""One pass over data that may not fit in memory: what an observer makes of it, and a random sample of its records."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from textnb.data.records import Batch, Dataset, Part
from textnb.engine.sampling import Budget, Sample, Sampler, pooled_sample
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.features.table.cells import locating_bad_cells
from textnb.report.measure.places import addressed, addresses
from textnb.util.scramble import scrambled

_SCORES_AT_ONCE = 1_000_000  # records times classes


@dataclass(frozen=True)
class Scan:
    total: Any  # the sum of what the observer returned; None if there were no records
    sample: Sample
    budget: Budget | None  # of the sample; None for no sample
    part_sizes: dict[int, int]  # records, by the part's number
    remarks: Counter[str]

    def __add__(self, other: Scan) -> Scan:
        total = _sum(scan.total for scan in (self, other) if scan.total is not None)
        sample, _ = pooled_sample([self.sample, other.sample], self.budget, 1)
        return Scan(total, sample, self.budget, self.part_sizes | other.part_sizes, self.remarks + other.remarks)


def scan(data: Dataset, workers: Workers, observe: Callable[[Batch], Any], classes: int, budget: Budget | None) -> Scan:
    """Call `observe` on pieces of the data, each small enough to score for so many classes. Its results must add."""
    with locating_bad_cells(data):
        found = workers.map_reduce(partial(_scan_parts, observe, classes, budget), data)
    if found.total is None:
        raise InputError(f"{data.name} has no records")
    return found


def pieces(batch: Batch, classes: int) -> Iterable[Batch]:
    return batch.pieces(_SCORES_AT_ONCE // classes)


def random_keys(batch: Batch) -> np.ndarray:
    """Return a pseudo-random number for each record. Unlike digests, these differ between copies."""
    return scrambled(addresses(batch).astype(np.uint64) + np.uint64(1))


def random_sample(batch: Batch, budget: Budget) -> Batch:
    sampler = Sampler(budget)
    _offer(sampler, batch)
    return sampler.result().batch


def _offer(sampler: Sampler, batch: Batch) -> None:
    sampler.add(batch, random_keys(batch), np.zeros(len(batch), dtype=np.intp))


def _scan_parts(
    observe: Callable[[Batch], Any], classes: int, budget: Budget | None, parts: Iterable[tuple[int, Part]]
) -> Scan:
    sampler = Sampler(budget)
    sizes = {}
    remarks = Counter[str]()

    def observations() -> Iterator[Any]:
        for number, part in parts:
            batch = addressed(part.read(), number)
            sizes[number] = len(batch)
            remarks.update(batch.remarks)
            if len(batch):
                yield from map(observe, pieces(batch, classes))
            if len(batch) and budget:
                _offer(sampler, batch)

    total = _sum(observations())
    return Scan(total, sampler.result(), budget, sizes, remarks)


def _sum(items: Iterable[Any]) -> Any:
    """Add in pairs, then pairs of pairs: a running total that grows with the data would be copied for every item."""
    sums: list[Any] = []
    for count, item in enumerate(items, 1):
        while count % 2 == 0:
            item = sums.pop() + item
            count //= 2
        sums.append(item)
    return reduce(operator.add, sums) if sums else None
