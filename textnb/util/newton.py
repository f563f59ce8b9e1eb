"""Newton's method, for every convex fit in textnb. Each fit works out its own steps; this takes them safely."""

from collections.abc import Callable
from typing import Protocol, Self, TypeVar

import numpy as np

_MOST_STEPS = 100
_MOST_HALVINGS = 20
_ROUNDING = 1e-5  # of the objective, which is summed in float32


class Point(Protocol):
    """Parameters, and the objective there. It may hold several independent problems, which move together."""

    @property
    def values(self) -> np.ndarray:
        """The objective of each problem, which is never negative."""

    def newton_step(self) -> Callable[[np.ndarray], Self] | None:
        """Return a function from each problem's share of the step to where that leads; None once it is close enough."""


AnyPoint = TypeVar("AnyPoint", bound=Point)


def minimum(point: AnyPoint) -> AnyPoint:
    for _ in range(_MOST_STEPS):
        step = point.newton_step()
        if step is None:
            break
        point = _no_worse(step, point.values)
    return point


def _no_worse(step: Callable[[np.ndarray], AnyPoint], values: np.ndarray) -> AnyPoint:
    """Far from the minimum a whole step may overshoot, so halve it until it does not."""
    shares = np.ones_like(values)
    for _ in range(_MOST_HALVINGS):
        trial = step(shares)
        is_better = trial.values <= values * (1 + _ROUNDING)
        if is_better.all():
            return trial
        shares[~is_better] /= 2
    return step(shares * is_better)
