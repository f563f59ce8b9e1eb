"""Whether a record is unlike the training data.

Confidence alone misses foreign text, and a classifier's own signals, such as the share of known words, miss a new
class. So each is put on the scale that it had among held-out records, and they are added up.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from textnb.util.value import Value

DEFAULT_RATE = 0.01
# The rate is a limit, and real feeds are a little stranger than held-out records; see benchmarks/decisions.py.
_SHARE_OF_RATE = 0.75
_STEPS = 400  # of the saved distribution, which is finest at its low end


class FamiliarityScale(Value, frozen=True, tag="FamiliarityScale"):
    means: np.ndarray  # (signals,) among held-out records
    deviations: np.ndarray  # (signals,)
    levels: np.ndarray  # (steps,) ascending familiarities of held-out records
    rates: np.ndarray  # (steps,) the share of new, ordinary records to expect under each level

    @classmethod
    def fit(cls, signals: np.ndarray, weights: np.ndarray) -> FamiliarityScale | None:
        """`signals` is (rows, signals), of held-out records."""
        if not signals.size:
            return None
        means = np.average(signals, axis=0, weights=weights)
        deviations = np.sqrt(np.average((signals - means) ** 2, axis=0, weights=weights))
        unranked = cls(means, np.where(deviations > 1e-9, deviations, 1), np.zeros(0), np.zeros(0))
        familiarity = unranked.familiarity(signals)
        order = familiarity.argsort(kind="stable")
        # A new record is as likely to be the lowest as any of these, so it counts as one more.
        rates = weights[order].cumsum() / (weights.sum() + weights.mean())
        steps = np.unique(np.geomspace(1, len(order), _STEPS).round().astype(np.intp)) - 1
        levels = familiarity[order[steps]]
        return cls(unranked.means, unranked.deviations, levels.astype(np.float32), rates[steps].astype(np.float32))

    def familiarity(self, signals: np.ndarray) -> np.ndarray:
        """Return one number for each record, which is 0 for a typical one and negative for a stranger."""
        return (signals - self.means).dot(self._weights)

    @cached_property
    def _weights(self) -> np.ndarray:
        return 1 / self.deviations

    def cutoff(self, rate: float) -> float:
        """Return the familiarity that at most this share of ordinary records fall under."""
        step = int(self.rates.searchsorted(_SHARE_OF_RATE * rate, side="right")) - 1
        # Levels are saved as float32, and a record that ties with one must stay above it.
        return -math.inf if step < 0 else float(self.levels[step]) - 1e-4


def signals_of(own: np.ndarray | None, confidence: np.ndarray | None, rows: int) -> np.ndarray:
    """Put a classifier's own signals and the log odds of the likeliest class side by side, (rows, signals)."""
    columns = np.empty((rows, 0)) if own is None else own.reshape(rows, own.size // max(rows, 1))
    if confidence is None:
        return columns
    # Past a certain point, more confidence says nothing more.
    return np.concatenate([columns, np.arcsinh(confidence)[:, None]], axis=1)
