"""How well a score ranks one class above the rest, at every threshold. Tied scores pass a threshold together."""

import math

import numpy as np

from textnb.decide.metrics import ConfusionCounts
from textnb.decide.scores import log_odds, log_sum_exp


def log_odds_of_each(log_posteriors: np.ndarray) -> np.ndarray:
    """Return every class's log odds against the rest, which still rank rows whose probabilities round to 1."""
    rows = np.arange(len(log_posteriors))
    best = log_posteriors.argmax(axis=1)
    logs = log_posteriors - log_sum_exp(log_posteriors)[:, None]
    odds = logs - np.log1p(-np.exp(logs).clip(max=0.5))  # Only the best class can be over a half.
    odds[rows, best] = log_odds(log_posteriors, best)
    return odds


def probability_of(odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds, dtype=np.float64))


def odds_of(probability: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(probability) - np.log1p(-probability)


class Ranking:
    def __init__(self, scores: np.ndarray, is_positive: np.ndarray) -> None:
        self.positives = np.sort(scores[is_positive])
        self.negatives = np.sort(scores[~is_positive])

    @property
    def auc(self) -> float:
        """The area under the ROC curve: the chance that a positive outranks a negative, a tie counting half."""
        below = sum(int(self.negatives.searchsorted(self.positives, side).sum()) for side in ("left", "right"))
        pairs = len(self.positives) * len(self.negatives)
        return below / (2 * pairs) if pairs else math.nan

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, without interpolation."""
        return float(self.at(self.positives).precision.mean()) if len(self.positives) else math.nan

    def at(self, thresholds: np.ndarray) -> ConfusionCounts:
        """Count the outcomes of saying yes from each threshold up."""
        hits, alarms = (len(scores) - scores.searchsorted(thresholds) for scores in (self.positives, self.negatives))
        actual = np.full(len(thresholds), len(self.positives))
        return ConfusionCounts(hits, hits + alarms, actual, len(self.positives) + len(self.negatives))

    def curve(self, steps: int) -> ConfusionCounts:
        """Count at falling thresholds, between which neither side moves by much more than one part in `steps`."""
        sides = (self.positives, self.negatives)
        picks = [scores[np.linspace(0, len(scores) - 1, min(steps, len(scores)), dtype=int)] for scores in sides]
        return self.at(np.unique(np.concatenate(picks))[::-1])
