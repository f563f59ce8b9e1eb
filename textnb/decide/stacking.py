"""Weigh several held-out scores into one posterior. Calibration is the case of a single score."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from textnb.util import newton
from textnb.util.threads import one_blas_thread

BIAS_SPREAD = 0.5  # the standard deviation of the prior on each class's bias
_MOST_BIASES = 256  # A Newton step is cubic in their number, and rarer classes have too few rows to need one.
_LEAST_LOG = np.float32(-28)  # Smaller probabilities would make subnormal numbers, which slow every product.
_BLOCK_SCORES = 300_000  # Rows are worked on a cacheful at a time.
_CLOSE_ENOUGH = 0.05  # nats of total loss


class StackingLoss(Protocol):
    def loss(self, parameters: np.ndarray) -> tuple[float, Any]:
        """Return the loss, and the posteriors that `newton_step` needs."""

    def newton_step(self, parameters: np.ndarray, posteriors: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient, and the step to subtract."""


def best_parameters(problem: StackingLoss, start: np.ndarray) -> np.ndarray:
    with one_blas_thread():
        point = newton.minimum(_Parameters(problem, start))
        return point.parameters - point.gradient_and_step[1]


class _Parameters:
    """A point on the way to the minimum."""

    def __init__(self, problem: StackingLoss, parameters: np.ndarray) -> None:
        self.problem = problem
        self.parameters = parameters
        loss, self.posteriors = problem.loss(parameters)
        self.values = np.array([loss])

    @cached_property
    def gradient_and_step(self) -> tuple[np.ndarray, np.ndarray]:
        return self.problem.newton_step(self.parameters, self.posteriors)

    def newton_step(self) -> Callable[[np.ndarray], _Parameters] | None:
        gradient, step = self.gradient_and_step
        if gradient @ step / 2 < _CLOSE_ENOUGH:
            return None
        return lambda share: _Parameters(self.problem, self.parameters - share * step)


class Stacking:
    """Finds the mix and class biases under which `softmax(members @ mix + biases + log_priors)` is likeliest.

    `members` is (rows, classes, members). The mix has a Gaussian prior with the `expected` mean and this `spread`,
    which is all there is to go on when rows are few. The rows count as `worth` independent ones, if that is given.
    """

    def __init__(
        self,
        members: np.ndarray,
        classes: np.ndarray,
        weights: np.ndarray,
        log_priors: np.ndarray,
        expected: np.ndarray,
        spread: np.ndarray,
        worth: float | None = None,
        bias_spread: float = BIAS_SPREAD,
    ) -> None:
        self._weights = weights * (len(weights) if worth is None else worth) / (weights.sum() or 1)
        self._log_priors = log_priors
        self._classes = classes
        self._count = members.shape[2]
        step = max(_BLOCK_SCORES // math.prod(members.shape[1:]), 16)
        self._rows = [slice(start, start + step) for start in range(0, len(members), step)]
        self._blocks = [_block(members[rows], classes[rows]) for rows in self._rows]
        self._wanted = np.bincount(classes, self._weights, minlength=len(log_priors))
        self._biased = np.sort(np.argsort(-self._wanted, kind="stable")[:_MOST_BIASES])
        self._centre = np.concatenate([expected, np.zeros(len(self._biased))])
        self._precision = np.concatenate([spread, np.full(len(self._biased), bias_spread)]) ** -2.0
        self.mix, self.biases = self._split(best_parameters(self, self._centre))

    def left_out_mixes(self) -> np.ndarray:
        """Return the mix that each row would get had it no say in it, (rows, members), by one Newton step.

        Scored with the mix that was fitted to them, a few rows would look better than they are.
        """
        count = self._count
        return self.mix + (self._means * self._weights[:, None]) @ np.linalg.inv(self._hessian)[:count, :count]

    def newton_step(self, parameters: np.ndarray, posteriors: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        gradient = self._differentiate(posteriors) + self._precision * (parameters - self._centre)
        return gradient, np.linalg.solve(self._hessian, gradient)

    def _split(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mix = parameters[: self._count]
        biases = parameters[self._count :]
        return mix, np.bincount(self._biased, biases, minlength=len(self._log_priors))

    def loss(self, parameters: np.ndarray) -> tuple[float, list[np.ndarray]]:
        """Return the loss, and each block's posteriors."""
        mix, biases = self._split(parameters)
        offsets = biases + self._log_priors
        posteriors = []
        loss = self._precision @ (parameters - self._centre) ** 2 / 2 - self._weights @ offsets[self._classes]
        for rows, members in zip(self._rows, self._blocks, strict=True):
            scores = (mix.astype(np.float32) @ members.reshape(self._count, -1)).reshape(members.shape[1:])
            scores += offsets.astype(np.float32)[:, None]
            top = scores.max(axis=0)
            odds = np.exp(np.maximum(scores - top, _LEAST_LOG))
            total = odds.sum(axis=0)
            loss += self._weights[rows] @ (top + np.log(total, dtype=np.float64))
            posteriors.append(odds / total)
        return loss, posteriors

    def _differentiate(self, posteriors: list[np.ndarray]) -> np.ndarray:
        """Return the gradient of the data's loss, and note the whole loss's Hessian."""
        count = self._count
        biased = self._biased
        size = len(self._centre)
        gradient = np.zeros(size)
        second = np.zeros((size, size))
        outer = np.zeros((size, size))
        self._means = np.empty((len(self._weights), count))
        for rows, members, posterior in zip(self._rows, self._blocks, posteriors, strict=True):
            weights = self._weights[rows].astype(np.float32)
            pulled = members * posterior
            means = np.vstack([pulled.sum(axis=1), posterior[biased]])
            self._means[rows] = means[:count].T
            pulled *= weights
            second[:count, :count] += pulled.reshape(count, -1) @ members.reshape(count, -1).T
            second[:count, count:] += (pulled @ np.ones_like(weights))[:, biased]
            gradient += means @ weights
            outer += (means * weights) @ means.T
        second[count:, :count] = second[:count, count:].T
        second[count:, count:] = np.diag(gradient[count:])
        rounding = 1e-5 * second.diagonal()  # Outweighs float32's, so that the Hessian stays positive.
        self._hessian = second - outer + np.diag(self._precision + rounding)
        return gradient - np.concatenate([np.zeros(count), self._wanted[biased]])


def _block(members: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return scores as (members, classes, rows), because NumPy is quick only along a long last axis.

    They are taken against the true class's, so that the loss's gradient is simply their posterior mean.
    """
    return np.subtract(members, members[np.arange(len(members)), classes][:, None], dtype=np.float32).T.copy()


def fit_stack(*problem: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the mix and the biases that `Stacking` finds."""
    stacking = Stacking(*problem)
    return stacking.mix, stacking.biases
