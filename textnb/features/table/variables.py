"""A column as a random variable: its likelihood, and for numbers that are to be counted, its bins."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from textnb.data.categories import Categories
from textnb.util.value import Value

Kind = Literal["categorical", "gaussian", "exponential", "poisson", "kernel"]


class Variable(Value, frozen=True, omit_defaults=True, tag="Variable"):
    name: str
    kind: Kind = "categorical"
    cuts: tuple[float, ...] | None = None  # where each bin but the first begins; None unless numbers are binned
    bandwidth: float = 1.0  # of a kernel density

    def __post_init__(self) -> None:
        if not self.bandwidth > 0:
            raise ValueError("a bandwidth must be above zero")

    def observed(self, numbers: np.ndarray) -> Categories | np.ndarray:
        """Return numbers as this variable sees them: binned, or NaN where its likelihood says nothing of them."""
        if self.cuts is not None:
            bins = np.searchsorted(self.cuts, numbers, side="right")
            return Categories([*range(len(self.cuts) + 1), ""], np.where(np.isnan(numbers), len(self.cuts) + 1, bins))
        return np.where(numbers < 0, np.nan, numbers) if self.kind in ("exponential", "poisson") else numbers

    def spelled(self, level: str | int, spellings: Mapping[str, str]) -> str:
        """Name a category as people wrote it, or a bin by its bounds."""
        return spellings.get(level, level) if isinstance(level, str) else self._bin_names[level]

    @cached_property
    def _bin_names(self) -> list[str]:
        cuts = [f"{cut:.15g}" for cut in self.cuts or ()]
        inner = [f"{low} to <{high}" for low, high in pairwise(cuts)]
        return [f"<{cuts[0]}", *inner, f">={cuts[-1]}"] if cuts else ["any"]


def even_cuts(numbers: np.ndarray, bins: int | None = None) -> tuple[float, ...]:
    """Cut between values into bins about equally full; by default, the cube root of the count of them, up to 16."""
    bins = bins or int(np.clip(round(len(numbers) ** (1 / 3)), 2, 16))
    distinct, counts = np.unique(numbers, return_counts=True)
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > bins:
        gaps = np.unique(np.interp(np.arange(1, bins) * len(numbers) / bins, counts.cumsum()[:-1], gaps).round())
    return tuple(_roundest(*distinct[gap : gap + 2].tolist()) for gap in gaps.astype(int).tolist())


def _roundest(low: float, high: float) -> float:
    """Return a number above `low` and up to `high` that is short to write."""
    candidates = (float(f"{(low + high) / 2:.{digits}e}") for digits in range(17))
    return next((cut for cut in candidates if low < cut <= high), high)
