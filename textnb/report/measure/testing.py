"""A trained model on labelled data. The data streams through the workers, and only the verdicts are kept."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textnb.data.digests import digests_of
from textnb.data.labels import Labels, check_label, listed
from textnb.data.records import Batch, Dataset, Part, remarks
from textnb.decide.metrics import share
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.features.table.cells import locating_bad_cells
from textnb.model import Model
from textnb.report import Results
from textnb.report.measure.examples import Mistakes
from textnb.report.measure.performance import decisions_for, performance
from textnb.report.measure.pictures import is_drawable, picture, sample_to_draw
from textnb.report.measure.plain import heading, kind_of
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import Judge, Verdicts
from textnb.report.render.findings import with_findings


class _Tested(NamedTuple):
    labels: Sequence[Any]
    verdicts: Verdicts
    digests: np.ndarray
    mistakes: Mistakes
    sample: Batch  # to draw
    remarks: dict[str, int]


def on_test_data(model: Model, data: Dataset, workers: Workers, policy: dict[str, Any]) -> Results:
    if not data.labelled:
        raise InputError(f"{data.name} has no labels; measuring a model needs one for each record")
    policy = with_costs_read(policy)
    judge = Judge(model, policy)
    settings = model.state.settings
    with locating_bad_cells(data):
        tested = _test_all(judge, data, workers)
    truth = Truth(tested.labels, settings.exact_labels, judge.multi, data.name, known=model.labels)
    unknown = _unknown_labels(truth, model, data)
    decisions = Labels(decisions_for(truth, policy), settings.exact_labels)
    verdicts = tested.verdicts.take(truth.kept).reindex_classes(judge.decisions, decisions, len(truth.labels))
    digests = tested.digests[truth.kept]
    right = verdicts.right(truth.values)
    seen = judge.has_learned(digests)
    independent = len(truth if kind_of(data) == "table" else set(digests.tolist()))
    return with_findings({
        **heading(data, [*remarks(tested.remarks), *truth.notes()], policy),
        "method": settings.method,
        "model": model.headline,
        **performance(truth, verdicts, policy, independent),
        "unknown_labels": unknown,
        "seen_in_training": seen.sum(),
        "unseen_accuracy": share(right[~seen].sum(), (~seen).sum()),
        "mistakes": tested.mistakes.explained(judge),
        "picture": picture(judge, tested.sample),
    })  # fmt: skip


def with_costs_read(policy: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(policy.get("costs"), str | os.PathLike):
        return policy
    from textnb.readers.costs import read_costs

    return {**policy, "costs": read_costs(policy["costs"])}


def _test_all(judge: Judge, data: Dataset, workers: Workers) -> _Tested:
    labels: list[Any] = []
    verdicts = []
    digests = []
    remarks = Counter[str]()
    sample = Batch(count=0)
    mistakes = Mistakes(Batch(count=0), np.zeros(0, dtype=np.intp), np.zeros(0))
    for part in filter(None, judge.predictor.workers(workers).map(partial(_test, judge), data)):
        mistakes = mistakes.plus(part.mistakes._replace(rows=part.mistakes.rows + len(labels)))
        sample = sample_to_draw(Batch.join([sample, part.sample])) if len(part.sample) else sample
        labels += part.labels
        verdicts.append(part.verdicts)
        digests.append(part.digests)
        remarks.update(part.remarks)
    if not labels:
        raise InputError(f"{data.name} has no records")
    return _Tested(labels, Verdicts.join(verdicts), np.concatenate(digests), mistakes, sample, remarks)


def _test(judge: Judge, part: Part) -> _Tested | None:
    if not len(batch := part.read()):
        return None
    batch.labels = list(batch.labels or [None] * len(batch))
    if not judge.multi and isinstance(batch.labels[0], tuple | list):
        check_label(batch.labels[0])
    verdicts = judge(batch)
    digests = digests_of(batch)
    sample = sample_to_draw(batch) if is_drawable(judge.model) else Batch(count=0)
    return _Tested(batch.labels, verdicts, digests, Mistakes.among(judge, batch, verdicts), sample, batch.remarks)


def _unknown_labels(truth: Truth, model: Model, data: Dataset) -> list[str]:
    present = [label for label, count in zip(truth.labels, truth.counts, strict=True) if count]
    unknown = [label for label in present if model.state.names.position(label) is None]
    if not present:
        raise InputError(f"{data.name} has no labelled records")
    if unknown == present:
        raise InputError(
            f"{data.name} has the labels {listed(present)}, and the model knows none of them: it has "
            f"{listed(model.labels)}\nName the right column with --label, or spell the labels as in training."
        )
    return unknown
