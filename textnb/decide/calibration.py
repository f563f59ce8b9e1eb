"""From a method's scores to log posteriors that mean what they say."""

from __future__ import annotations

import numpy as np

from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores
from textnb.decide.stacking import fit_stack
from textnb.value import Value

_TYPICAL_MARGIN = 6.0  # Between the two best classes, calibrated scores rarely differ by more on average.


class Calibration(Value, frozen=True):
    sharpness: float  # the inverse temperature
    biases: np.ndarray  # (classes,)

    @classmethod
    def none(cls, classes: int) -> Calibration:
        return cls(1.0, np.zeros(classes))

    @classmethod
    def fit(cls, held_out: HeldOut, class_counts: np.ndarray) -> Calibration:
        rows = held_out.take(held_out.evidence)
        if not len(rows) or len(class_counts) < 2:
            return cls.none(len(class_counts))
        best = np.partition(rows.values, -2, axis=1)[:, -2:]
        expected = np.array([_TYPICAL_MARGIN / max(float(np.median(best[:, 1] - best[:, 0])), _TYPICAL_MARGIN)])
        weights = held_out.weights(class_counts)[held_out.evidence]
        # One wild score must not set the temperature for all.
        values = rows.values.clip(-1000 / expected[0])[:, :, None]
        (sharpness,), biases = fit_stack(values, rows.classes, weights, np.log(class_counts), expected, expected / 2)
        # Scores must never count against their own class. Rows of unequal age can fake a bias.
        return cls(float(max(sharpness, expected[0] / 1000)), biases * held_out.least_freshness())

    def log_posteriors(self, scores: Scores, log_priors: np.ndarray) -> np.ndarray:
        """Return log P(class | record) up to a constant per record. Without evidence it is the prior."""
        return (scores.values * self.sharpness + self.biases) * scores.evidence[:, None] + log_priors
