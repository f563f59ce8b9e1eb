"""Estimate the share of each class among unlabelled records.

Counting predictions overstates rare classes, as the mistakes on common ones fall into them. The shares here are
those under which the records' calibrated scores are likeliest, found by EM (Saerens, Latinne and Decaestecker 2002).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.decide.metrics import Z
from textnb.decide.scores import Scores, softmax
from textnb.engine.sampling import MOST_SCORES

_MOST_ROUNDS = 300
_CLOSE_ENOUGH = 1e-5  # the largest change in a share from one round to the next
_CLOSE_FOR_TRIALS = 1e-4
_REPLICATES = 60
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_RECORDS_TO_TRUST = 10  # besides one for each class


class Shares(NamedTuple):
    """Of each class, with a 95% interval."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def by_label(self, labels: Sequence[Any]) -> dict[Any, dict[str, float]]:
        rows = np.column_stack(self).tolist()
        return {label: dict(zip(self._fields, row, strict=True)) for label, row in zip(labels, rows, strict=True)}


class ShareEstimator(NamedTuple):
    calibration: Calibration
    held_out: HeldOut
    class_counts: np.ndarray

    def estimate(self, scores: Scores) -> np.ndarray:
        """Return the share of each class among these records."""
        likelihoods = self._likelihoods(scores)
        return self._likeliest(likelihoods, np.ones((len(likelihoods), 1)), self._trained, _CLOSE_ENOUGH)[:, 0]

    def priors(self, scores: Scores) -> np.ndarray:
        """Return the shares to decide by. A few records say little of the mix, so they keep near the training mix."""
        doubt = _RECORDS_TO_TRUST + len(self.class_counts)
        records = len(scores.evidence)
        return (records * self.estimate(scores) + doubt * self._trained) / (records + doubt)

    def with_intervals(self, scores: Scores, records: int | None = None) -> Shares:
        """The scores may be those of a sample of more `records`."""
        sampled = max(len(scores.evidence), 1)
        estimate = self.estimate(scores)
        unsampled = 1 / sampled - 1 / max(records or 0, sampled)
        variance = (
            self._squared_errors(estimate, sampled, self._copies(scores, estimate))
            + estimate * (1 - estimate) * unsampled
        )
        margin = Z * np.sqrt(variance) + 1 / sampled
        return Shares(estimate, (estimate - margin).clip(0), (estimate + margin).clip(max=1))

    @property
    def _trained(self) -> np.ndarray:
        return self.class_counts / self.class_counts.sum()

    def _likelihoods(self, scores: Scores) -> np.ndarray:
        """Return P(record | class) up to a factor for each record, (records, classes)."""
        return softmax(self.calibration.log_posteriors(scores, np.zeros(len(self.class_counts)))) + 1e-30

    def _likeliest(
        self, likelihoods: np.ndarray, weights: np.ndarray, start: np.ndarray, tolerance: float
    ) -> np.ndarray:
        """Return the shares, (classes, batches), for batches that weigh the records so, (records, batches).

        One more record, spread as in training, keeps every class possible.
        """
        trained = self._trained[:, None]
        totals = weights.sum(axis=0) + 1
        shares = np.repeat(start[:, None], weights.shape[1], axis=1)
        for _ in range(_MOST_ROUNDS):
            expected = shares * (likelihoods.T @ (weights / (likelihoods @ shares)))
            previous = shares
            shares = (expected + trained) / totals
            if np.abs(shares - previous).max() < tolerance:
                break
        return shares

    def _copies(self, scores: Scores, shares: np.ndarray) -> np.ndarray:
        """Return how many copies a typical record of each class has in the batch. Copies err together."""
        signatures = scores.values @ np.sqrt(np.arange(2, len(shares) + 2))
        _, numbers, copies = np.unique(signatures, return_inverse=True, return_counts=True)
        joint = self._likelihoods(scores) * shares
        posteriors = joint / joint.sum(axis=1, keepdims=True)
        return (np.where(scores.evidence, copies[numbers], 1) @ posteriors + 1) / (posteriors.sum(axis=0) + 1)

    def _squared_errors(self, shares: np.ndarray, records: int, copies: np.ndarray) -> np.ndarray:
        """Try the estimate on batches with these shares, drawn from the held-out records, whose classes are known.

        The batches are smaller than the real one, as the calibration rests on a limited number of records too.
        """
        rows = self.held_out
        available = np.bincount(rows.classes, minlength=len(shares))
        counting_error = (shares + 1 / records) * (1 - shares) / records
        if not len(rows):
            return counting_error
        drawn = 1 / (copies / (shares * records) + 1 / available.clip(1))
        random = np.random.default_rng(0)
        draws = random.gamma((drawn / available.clip(1))[rows.classes, None], size=(len(rows), _REPLICATES)) + 1e-12
        class_sums = np.zeros((len(shares), _REPLICATES))
        np.add.at(class_sums, rows.classes, draws)
        weights = draws / class_sums[rows.classes] * (records * shares)[rows.classes, None]
        truth = shares * (available > 0) / shares[available > 0].sum()
        errors = self._likeliest(self._likelihoods(rows.scores), weights, shares, _CLOSE_FOR_TRIALS) - truth[:, None]
        return np.where(available > 0, (errors**2).mean(axis=1), counting_error)


class ScoreSample:
    """Keeps an even sample of the scores that stream past, as many as an estimate needs."""

    def __init__(self) -> None:
        self.records = 0
        self._parts: list[tuple[np.ndarray, Scores]] = []
        self._share = 1.0
        self._held = 0

    def add(self, scores: Scores) -> None:
        count = len(scores.evidence)
        # Multiples of the golden ratio spread evenly, and no pattern in the order of the records keeps step with them.
        keys = np.arange(self.records, self.records + count) * _GOLDEN_RATIO % 1
        self.records += count
        self._keep(keys, scores)
        while self._held > MOST_SCORES:
            parts = self._parts
            self._parts = []
            self._share /= 2
            self._held = 0
            for part in parts:
                self._keep(*part)

    @property
    def scores(self) -> Scores:
        """The sample, once something has been added."""
        return Scores.join([scores for _, scores in self._parts])

    def _keep(self, keys: np.ndarray, scores: Scores) -> None:
        kept = keys < self._share
        self._parts.append((keys[kept], scores.take(kept)))
        self._held += self._parts[-1][1].values.size
