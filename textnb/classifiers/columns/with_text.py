"""Text and columns together: given the class they are independent, so their log-likelihoods add."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Editable, Fit
from textnb.classifiers.naive_bayes import textbook, tuned
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores
from textnb.decide.stacking import fit_stack
from textnb.engine.job import Job
from textnb.engine.sampling import Sample
from textnb.engine.summary import Summary
from textnb.features.table.schema import Schema
from textnb.util.value import Value


class Pair(NamedTuple):
    """Two statistics, or two counters, or two makers of counters, used as one."""

    words: Any
    columns: Any

    def __add__(self, other: Any) -> Pair:
        return Pair(self.words + other.words, self.columns + other.columns)

    def __sub__(self, other: Pair) -> Pair:
        return Pair(self.words - other.words, self.columns - other.columns)

    def reindex_classes(self, positions: np.ndarray, classes: int) -> Pair:
        return Pair(*(statistic.reindex_classes(positions, classes) for statistic in self))

    def __call__(self) -> Pair:
        return Pair(self.words(), self.columns())

    def add(self, batch: Batch, classes: np.ndarray, copies: np.ndarray | None = None) -> None:
        for counter in self:
            counter.add(batch, classes, copies)

    def result(self, classes: int) -> Pair:
        return Pair(*(counter.result(classes) for counter in self))


class TextAndColumns(Value, Editable, frozen=True, tag="joint"):
    words: Editable
    columns: Editable
    weights: tuple[float, float] = (1.0, 1.0)

    calibrates = False

    @property
    def statistic(self) -> Pair:
        return Pair(self.words.statistic, self.columns.statistic)

    @property
    def exact_likelihoods(self) -> bool:
        return self.words.exact_likelihoods and self.weights == (1, 1)

    @property
    def table_schema(self) -> Schema | None:
        return self.columns.table_schema

    def with_statistic(self, statistic: Pair) -> Self:
        words = self.words.with_statistic(statistic.words)
        columns = self.columns.with_statistic(statistic.columns)
        return replace(self, words=words, columns=columns)

    def with_settings_of(self, models: Sequence[Self], records: Sequence[float]) -> Self:
        weights = np.average([model.weights for model in models], axis=0, weights=records)
        words = self.words.with_settings_of([model.words for model in models], records)
        columns = self.columns.with_settings_of([model.columns for model in models], records)
        return replace(self, words=words, columns=columns, weights=tuple(weights.tolist()))

    def carried_over(self, rows: HeldOut, earlier: Self, positions: np.ndarray) -> HeldOut:
        return self.words.carried_over(rows, earlier.words, positions)

    def familiarity_after(self, signals: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return self.words.familiarity_after(signals, gains)

    def counter(self) -> Any:
        return Pair(self.words.counter(), self.columns.counter())

    def recipe(self) -> Any:
        return self.words.recipe(), self.columns.recipe()

    def score(self, batch: Batch) -> Scores:
        return self.added(self.words.score(batch), self.columns.score(batch))

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        return self.added(*(part.held_out(sample, copies, class_counts) for part in (self.words, self.columns)))

    def added(self, words: Scores, columns: Scores) -> Scores:
        return Scores(_members(words, columns) @ self.weights, words.evidence | columns.evidence, words.familiarity)

    def explain(self, batch: Batch) -> Contributions:
        parts = zip((self.words, self.columns), self.weights, strict=True)
        return Contributions.join([part.explain(batch).times(weight) for part, weight in parts])

    def headline(self) -> str:
        return f"{self.words.headline()}; plus {self.columns.headline()}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        weights = {"weights": dict(zip(Pair._fields, self.weights, strict=True))}
        return weights | self.words.describe(labels, top) | self.columns.describe(labels, top)


def _members(words: Scores, columns: Scores) -> np.ndarray:
    return np.stack([words.values * words.evidence[:, None], columns.values], axis=2)


def with_words(job: Job, columns: Editable) -> Fit:
    """Add the textbook multinomial model; or for `auto` the tuned one, with both parts weighed on held-out scores."""
    is_auto = job.settings.method == "auto"
    of_text = (
        job if is_auto else Job(job.data, replace(job.settings, method="multinomial"), job.workers, job.fewest_classes)
    )
    words = (tuned if is_auto else textbook).train(of_text)
    summary = words.summary
    classifier = TextAndColumns(words.classifier, columns)
    scores = words.held_out, columns.held_out(summary.sample, summary.copies, summary.class_counts)
    if is_auto:
        classifier = replace(classifier, weights=_weights(_members(*scores), summary))
    return Fit(classifier, summary, classifier.added(*scores), calibrate=is_auto, notes=words.notes)


def _weights(members: np.ndarray, summary: Summary) -> tuple[float, float]:
    """Fit the weights of the words' and the columns' held-out scores, given as (rows, classes, 2)."""
    classes = summary.sample.classes
    counts = summary.class_counts
    members = (members - members.max(axis=1, keepdims=True)).clip(-100)  # One extreme row must not set the weights.
    shares = counts[classes] / np.bincount(classes)[classes]
    weights, _ = fit_stack(members, classes, shares, np.log(counts), np.ones(2), np.full(2, 0.5))
    return tuple(weights.clip(0.01).tolist())
