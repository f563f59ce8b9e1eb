"""Whether new records got another mix of decisions than the training records."""

from __future__ import annotations

import math

import numpy as np

from textnb.decide.metrics import normal_tail

_LEAST_MOVED = 0.1  # Cohen's w between the two mixes of decisions, which is his "small" effect
_LEAST_EXPECTED = 5  # Decisions that fewer records are expected to get are pooled, as the chi-squared test needs.


def mix_change(now: np.ndarray, now_size: float, before: np.ndarray, before_size: float) -> tuple[float, bool]:
    """Take each decision's share of the records, and the number of records, on each side.

    Return the p-value of Pearson's chi-squared test, and whether the change is large.
    """
    sizes = [now_size * now.sum(), before_size * before.sum()]
    if not all(sizes):  # Only a multi-label model can give no label to any record.
        return 1.0, False
    shares = np.array([now / now.sum(), before / before.sum()])
    rare = np.average(shares, axis=0, weights=sizes) * min(sizes) < _LEAST_EXPECTED
    shares = np.column_stack([shares[:, ~rare], shares[:, rare].sum(axis=1)])
    shares = shares[:, shares.any(axis=0)]
    distance = ((shares[0] - shares[1]) ** 2 / np.average(shares, axis=0, weights=sizes)).sum()
    noise = 1 / sizes[0] + 1 / sizes[1]
    freedom = shares.shape[1] - 1
    p_value = _chi_squared_tail(distance / noise, freedom) if freedom else 1.0
    return p_value, bool(distance - freedom * noise >= _LEAST_MOVED**2)


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    """Wilson and Hilferty's approximation: the cube root of a chi-squared variable is nearly normal."""
    variance = 2 / (9 * freedom)
    return normal_tail(((statistic / freedom) ** (1 / 3) - 1 + variance) / math.sqrt(variance))
