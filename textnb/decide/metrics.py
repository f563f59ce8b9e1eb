"""How good decisions and probabilities are, given the truth."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

Z = 1.959964  # A normal variable lies within this many standard deviations 95% of the time.
SIGNIFICANCE = 0.05
CALIBRATION_BINS = 15


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide counts. A share of nothing is NaN."""
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)


def wilson_interval(rate: float, trials: int) -> tuple[float, float]:
    """Return the 95% interval of a proportion. Unlike the normal one, it holds at 0 and 1 and for few trials."""
    centre = (trials * rate + Z**2 / 2) / (trials + Z**2)
    reach = Z * math.sqrt(trials * rate * (1 - rate) + Z**2 / 4) / (trials + Z**2)
    return max(min(centre - reach, rate), 0.0), min(max(centre + reach, rate), 1.0)


def normal_tail(z: float) -> float:
    """Return the probability that a standard normal variable is above `z`."""
    return math.erfc(z / math.sqrt(2)) / 2


def paired_p_value(differences: np.ndarray) -> float:
    """Test whether two classifiers' losses on the same records differ either way, given each record's difference.

    If neither is better, each difference is as likely to have the other sign. For losses of 0 and 1 this is McNemar's
    test, with its correction for continuity.
    """
    sizes = np.abs(differences[differences != 0])
    if not len(sizes):
        return 1.0
    return min(2 * normal_tail((abs(differences.sum()) - sizes.min()) / math.sqrt(sizes @ sizes)), 1.0)


def excess_p_value(rate: float, trials: float, other_rate: float, other_trials: float) -> float:
    """Test whether a proportion is above another, independent one.

    This is the signed root of the likelihood ratio, corrected for continuity. Unlike the usual z-test it is not
    misled by one event in a few trials where events are rare.
    """
    if not trials or not other_trials:
        return 1.0
    rate = rate - 0.5 / trials
    other_rate = other_rate + 0.5 / other_trials
    if rate <= other_rate:
        return 1.0
    pooled = (rate * trials + other_rate * other_trials) / (trials + other_trials)
    deviance = 2 * (trials * _divergence(rate, pooled) + other_trials * _divergence(other_rate, pooled))
    return normal_tail(math.sqrt(max(deviance, 0)))


def _divergence(rate: float, expected: float) -> float:
    return rate * math.log(rate / expected) + (1 - rate) * math.log((1 - rate) / (1 - expected))


def confusion_matrix(truth: np.ndarray, choices: np.ndarray, classes: int, decisions: int) -> np.ndarray:
    """Count the records of each true class (rows) that got each decision (columns; the classes come first)."""
    return np.bincount(truth * decisions + choices, minlength=classes * decisions).reshape(classes, decisions)


class ConfusionCounts(NamedTuple):
    """Each class against the rest. The arrays have an entry per class, or per threshold."""

    hits: np.ndarray
    said: np.ndarray
    actual: np.ndarray
    records: int

    @classmethod
    def of_tags(cls, truth: np.ndarray, chosen: np.ndarray) -> ConfusionCounts:
        """Take two boolean (records, classes) tables."""
        return cls((truth & chosen).sum(axis=0), chosen.sum(axis=0), truth.sum(axis=0), len(truth))

    @property
    def precision(self) -> np.ndarray:
        return share(self.hits, self.said)

    @property
    def recall(self) -> np.ndarray:
        return share(self.hits, self.actual)

    @property
    def f1(self) -> np.ndarray:
        return share(2 * self.hits, self.said + self.actual)

    @property
    def false_positive_rate(self) -> np.ndarray:
        return share(self.said - self.hits, self.records - self.actual)

    @property
    def false_negative_rate(self) -> np.ndarray:
        return share(self.actual - self.hits, self.actual)

    @property
    def micro_f1(self) -> float:
        return float(share(2 * self.hits.sum(), self.said.sum() + self.actual.sum()))


def macro(values: np.ndarray) -> float:
    """Average over the classes for which a measure is defined."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else math.nan


class Reliability(NamedTuple):
    """Stated probabilities against how often they came true, in the bins of equal width that have any."""

    records: np.ndarray
    stated: np.ndarray
    observed: np.ndarray

    @classmethod
    def of(cls, probability: np.ndarray, came_true: np.ndarray) -> Reliability:
        bins = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1].searchsorted(probability)
        records, stated, observed = (np.bincount(bins, weights) for weights in (None, probability, came_true))
        used = records > 0
        return cls(records[used], stated[used] / records[used], observed[used] / records[used])

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(share(self.records @ np.abs(self.stated - self.observed), self.records.sum()))
