"""What linear models minimise. Scores and targets are (rows, outputs); a row's weight is how often it occurs."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

Curvature = Callable[[np.ndarray], np.ndarray]  # multiplies a change of scores, in place, by the second derivative

_LEAST_LOG = -30.0  # Smaller probabilities would become subnormal numbers, which slow every product.


class Loss:
    def __init__(self, targets: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> None:
        """Take boolean `targets`, and the log prior (or prior log odds) of each output."""
        self.targets, self.weights, self.offsets = targets, weights[:, None], offsets

    def value(self, scores: np.ndarray) -> float:
        return float((self._by_row(scores) * self.weights[:, 0]).sum(dtype=np.float64))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        raise NotImplementedError

    def _by_row(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Softmax(Loss):
    """The log loss when each row has exactly one of the outputs."""

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        chances = np.exp(self._gaps(scores).clip(_LEAST_LOG))
        chances /= chances.sum(axis=1, keepdims=True)
        weighted = chances * self.weights

        def curvature(change: np.ndarray) -> np.ndarray:
            change -= np.einsum("ij,ij->i", chances, change)[:, None]
            return np.multiply(change, weighted, out=change)

        return (chances - self.targets) * self.weights, curvature

    def _by_row(self, scores: np.ndarray) -> np.ndarray:
        gaps = self._gaps(scores)
        return np.log(np.exp(gaps.clip(_LEAST_LOG)).sum(axis=1)) - gaps[self.targets]

    def _gaps(self, scores: np.ndarray) -> np.ndarray:
        logits = scores + self.offsets
        return logits - logits.max(axis=1, keepdims=True)


class Binary(Loss):
    """The log loss when each output is a yes or no of its own."""

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        chances = 1 / (1 + np.exp(-(scores + self.offsets).clip(_LEAST_LOG, -_LEAST_LOG)))
        second = chances * (1 - chances) * self.weights
        return (chances - self.targets) * self.weights, lambda change: np.multiply(change, second, out=change)

    def _by_row(self, scores: np.ndarray) -> np.ndarray:
        logits = scores + self.offsets
        wrongness = np.where(self.targets, -logits, logits)
        return (wrongness.clip(0) + np.log1p(np.exp((-np.abs(logits)).clip(_LEAST_LOG)))).sum(axis=1)


class SquaredHinge(Loss):
    """A support vector machine for each output. Its scores are not probabilities, so it has no use for offsets."""

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        errors = self._errors(scores)
        second = (errors != 0) * self.weights
        return errors * self.weights, lambda change: np.multiply(change, second, out=change)

    def _by_row(self, scores: np.ndarray) -> np.ndarray:
        errors = self._errors(scores)
        return np.einsum("ij,ij->i", errors, errors) / 2

    def _errors(self, scores: np.ndarray) -> np.ndarray:
        return np.where(self.targets, np.minimum(scores - 1, 0), np.maximum(scores + 1, 0))
