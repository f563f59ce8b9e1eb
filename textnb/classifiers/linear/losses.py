"""What linear models minimise. Scores and targets are (rows, outputs); a row's weight is how often it occurs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

Curvature = Callable[[np.ndarray], np.ndarray]  # multiplies a change of scores by the second derivative

_LEAST_LOG = -30.0  # Smaller probabilities would become subnormal numbers, which slow every product.


class Loss:
    """Each output is a problem of its own, unless a subclass ties them into one."""

    def __init__(self, targets: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> None:
        """Take boolean `targets`, and the log prior (or prior log odds) of each output."""
        self.targets = targets
        self.weights = weights[:, None]
        self.offsets = offsets

    def values(self, scores: np.ndarray) -> np.ndarray:
        """Return the loss of each problem."""
        raise NotImplementedError

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        raise NotImplementedError

    def dot(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the inner product within each problem of two arrays that have a column for each output."""
        return np.einsum("ij,ij->j", first, second)

    @cached_property
    def _signs(self) -> np.ndarray:
        return self.targets.astype(self.weights.dtype) * 2 - 1


class Softmax(Loss):
    """The log loss when each row has exactly one of the outputs."""

    def values(self, scores: np.ndarray) -> np.ndarray:
        gaps, odds = self._odds(scores)
        return (np.log(np.einsum("ij->i", odds)) - gaps[self.targets]) @ self.weights

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        _, chances = self._odds(scores)
        chances /= np.einsum("ij->i", chances)[:, None]
        weighted = chances * self.weights

        def curvature(change: np.ndarray) -> np.ndarray:
            return (change - np.einsum("ij,ij->i", chances, change)[:, None]) * weighted

        return weighted - self._weighted_targets, curvature

    def dot(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.vdot(first, second)[None]

    def _odds(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log odds of each output against its row's best, and the odds."""
        gaps = scores + self.offsets
        gaps -= np.take_along_axis(gaps, gaps.argmax(axis=1)[:, None], axis=1)  # `max` is slow on short rows.
        return gaps, np.exp(gaps.clip(_LEAST_LOG))

    @cached_property
    def _weighted_targets(self) -> np.ndarray:
        return self.targets * self.weights


class Binary(Loss):
    """The log loss when each output is a yes or no."""

    def values(self, scores: np.ndarray) -> np.ndarray:
        wrongness = -(scores + self.offsets) * self._signs
        return self.weights[:, 0] @ (wrongness.clip(0) + np.log1p(np.exp((-np.abs(wrongness)).clip(_LEAST_LOG))))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        chances = 1 / (1 + np.exp(-(scores + self.offsets).clip(_LEAST_LOG, -_LEAST_LOG)))
        return (chances - self.targets) * self.weights, partial(np.multiply, chances * (1 - chances) * self.weights)


class SquaredHinge(Loss):
    """A support vector machine for each output. Its scores are not probabilities, so it has no use for offsets."""

    def values(self, scores: np.ndarray) -> np.ndarray:
        return self.weights[:, 0] @ self._shortfalls(scores) ** 2 / 2

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        shortfalls = self._shortfalls(scores)
        return shortfalls * self._signs * -self.weights, partial(np.multiply, (shortfalls > 0) * self.weights)

    def _shortfalls(self, scores: np.ndarray) -> np.ndarray:
        return (1 - scores * self._signs).clip(0)
