"""From a method's scores to log posteriors that mean what they say.

Each record's scores are multiplied by one number, so they keep their order and their parts still add up. That number
may fall as the scores spread out, because a wide margin is seldom worth as much as it claims. It is fitted to held-out
scores. Where those are few, the fit is mostly noise, and gives way to a cautious default.
"""

from __future__ import annotations

import math

import numpy as np
from msgspec.structs import replace

from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores
from textnb.decide.stacking import BIAS_SPREAD, fit_stack
from textnb.util.value import Value

_TYPICAL_MARGINS = 1.0, 6.0  # between the two best classes, in calibrated scores
_WIDEST_GAP = 100.0  # A class this far behind is out of the running, and must not set the temperature for the rest.
_FINITE_GAP = 1e100  # Its square does not overflow.
_LEAST_TAPER = 0.05  # So that overwhelming evidence can still overcome any prior.
_TYPICAL_LEAD = 2.0  # in units, where it comes to two thirds of the bound
_UNKNOWN_UNIT = 1e3  # so large that nearly every record reaches the bound
_FEW_CLASSES = 8
_EXPECTED = np.array([1.0, 0.0])
_SPREAD = np.array([0.5, 1.0])
# benchmarks/calibration.py shows how these do.
_ENOUGH_ROWS = 60  # to trust the fitted multiplier alone
_ENOUGH_FOR_A_BIAS = 100  # rows for each class
_CLEAR_MARGIN = 1.25  # Scores with this typical margin are not held back by noise.
_MOST_FOR_MORE_CLASSES = 2.0
_CAUTIOUS_BOUND = 0.45  # on the best class's lead, over the log of the number of classes, with no rows at all
_BOUND_DOUBT = np.array([4.0])  # the standard deviation of its prior


class Calibration(Value, frozen=True, tag="Calibration"):
    unit: float  # brings scores to a typical size
    steady: float  # the part of the multiplier that is the same for all records
    tapering: float  # the part that falls as a record's scores spread out
    biases: np.ndarray  # (classes,)
    shares: np.ndarray  # (classes,) of the records, which weigh each class in the spread
    bounded: float = 0.0  # the part that never lets a record's best class lead the others by more than this
    prior_weight: float = 1.0  # A mix of classes seen in a few records must not drown the cautious scores.

    @classmethod
    def none(cls, classes: int) -> Calibration:
        return cls(1.0, 1.0, 0.0, np.zeros(classes), np.zeros(classes))

    @classmethod
    def fit(cls, held_out: HeldOut, class_counts: np.ndarray, tapered: bool = True) -> Calibration:
        """Unless it is `tapered`, all records have one multiplier, `unit * steady`, and a linear model stays so."""
        if len(class_counts) < 2:
            return cls.none(len(class_counts))
        rows = held_out.take(held_out.evidence)
        weights = held_out.weights(class_counts)[held_out.evidence]
        worth = rows.effective_rows(weights) if len(rows) else 0.0
        if worth < _ENOUGH_ROWS:
            fitted = _from_few_rows(rows, weights, worth, class_counts)
            return fitted if tapered else _as_for_a_typical_record(fitted)
        # Scores spread out as a model grows, so a taper that suited a much smaller one would cut today's too far.
        tapered = tapered and len(held_out.current(class_counts)) > 0
        fitted = _from_many_rows(rows, weights, worth, class_counts, tapered)
        return replace(fitted, biases=fitted.biases * held_out.comparability(class_counts))

    @property
    def is_none(self) -> bool:
        return (self.unit, self.steady, self.tapering) == (1, 1, 0) and not self.biases.any()

    def for_given_priors(self) -> Calibration:
        """Priors that the user gives count in full, however few the records were."""
        return replace(self, prior_weight=1.0)

    def multipliers(self, values: np.ndarray) -> np.ndarray | float:
        """Return the inverse temperature, as a column if it differs between records."""
        tapering = self.tapering and self.tapering * _taper(_gaps(values, self.unit), self.shares)
        bounded = self.bounded and self.bounded * _bounding(_gaps(values, self.unit, _FINITE_GAP))
        return self.unit * (self.steady + tapering + bounded)

    def log_posteriors(self, scores: Scores, log_priors: np.ndarray) -> np.ndarray:
        """Return log P(class | record) up to a constant per record. Without evidence it is the prior."""
        # NumPy is ten times as slow along short rows as down long columns.
        result = np.array(scores.values, dtype=np.float64, order="F" if len(log_priors) < _FEW_CLASSES else "C")
        if self.bounded:
            result = _gaps(result, 1.0, _FINITE_GAP / self.unit)
        result *= self.multipliers(result)
        result += self.biases + self.prior_weight * log_priors
        result[~scores.evidence] = log_priors
        return result


def _from_many_rows(
    rows: HeldOut, weights: np.ndarray, worth: float, class_counts: np.ndarray, tapered: bool
) -> Calibration:
    values = rows.scores.values
    second, best = np.partition(values, -2, axis=1)[:, -2:].T
    margin = _median_above_zero(best - second) or 1.0
    unit = float(np.clip(margin, *_TYPICAL_MARGINS) / margin)
    gaps = _gaps(values, unit)
    shares = class_counts / class_counts.sum()
    members = np.stack([gaps, gaps * _taper(gaps, shares)], axis=2)
    truth = rows.classes, weights, np.log(class_counts)
    # A smaller model's scores need about the same multiplier as today's, but its biases were its own.
    fresh_worth = worth * np.average(rows.freshness(class_counts), weights=weights)
    bias_spread = BIAS_SPREAD * min(fresh_worth / len(shares) / _ENOUGH_FOR_A_BIAS, 1.0)
    mix, biases = fit_stack(members, *truth, _EXPECTED, _SPREAD, worth, bias_spread)
    if mix.min() < 0 or not tapered:  # More evidence for a class must never count against it.
        kept = [int(mix.argmax()) if tapered else 0]
        mix = np.zeros(2)
        mix[kept], biases = fit_stack(members[:, :, kept], *truth, np.ones(1), _SPREAD[kept], worth, bias_spread)
    mix = mix.clip((1e-3, 0))
    growth = class_counts.sum() / np.average(rows.unit_size, weights=weights)
    mix *= _outgrown(growth, margin * unit * mix.sum()) * _among_more_classes(rows, weights)
    steady, tapering = mix.tolist()
    return Calibration(unit, steady, tapering, biases, shares)


def _outgrown(growth: float, margin: float) -> float:
    """Return how much more a model's scores are worth than those of one that was `growth` times smaller.

    The smaller one's typical calibrated `margin` tells how much of its scores was signal. The rest was noise in its
    estimates, which its multiplier had to allow for, and which falls with the square root of the growth.
    """
    if growth < 1:  # Today's is the smaller model, and has the smaller margin.
        return 1 / _outgrown(1 / growth, margin * math.sqrt(growth))
    signal = min(margin / _CLEAR_MARGIN, 1.0)
    return 1 / (signal + (1 - signal) / math.sqrt(growth))


def _among_more_classes(rows: HeldOut, weights: np.ndarray) -> float:
    """Return how much more a score is worth among today's classes than among those that the rows' models had.

    The more rivals there are, the more a lead over all of them says. It grows about as the log of their number.
    """
    had = np.average((~np.isnan(rows.values)).sum(axis=1), weights=weights)
    return min(math.log1p(rows.values.shape[1]) / math.log1p(had), _MOST_FOR_MORE_CLASSES)


def _from_few_rows(rows: HeldOut, weights: np.ndarray, worth: float, class_counts: np.ndarray) -> Calibration:
    """A few rows cannot show a bias, nor even the size of new records' scores. So fit only a bound on the lead."""
    classes = len(class_counts)
    trust = worth / _ENOUGH_ROWS
    # Among more classes, the best must stand further out to be the best at all.
    bound = _CAUTIOUS_BOUND * math.log(classes)
    unit = _UNKNOWN_UNIT
    values = rows.scores.values
    if typical := _median_above_zero(_lead(values).ravel()):
        unit = _TYPICAL_LEAD / typical
        members = (values * unit * _bounding(values * unit))[:, :, None]
        truth = rows.classes, weights, trust * np.log(class_counts)
        (fitted,), _ = fit_stack(members, *truth, np.array([bound]), _BOUND_DOUBT, worth, 1e-3)
        bound += trust * max(float(fitted) - bound, 0.0)
    return Calibration(unit, 0.0, 0.0, np.zeros(classes), class_counts / class_counts.sum(), bound, trust)


def _as_for_a_typical_record(bounded: Calibration) -> Calibration:
    unit = 1.0 if bounded.unit == _UNKNOWN_UNIT else bounded.unit
    return replace(bounded, unit=unit, steady=bounded.bounded / (1 + _TYPICAL_LEAD), bounded=0.0)


def _median_above_zero(values: np.ndarray) -> float | None:
    """np.median would wait for numpy.ma to load."""
    ordered = np.sort(values[values > 1e-9])
    return float(ordered[len(ordered) // 2]) if len(ordered) else None


def _bounding(gaps: np.ndarray) -> np.ndarray:
    return 1 / (1 + _lead(gaps))


def _lead(gaps: np.ndarray) -> np.ndarray:
    """Return how far each row's best class is ahead of the mean of the others, as a column."""
    return -gaps.sum(axis=1, keepdims=True) / (gaps.shape[1] - 1)


def _gaps(values: np.ndarray, unit: float, widest: float = _WIDEST_GAP) -> np.ndarray:
    """Return how far each class is behind the best, in units."""
    gaps = values - np.maximum.reduce(values, axis=1, keepdims=True)
    np.maximum(gaps, -widest / unit, out=gaps)
    gaps *= unit
    return gaps


def _taper(gaps: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return _LEAST_TAPER + 1 / (1 + _spread(gaps, shares))


def _spread(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return how far each row's scores spread, as a column. For two classes it is half their gap."""
    variance = np.abs(np.square(values).dot(shares) - np.square(values.dot(shares)))
    return np.sqrt(variance / (2 - 2 * float(shares.dot(shares))))[:, None]
