"""`auto` on tables and vectors: try each method on a sample, and keep the one whose held-out probabilities are best."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Fit
from textnb.classifiers.columns import naive, tan
from textnb.classifiers.columns.passes import hold_if_small
from textnb.classifiers.cross_validation import held_out_rows
from textnb.classifiers.gaussian import lda_qda
from textnb.classifiers.linear import logistic
from textnb.classifiers.neighbours import knn
from textnb.data.datasets import dataset_from_batch
from textnb.data.records import Dataset
from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import squared_errors
from textnb.engine.folds import in_proportion
from textnb.engine.job import Job
from textnb.engine.sampling import Budget
from textnb.engine.summary import Summary
from textnb.errors import InputError
from textnb.features.table.schema import Schema

_TRAINERS = {
    "mixed": naive.train,
    "tan": tan.train,
    "lda": lda_qda.train,
    "qda": lda_qda.train,
    "logistic": logistic.train,
    "kernel": knn.train,
    "knn": knn.train,
}
# The plainest first. A later one must be clearly better, as it is harder to explain, edit or run.
ON_TABLES = ("mixed", "lda", "tan", "qda", "logistic", "kernel", "knn")
ON_VECTORS = ("lda", "qda", "logistic", "knn")
_MANY_DIMENSIONS = 200
_MANY_NUMBERS = 50
_LEAST_MARGIN = 0.02
_NEGLIGIBLE = 1e-4
_TRIAL_ROWS = 5_000


def train(job: Job) -> Fit:
    if job.data.columns.features and (job.data.columns.text or job.settings.likelihoods):
        return naive.train(job)._replace(calibrate=True)
    if job.data.columns.features:
        hold_if_small(job)
    summary = job.summarize(None, Budget(rows=_TRIAL_ROWS), again=True)
    schema = Schema.infer(summary.sample.batch.features, summary.copies, summary.sample.classes)
    rows = in_proportion(summary.sample.observations, 4 * _TRIAL_ROWS)
    is_whole = len(rows) == summary.class_counts.sum()
    trial = job.data if is_whole else _trial_data(job, summary, rows, schema)
    margin = max(_LEAST_MARGIN, len(rows) ** -0.5)  # Among few rows, a small lead is luck.
    best, fit, losses = _contest(job, trial, _candidates(schema, len(summary.copies)), margin)
    ranking = ", ".join(f"{method} {losses[method]:.3f}" for method in sorted(losses, key=losses.__getitem__))
    note = f"auto chose --method {best}, the plainest of the best; held-out Brier scores (lower is better): {ranking}"
    job.settings = replace(job.settings, method=best)  # Under --time, this job is run again on the earlier records.
    return (fit if is_whole else _trained(best, job, job.data))._replace(calibrate=True, notes=[note])


def _trial_data(job: Job, summary: Summary, rows: np.ndarray, schema: Schema) -> Dataset:
    """Return these rows of the sample, with their numbers parsed once for all the trials."""
    sample = summary.sample.take(rows)
    labels = [summary.labels[number] for number in sample.classes.tolist()]
    features = sample.batch.features | schema.numbers(sample.batch.features)
    batch = replace(sample.batch, labels=labels, features=features, digests=sample.digests)
    return dataset_from_batch(batch, like=job.data)


def _candidates(schema: Schema, rows: int) -> Sequence[str]:
    if not schema.columns:
        return ON_VECTORS
    categories = sum(len(column.categories) for column in schema.columns)
    numbers = sum(column.numeric for column in schema.columns)
    unsuited = set()
    if numbers > _MANY_NUMBERS:  # A tree over their bins is slow to learn, and no match for a covariance.
        unsuited |= {"tan"}
    if categories > _MANY_DIMENSIONS:  # Among hundreds of indicators, covariances and distances are mostly noise.
        unsuited |= {"lda", "qda", "kernel", "knn"}
    if numbers > max(_MANY_DIMENSIONS, rows):  # The rows cannot fill a covariance, whose cost is the columns cubed.
        unsuited |= {"lda", "qda"}
    return [method for method in ON_TABLES if method not in unsuited]


def _contest(job: Job, data: Dataset, methods: Sequence[str], margin: float) -> tuple[str, Fit, dict[str, float]]:
    """Return the winner, its fit, and the loss of each method that was tried."""
    best, *others = methods
    best_fit = _trained(best, job, data)  # If the first method refuses the data, the fault is in the data.
    losses = {best: _brier(best_fit)}
    for method in others:
        if (to_beat := (1 - margin) * losses[best] - _NEGLIGIBLE) <= 0:
            break
        with suppress(InputError):  # The data is past a limit of this method's own, such as on its categories.
            fit = _trained(method, job, data)
            losses[method] = _brier(fit)
            if losses[method] < to_beat:
                best = method
                best_fit = fit
    return best, best_fit, losses


def _trained(method: str, job: Job, data: Dataset) -> Fit:
    return _TRAINERS[method](Job(data, replace(job.settings, method=method), job.workers, fewest_classes=1))


def _brier(fit: Fit) -> float:
    """Return the mean squared error of the calibrated probabilities."""
    counts = fit.summary.class_counts
    scores, digests, classes, groups = held_out_rows(fit.held_out, fit.sample or fit.summary.sample)
    held_out = HeldOut.of(scores, digests, classes, groups, counts)
    log_posteriors = Calibration.fit(held_out, counts).log_posteriors(held_out.scores, np.log(counts))
    return float(np.average(squared_errors(log_posteriors, held_out.classes), weights=held_out.weights(counts)))
