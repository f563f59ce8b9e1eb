"""One pass over labelled records: their classes, a ledger, a method's statistic and a sample. Summaries add."""

from __future__ import annotations

from collections import Counter as Counts
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec.structs import replace

from textnb.data.digests import digests_of
from textnb.data.labels import ClassNumbers, check_class_count, commonest_spellings, sort_key
from textnb.data.records import Batch, Label, Part
from textnb.engine.sampling import Budget, Sample, Sampler, pooled_sample
from textnb.stats.tally import Tally, cells_of
from textnb.util.utf8 import Encoded

_ROWS_NAMED = 5
_LEDGER_ROWS_WAITING = 200_000


class Counter(Protocol):
    """Builds a method's statistic from the records that stream past."""

    def add(self, batch: Batch, classes: np.ndarray, copies: np.ndarray | None = None) -> None:
        """Count each record, or that many copies of it."""

    def result(self, classes: int) -> Any:
        """Return the `Statistic` among this many classes. It is called once, after at least one `add`."""


class PassPlan(NamedTuple):
    """What to gather. It travels to worker processes."""

    counter: Callable[[], Counter] | None
    budget: Budget | None  # None samples every record
    exact_labels: bool
    label_source: str  # for messages


class Reading(NamedTuple):
    """What was noticed on the way, for the user."""

    spellings: Counts[Label]
    remarks: Counts[str]
    part_sizes: dict[int, int]
    unlabelled: int
    first_unlabelled: list[tuple[int, int]]  # (part, row)

    def plus(self, other: Reading) -> Reading:
        return Reading(
            self.spellings + other.spellings,
            self.remarks + other.remarks,
            self.part_sizes | other.part_sizes,
            self.unlabelled + other.unlabelled,
            sorted(self.first_unlabelled + other.first_unlabelled)[:_ROWS_NAMED],
        )


class Summary:
    def __init__(
        self, plan: PassPlan, keys: list[Hashable], ledger: Tally, statistic: Any, sample: Sample, reading: Reading
    ) -> None:
        check_class_count(len(keys), plan.label_source)
        self.plan = plan
        self.keys = keys
        self.reading = reading
        self.ledger = ledger  # copies of each record, by digest and class
        self.statistic = statistic  # None without a counter, or without records
        self.sample = sample
        self.notes: list[str] = []  # for the user, on related records

    @cached_property
    def class_counts(self) -> np.ndarray:
        return self.ledger.class_totals(len(self.keys))

    @property
    def copies(self) -> np.ndarray:
        """How often each record of the sample occurs under its class."""
        return self.ledger.at(cells_of(self.sample.digests, self.sample.classes))

    @cached_property
    def labels(self) -> list[Label]:
        """The commonest spelling of each class."""
        names = commonest_spellings(self.reading.spellings, self.plan.exact_labels)
        return [names[key] for key in self.keys]

    def __add__(self, other: Summary) -> Summary:
        keys = list(dict.fromkeys(self.keys + other.keys))
        left = self.among(keys)
        right = other.among(keys)
        reading = self.reading.plus(other.reading)
        if not self.keys or not other.keys:
            whole = left if self.keys else right
            return Summary(self.plan, keys, whole.ledger, whole.statistic, whole.sample, reading)
        statistic = None if left.statistic is None else left.statistic + right.statistic
        sample, _ = pooled_sample([left.sample, right.sample], self.plan.budget, len(keys))
        return Summary(self.plan, keys, left.ledger + right.ledger, statistic, sample, reading)

    def among(self, keys: Sequence[Hashable]) -> Summary:
        """Return the same with the classes numbered as in `keys`, which has them all."""
        numbers = {key: number for number, key in enumerate(keys)}
        positions = np.array([numbers[key] for key in self.keys], dtype=np.intp)
        statistic = None if self.statistic is None else self.statistic.reindex_classes(positions, len(keys))
        sample = self.sample.reindex_classes(positions)
        return Summary(
            self.plan, list(keys), self.ledger.reindex_classes(positions, len(keys)), statistic, sample, self.reading
        )

    def in_order(self) -> Summary:
        """Return the same with the classes in the order of their labels, however the records came."""
        pairs = sorted(zip(self.labels, self.keys, strict=True), key=lambda pair: sort_key(pair[0]))
        result = self.among([key for _, key in pairs])
        result.sample, _ = pooled_sample([result.sample], self.plan.budget, len(pairs))
        return result


def summarize(plan: PassPlan, parts: Iterable[tuple[int, Part]]) -> Summary:
    """Read numbered parts, in any order."""
    classes = ClassNumbers(plan.exact_labels, plan.label_source)
    sampler = Sampler(plan.budget)
    counter = plan.counter() if plan.counter else None
    ledger = _Ledger()
    reading = Reading(Counts(), Counts(), {}, 0, [])
    for number, part in parts:
        batch = part.read()
        numbers = classes.encode(batch.labels or [None] * len(batch))
        missing = (numbers < 0).nonzero()[0]
        named = [(number, row) for row in missing[:_ROWS_NAMED].tolist()]
        reading = reading.plus(Reading(Counts(), Counts(batch.remarks), {number: len(batch)}, len(missing), named))
        if len(missing):
            batch = batch.take((numbers >= 0).nonzero()[0])
            numbers = numbers[numbers >= 0]
        if len(batch):
            encoded = replace(batch, texts=batch.texts and Encoded.of(batch.texts))  # once, for both its uses
            digests = digests_of(encoded)
            ledger.add(digests, numbers)
            sampler.add(batch, digests, numbers)
            if counter:
                counter.add(encoded, numbers)
    statistic = counter.result(len(classes.classes)) if counter and classes.classes else None
    reading = reading._replace(spellings=classes.spellings())
    return Summary(plan, list(classes.classes), ledger.result(), statistic, sampler.result(), reading)


def labelled(parts: Iterable[Part], keys: list[Hashable], plan: PassPlan) -> Iterator[tuple[Batch, np.ndarray]]:
    """Yield the records that have labels, and their classes as an earlier pass numbered them."""
    numbers = ClassNumbers(plan.exact_labels, plan.label_source)
    numbers.classes = {key: number for number, key in enumerate(keys)}
    for batch in (part.read() for part in parts):
        classes = numbers.encode(batch.labels or [None] * len(batch))
        rows = np.flatnonzero(classes >= 0)
        if len(rows):
            yield batch if len(rows) == len(batch) else batch.take(rows), classes[rows]


class _Ledger:
    def __init__(self) -> None:
        self._waiting: list[tuple[np.ndarray, np.ndarray]] = []
        self._tally = Tally.of(np.zeros(0, dtype=np.uint64), np.zeros(0, dtype=np.intp))
        self._room = _LEDGER_ROWS_WAITING

    def add(self, digests: np.ndarray, classes: np.ndarray) -> None:
        self._waiting.append((digests, classes))
        self._room -= len(digests)
        if self._room < 0:  # Merging ever less often keeps the whole pass linear.
            self._room = _LEDGER_ROWS_WAITING + len(self.result().cells)

    def result(self) -> Tally:
        if self._waiting:
            self._tally += Tally.of(*map(np.concatenate, zip(*self._waiting, strict=True)))
            self._waiting = []
        return self._tally
