"""From a method's scores to log posteriors that mean what they say.

Each record's scores are multiplied by one number, so they keep their order and their parts still add up. That number
may fall as the scores spread out, because a wide margin is seldom worth as much as it claims.
"""

from __future__ import annotations

import numpy as np

from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores
from textnb.decide.stacking import fit_stack
from textnb.util.value import Value

_TYPICAL_MARGIN = 6.0  # Between the two best classes, calibrated scores seldom differ by more.
_WIDEST_GAP = 100.0  # A class this far behind is out of the running, and must not set the temperature for the rest.
_LEAST_TAPER = 0.05  # So that overwhelming evidence can still overcome any prior.
_FEW_CLASSES = 8
_EXPECTED = np.array([1.0, 0.0])
_SPREAD = np.array([0.5, 1.0])


class Calibration(Value, frozen=True, tag="Calibration"):
    unit: float  # brings scores to a typical size
    steady: float  # the part of the multiplier that is the same for all records
    tapering: float  # the part that falls as a record's scores spread out
    biases: np.ndarray  # (classes,)
    shares: np.ndarray  # (classes,) of the records, which weigh each class in the spread

    @classmethod
    def none(cls, classes: int) -> Calibration:
        return cls(1.0, 1.0, 0.0, np.zeros(classes), np.zeros(classes))

    @classmethod
    def fit(cls, held_out: HeldOut, class_counts: np.ndarray) -> Calibration:
        known = held_out.evidence
        if not known.any() or len(class_counts) < 2:
            return cls.none(len(class_counts))
        values = held_out.scores.values[known]
        best = np.partition(values, -2, axis=1)[:, -2:]
        margin = np.sort(best[:, 1] - best[:, 0])[len(best) // 2]  # np.median would wait for numpy.ma to load.
        unit = _TYPICAL_MARGIN / max(float(margin), _TYPICAL_MARGIN)
        gaps = _gaps(values, unit)
        shares = class_counts / class_counts.sum()
        members = np.stack([gaps, gaps * _taper(gaps, shares)], axis=2)
        rows = held_out.classes[known], held_out.weights(class_counts)[known], np.log(class_counts)
        mix, biases = fit_stack(members, *rows, _EXPECTED, _SPREAD)
        if mix.min() < 0:  # More evidence for a class must never count against it.
            kept = [int(mix.argmax())]
            mix = np.zeros(2)
            mix[kept], biases = fit_stack(members[:, :, kept], *rows, np.ones(1), _SPREAD[kept])
        biases *= held_out.comparability(class_counts)
        return cls(unit, max(float(mix[0]), 1e-3), max(float(mix[1]), 0.0), biases, shares)

    @property
    def is_none(self) -> bool:
        return (self.unit, self.steady, self.tapering) == (1, 1, 0) and not self.biases.any()

    def multipliers(self, values: np.ndarray) -> np.ndarray | float:
        """Return the inverse temperature, as a column if it differs between records."""
        tapering = self.tapering and self.tapering * _taper(_gaps(values, self.unit), self.shares)
        return self.unit * (self.steady + tapering)

    def log_posteriors(self, scores: Scores, log_priors: np.ndarray) -> np.ndarray:
        """Return log P(class | record) up to a constant per record. Without evidence it is the prior."""
        # NumPy is ten times as slow along short rows as down long columns.
        result = np.array(scores.values, dtype=np.float64, order="F" if len(log_priors) < _FEW_CLASSES else "C")
        result *= self.multipliers(result)
        result += self.biases + log_priors
        result[~scores.evidence] = log_priors
        return result


def _gaps(values: np.ndarray, unit: float) -> np.ndarray:
    gaps = values - np.maximum.reduce(values, axis=1, keepdims=True)
    gaps *= unit
    return np.maximum(gaps, -_WIDEST_GAP, out=gaps)


def _taper(gaps: np.ndarray, shares: np.ndarray) -> np.ndarray:
    variance = np.abs(np.einsum("ij,ij,j->i", gaps, gaps, shares) - np.einsum("ij,j->i", gaps, shares) ** 2)
    # The divisor makes the spread of two classes half their gap, however unequal they are.
    return (_LEAST_TAPER + 1 / (1 + np.sqrt(variance / (2 - 2 * shares @ shares))))[:, None]
