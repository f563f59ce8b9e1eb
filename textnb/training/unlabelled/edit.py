"""What `learn` and `forget` do differently in a model that was trained on guesses."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Editable
from textnb.data.digests import digests_of
from textnb.data.records import Batch, Dataset
from textnb.decide.calibration import Calibration
from textnb.engine.summary import Counter
from textnb.stats.tally import Tally
from textnb.storage.state import State
from textnb.training.totals import editable

Counted = tuple[Batch, np.ndarray, np.ndarray | None]  # records, their classes and their copies


def recounted(
    classifier: Editable, classes: int, add: Counted | None = None, remove: Counted | None = None
) -> Editable:
    """Return the classifier with some records added to its statistic and some taken out."""
    statistic = classifier.statistic
    if add and len(add[0]):
        statistic = statistic + _statistic(classifier, add, classes)
    if remove and len(remove[0]):
        statistic = statistic - _statistic(classifier, remove, classes)
    return classifier if statistic is classifier.statistic else classifier.with_statistic(statistic)


def _statistic(classifier: Editable, counted: Counted, classes: int) -> Any:
    counter = classifier.counter()()
    counter.add(*counted)
    return counter.result(classes)


def without_guesses(state: State, data: Dataset, forget: bool) -> tuple[State, Dataset, int]:
    """Take out the guesses for the texts that are being given a real label, or forgotten.

    Return the state, the records that are still to be learned or forgotten, and how many guesses went.
    """
    if state.guesses is None:
        return state, data, 0
    data = data.repeatable()
    ledger = state.guesses.ledger
    replaced = [_guessed(ledger, batch if forget else _labelled(state, batch)) for batch in data.batches()]
    if not sum(map(len, replaced)):
        return state, data, 0
    batch = Batch.join(replaced)
    digests, firsts = np.unique(digests_of(batch), return_index=True)
    places, asked = ledger.find(digests)
    found = ledger.take(places)
    classes = len(state.classes)
    guessed = batch.take(firsts[asked]), found.classes.astype(np.intp), None
    changed = replace(
        state,
        classifier=recounted(editable(state), classes, remove=guessed),
        class_counts=state.class_counts - found.class_totals(classes),
        guesses=replace(state.guesses, ledger=ledger - found),
    )
    return changed, data.changed(partial(_not_guessed, ledger)) if forget else data, len(places)


def _labelled(state: State, batch: Batch) -> Batch:
    return batch.take([row for row, label in enumerate(batch.labels or ()) if state.classes_of(label) is not None])


def _guessed(ledger: Tally, batch: Batch) -> Batch:
    return batch.take(np.flatnonzero(ledger.has(digests_of(batch))))


def _not_guessed(ledger: Tally, batch: Batch) -> Batch:
    return batch.take(np.flatnonzero(~ledger.has(digests_of(batch))))


def with_familiarity_of(old: State, new: State) -> State:
    """Keep the scale that was fitted on the pool, as the labelled records are too few for one."""
    scale = old.familiarity_scale
    if scale is None:
        return new
    # Its last signal is the arcsinh of the log odds, and the new calibration has multiplied those by this ratio.
    ratio = _sharpness(new.calibration) / _sharpness(old.calibration)
    mean = np.arcsinh(ratio * np.sinh(scale.means[-1]))
    deviation = scale.deviations[-1] * ratio * np.cosh(scale.means[-1]) / np.cosh(mean)
    means = np.append(scale.means[:-1], mean)
    deviations = np.append(scale.deviations[:-1], deviation)
    return replace(new, familiarity_scale=replace(scale, means=means, deviations=deviations))


def _sharpness(calibration: Calibration) -> float:
    return calibration.steady + calibration.tapering + calibration.bounded


def weighted_counter(state: State) -> Callable[[], Counter]:
    """Return a maker of counters for labelled records, which count for more than guessed ones."""
    make = editable(state).counter()
    return partial(_weighted, make, state.guesses.weight) if state.guesses else make


def _weighted(make: Callable[[], Counter], weight: int) -> Counter:
    return _Weighted(make(), weight)


class _Weighted(NamedTuple):
    counter: Counter
    weight: int

    def add(self, batch: Batch, classes: np.ndarray, copies: np.ndarray | None = None) -> None:
        self.counter.add(batch, classes, self.weight * (np.ones(len(batch), np.int64) if copies is None else copies))

    def result(self, classes: int) -> Any:
        return self.counter.result(classes)
