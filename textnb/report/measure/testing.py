"""One or two trained models on labelled data. The data streams through the workers, and only the verdicts are kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from textnb.data.digests import digests_of
from textnb.data.labels import listed
from textnb.data.records import Batch, Dataset, remarks
from textnb.decide.metrics import share
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.report import Results
from textnb.report.measure import pictures
from textnb.report.measure.comparison import Changes, comparison
from textnb.report.measure.judge import Judge
from textnb.report.measure.measured import Measured, about_model
from textnb.report.measure.mistakes import explained, worst_mistakes
from textnb.report.measure.multilabel import truth_of
from textnb.report.measure.performance import among_all_classes, performance
from textnb.report.measure.places import addresses
from textnb.report.measure.plain import kind_of
from textnb.report.measure.scan import random_keys, scan
from textnb.report.measure.shortlist import Shortlist
from textnb.report.measure.slices import slices
from textnb.report.measure.suspects import suspects
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import ModelVerdicts


class NoKnownLabelsError(InputError):
    """The data has no label that the model knows."""

    found: Sequence[str] = ()  # the labels that it has


@dataclass(frozen=True)
class Tested:
    """What is kept of some records. The last model is the one that the report is about."""

    index: Batch  # their labels, digests and addresses, with no text
    seen: np.ndarray  # whether the model has learned each
    verdicts: list[ModelVerdicts]  # by model
    mistakes: Shortlist
    doubted: Shortlist
    changes: Changes

    def __add__(self, other: Tested) -> Tested:
        return Tested(
            Batch.join([self.index, other.index]),
            np.append(self.seen, other.seen),
            [type(own).join([own, more]) for own, more in zip(self.verdicts, other.verdicts, strict=True)],
            self.mistakes + other.mistakes,
            self.doubted + other.doubted,
            self.changes + other.changes,
        )


def on_test_data(
    judges: Sequence[Judge], data: Dataset, workers: Workers, policy: Mapping[str, Any], review_size: int = 0
) -> Measured:
    """Measure the last model, and compare it with any before. Keep up to `review_size` suspects whole."""
    judge = judges[-1]
    budget = pictures.BUDGET if pictures.is_drawable(judge.model) else None
    found = scan(data, workers, partial(_test, judges, review_size), len(judge.decisions), budget)
    tested: Tested = found.total
    order = addresses(tested.index).argsort(kind="stable")
    known = [label for each in judges for label in each.state.labels]
    truth = truth_of(tested.index.take(order).labels or (), judge.state.settings, data.name, known)
    unknown = _unknown_labels(truth, judge, data)
    rows = order[truth.kept]
    index = tested.index.take(rows)
    rivals = {
        each.name: among_all_classes(verdicts.take(rows), each, truth, policy)
        for each, verdicts in zip(judges, tested.verdicts, strict=True)
    }
    verdicts = rivals[judge.name]
    groups = _groups(index, data)
    results = {
        **about_model(judge),
        **performance(truth, verdicts, policy, groups.max() + 1),
        "unknown_labels": unknown,
        **_seen(tested.seen[rows], verdicts.right(truth.values)),
        "mistakes": explained(judge, tested.mistakes),
        "picture": pictures.picture(judge, found.sample.batch),
        **slices(index, truth, verdicts, policy, groups),
        **({"comparison": comparison(truth, rivals, policy, groups)} if len(judges) > 1 else {}),
        **tested.changes.results(list(rivals), labelled=True),
    }
    doubted = tested.doubted.batch
    flagged = suspects(doubted, truth, verdicts, addresses(index).searchsorted(addresses(doubted)))
    if review_size:
        results["suspect_labels"] = flagged.examples
    return Measured(results, [*remarks(found.remarks), *truth.notes()], found.part_sizes, flagged)


def _test(judges: Sequence[Judge], review_size: int, batch: Batch) -> Tested:
    judge = judges[-1]
    labels = batch.labels = list(batch.labels or [None] * len(batch))
    predictions, verdicts = zip(*(each(batch) for each in judges), strict=True)
    suspicion = judge.suspicion(verdicts[-1], labels) if review_size else np.full(len(batch), -np.inf)
    return Tested(
        Batch(count=len(batch), labels=labels, digests=digests_of(batch), groups=batch.groups, kept=batch.kept),
        judge.has_learned(batch),
        list(verdicts),
        worst_mistakes(judge, batch, verdicts[-1]),
        Shortlist.of(batch, suspicion, review_size),
        Changes.between(predictions, batch, judge.state.settings.exact_labels),
    )


def _seen(seen: np.ndarray, right: np.ndarray) -> Results:
    return {"seen_in_training": seen.sum(), "unseen_accuracy": share(right[~seen].sum(), (~seen).sum())}


def _groups(index: Batch, data: Dataset) -> np.ndarray:
    """Number the independent observations. Equal texts are one, as is a group of the user's; equal rows are not."""
    own = random_keys(index) if kind_of(data) == "table" else digests_of(index)
    keys = own if index.groups is None else np.where(index.groups != 0, index.groups, own)
    return np.unique(keys, return_inverse=True)[1]


def _unknown_labels(truth: Truth, judge: Judge, data: Dataset) -> list[str]:
    present = [label for label, count in zip(truth.labels, truth.counts, strict=True) if count]
    unknown = [label for label in present if judge.state.names.position(label) is None]
    if not present:
        raise NoKnownLabelsError(f"{data.name} has no labelled records")
    if unknown == present:
        error = NoKnownLabelsError(
            f"{data.name} has the labels {listed(present)}, and the model knows none of them: it has "
            f"{listed(judge.state.labels)}\nName the right column with --label, or spell the labels as in training."
        )
        error.found = present
        raise error
    return unknown
