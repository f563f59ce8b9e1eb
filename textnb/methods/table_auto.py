"""`auto` on tables and vectors: try each method on a sample, and keep the one whose held-out probabilities are best."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.errors import InputError
from textnb.inputs import holding
from textnb.methods import mixed
from textnb.methods.job import Fit, Job
from textnb.methods.neighbours import squared_errors
from textnb.methods.repeats import as_met, in_proportion
from textnb.records import Batch, Dataset
from textnb.sampling import Budget
from textnb.text.columns import Schema

# The plainest first. A later one must be clearly better, as it is harder to explain, edit or run.
ON_TABLES = ("mixed", "lda", "tan", "qda", "logistic", "kernel", "knn")
ON_VECTORS = ("lda", "qda", "logistic", "knn")
ON_MANY_CATEGORIES = ("mixed", "tan", "logistic")  # Covariances of hundreds of indicators are slow, and mostly noise.
_MANY_CATEGORIES = 200
_LEAST_MARGIN = 0.02
_TRIAL_ROWS = 5_000


def train(job: Job) -> Fit:
    if job.data.columns.features and (job.data.columns.text or job.settings.likelihoods):
        return mixed.train(job)._replace(calibrate=True)
    summary = job.summarize(None, Budget(rows=_TRIAL_ROWS), again=True)
    sample = summary.sample.take(in_proportion(summary.copies, 4 * _TRIAL_ROWS))
    trial = holding(replace(sample.batch, labels=[summary.labels[c] for c in sample.classes.tolist()]), like=job.data)
    losses = {method: _brier(fit) for method, fit in _trials(job, trial, _candidates(sample.batch))}
    best, least = "", np.inf
    margin = max(_LEAST_MARGIN, len(sample.classes) ** -0.5)  # Among few rows, a small lead is luck.
    for method, loss in losses.items():
        if loss < (1 - margin) * least - 1e-4:
            best, least = method, loss
    fit = _trained(best, job, job.data)
    ranking = ", ".join(f"{method} {losses[method]:.3f}" for method in sorted(losses, key=losses.__getitem__))
    return fit._replace(
        calibrate=True,
        notes=[
            f"auto chose --method {best}, the plainest of the best; held-out Brier scores (lower is better): {ranking}"
        ],
    )


def _candidates(batch: Batch) -> Sequence[str]:
    if not batch.features:
        return ON_VECTORS
    categories = sum(len(column.categories) for column in Schema.infer(batch.features).columns)
    return ON_TABLES if categories <= _MANY_CATEGORIES else ON_MANY_CATEGORIES


def _trials(job: Job, data: Dataset, methods: Sequence[str]) -> Iterator[tuple[str, Fit]]:
    yield methods[0], _trained(methods[0], job, data)  # What this refuses is a fault in the data.
    for method in methods[1:]:
        try:
            yield method, _trained(method, job, data)
        except InputError:  # past a limit of that method's own, such as the categories that it can take
            continue


def _trained(method: str, job: Job, data: Dataset) -> Fit:
    return Job(data, replace(job.settings, method=method), job.workers, fewest_classes=1).train()


def _brier(fit: Fit) -> float:
    """Return the mean squared error of the calibrated probabilities."""
    counts = fit.summary.class_counts
    held_out = HeldOut.of(*as_met(fit.held_out, fit.sample or fit.summary.sample, fit.summary.ledger), counts)
    log_posteriors = Calibration.fit(held_out, counts).log_posteriors(held_out.scores, np.log(counts))
    return float(np.average(squared_errors(log_posteriors, held_out.classes), weights=held_out.weights(counts)))
