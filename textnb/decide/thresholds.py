"""Thresholds that come with a promise: a bound on false positives, or on the mistakes among accepted records.

Each rests on independent held-out records, among which the number of errors is binomial whatever the scores are.
"""

import math
from typing import TypeVar

import numpy as np

from textnb.errors import ModelError

CONFIDENCE = 0.95
_MOST_CANDIDATES = 500
Score = TypeVar("Score", float, np.ndarray)


def threshold_for_rate(negatives: np.ndarray, rate: float) -> float:
    """Return a score that, with 95% confidence, at most `rate` of future negatives reach."""
    count = len(negatives)
    allowed = _errors_allowed(count, rate)
    if allowed < 0:
        lowest = f"; these support {1.05 * (1 - (1 - CONFIDENCE) ** (1 / count)):.2g} or more" if count > 1 else ""
        raise ModelError(
            f"too little data to promise a false-positive rate under {rate:g}: that takes {_fewest(rate):,} unrelated "
            f"held-out negatives and the model has {count:,}{lowest}"
        )
    return _just_above(float(np.sort(negatives)[-1 - allowed]))


def threshold_for_accuracy(scores: np.ndarray, right: np.ndarray, accuracy: float) -> float:
    """Return the lowest score from which, with 95% confidence, decisions are right at least this often."""
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    errors = (~right[order]).cumsum()
    # A threshold cannot part equal scores.
    sizes = np.flatnonzero(ranked > np.append(_just_above(ranked[1:]), -np.inf)) + 1
    sizes = sizes[np.unique(np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_CANDIDATES)).astype(np.intp))]
    holds = np.array([errors[size - 1] <= _errors_allowed(size, 1 - accuracy) for size in sizes.tolist()], dtype=bool)
    # Among many thresholds one might pass by luck, so all that accept at least half as many records must pass too.
    failures = np.append(0, (~holds).cumsum())
    passed = sizes[failures[1:] == failures[sizes.searchsorted(sizes / 2)]]
    if not len(passed):
        raise ModelError(
            f"this model cannot promise an accuracy of {accuracy:g} for any share of the records: that takes at least "
            f"{2 * _fewest(1 - accuracy):,} held-out records that are nearly all right, and of its {len(scores):,}, "
            f"{right.sum():,} are; lower --target-accuracy, or learn more records"
        )
    return _just_above(float(ranked[passed[-1]])) if passed[-1] < len(ranked) else float(ranked[-1])


def _errors_allowed(count: int, rate: float) -> int:
    """Return the most errors in `count` records that still show their rate to be under `rate`; -1 if none would."""
    errors = np.arange(min(count, math.ceil(count * rate) + 1))
    steps = np.log((count - errors) / (errors + 1) * rate / (1 - rate))
    at_most = np.cumsum(np.exp(count * math.log1p(-rate) + np.cumsum(steps) - steps))
    return int(at_most.searchsorted(1 - CONFIDENCE, side="right")) - 1


def _fewest(rate: float) -> int:
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))


def _just_above(score: Score) -> Score:
    """Held-out scores are saved as float32, and a new record that ties with one must stay below."""
    return score + 1e-5 * (1 + abs(score))
