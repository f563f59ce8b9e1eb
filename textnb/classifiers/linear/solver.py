"""Fit a linear model by Newton's method, with SciPy's conjugate gradients finding each step for all outputs at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from textnb.classifiers.linear.blocks import Blocks
from textnb.classifiers.linear.losses import Curvature, Loss
from textnb.util import newton

_MOST_CORRECTIONS = 6
# Neither a step nor its length need be exact, as the next one corrects it.
_STEP_ERROR = 0.05
_LENGTH_ERROR = 0.3
_CAUTION = 30  # A step may gain this much more than its gradient suggests.
_DIAGONAL_SHARE = 0.05  # Scaled by all of their own curvature, the weights of rare terms would converge slowly.


def minimise(rows: Blocks, loss: Loss, penalty: Any, tolerance: float, start: np.ndarray | None = None) -> np.ndarray:
    """Return the (columns, outputs) weights of least `loss(rows @ weights) + sum(penalty * weights**2) / 2`.

    `rows` sets the precision. `penalty` is a number, or a column with one for each of theirs.
    It ends when a step gains less than `tolerance` of what is left, and of what has been gained over no weights.
    """
    no_scores = np.zeros(loss.targets.shape, dtype=rows.dtype)
    unfitted = float(loss.values(no_scores).sum())
    problem = _Problem(rows, loss, penalty, tolerance, rows.mean_squares(loss.weights[:, 0]), unfitted)
    if start is None:
        weights = np.zeros((rows.shape[1], loss.targets.shape[1]), dtype=rows.dtype)
        scores = no_scores
    else:
        weights = start
        scores = rows.times(start)
    return newton.minimum(_Weights(problem, weights, scores, problem.values(weights, scores))).weights


class _Problem(NamedTuple):
    rows: Blocks
    loss: Loss
    penalty: Any
    tolerance: float
    squares: np.ndarray  # each column's mean square
    unfitted: float  # the objective with no weights

    def values(self, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.loss.values(scores) + self.loss.dot(weights, self.penalty * weights) / 2


class _Weights(NamedTuple):
    """A point on the way to the minimum."""

    problem: _Problem
    weights: np.ndarray
    scores: np.ndarray
    values: np.ndarray
    steps: int = 0  # taken so far
    gain: float = 0  # by the last of them
    steepness: float = 0  # the scaled square of the gradient that it started from

    def newton_step(self) -> Callable[[np.ndarray], _Weights] | None:
        rows, loss, penalty, tolerance, squares, unfitted = self.problem
        total = self.values.sum()
        enough = tolerance * min(total, abs(unfitted - total))
        if self.steps > 1 and self.gain <= enough:
            return None
        slopes, curvature = loss.derivatives(self.scores)
        gradient = rows.transposed_times(slopes) + penalty * self.weights
        diagonal = np.outer(squares, _DIAGONAL_SHARE * np.einsum("ij->j", np.abs(slopes)) + 1e-12) + penalty
        # Close to the minimum, gains fall as the gradient's square does, so the last step can be foreseen.
        steepness = float(np.vdot(gradient, gradient / diagonal))
        if self.steps > 1 and _CAUTION * self.gain * steepness <= enough * self.steepness:
            return None
        # Far from the minimum the curvature soon changes, so the first steps are not worth many products.
        step = _solved(rows, curvature, penalty, gradient, diagonal, products=2 + self.steps + self.steps**2 // 8)
        change = rows.times(step)
        lengths = self._best_lengths(step, change, slopes, curvature)

        def taken(shares: np.ndarray) -> _Weights:
            weights = self.weights + shares * lengths * step
            scores = self.scores + shares * lengths * change
            values = self.problem.values(weights, scores)
            return _Weights(self.problem, weights, scores, values, self.steps + 1, total - values.sum(), steepness)

        return taken

    def _best_lengths(self, step: np.ndarray, change: np.ndarray, slopes: np.ndarray, curvature: Curvature) -> Any:
        """Return how far each problem should go along a step that makes this `change` to the scores."""
        loss = self.problem.loss
        pull = self.problem.penalty * step
        # The penalty is a parabola in the length.
        penalty_slope = loss.dot(self.weights, pull)
        penalty_bend = loss.dot(step, pull)

        def correction(lengths: Any, slopes: np.ndarray, curvature: Curvature) -> np.ndarray:
            slope = loss.dot(slopes, change) + penalty_slope + lengths * penalty_bend
            return -slope / (loss.dot(change, curvature(change)) + penalty_bend + 1e-30)

        lengths = correction(0, slopes, curvature)
        for _ in range(_MOST_CORRECTIONS):
            further = correction(lengths, *loss.derivatives(self.scores + lengths * change))
            lengths += further.clip(-abs(lengths) / 2, abs(lengths))
            if abs(further).sum() <= _LENGTH_ERROR * abs(lengths).sum():
                break
        return lengths


def _solved(
    rows: Blocks, curvature: Curvature, penalty: Any, gradient: np.ndarray, diagonal: np.ndarray, products: int
) -> np.ndarray:
    """Return the Newton step, as nearly as this many products with the Hessian find it."""

    def hessian_times(flat: np.ndarray) -> np.ndarray:
        direction = flat.reshape(gradient.shape)
        product = rows.transposed_times(curvature(rows.times(direction)))
        product += penalty * direction
        return product.ravel()

    shape = gradient.size, gradient.size
    hessian = LinearOperator(shape, hessian_times, dtype=gradient.dtype)
    scaling = LinearOperator(shape, lambda flat: flat / diagonal.ravel(), dtype=gradient.dtype)
    return cg(hessian, -gradient.ravel(), rtol=_STEP_ERROR, maxiter=products, M=scaling)[0].reshape(gradient.shape)
