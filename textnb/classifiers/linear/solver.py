"""Fit a linear model by Newton's method, with SciPy's conjugate gradients finding each step for all outputs at once."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from textnb.classifiers.linear.blocks import Blocks
from textnb.classifiers.linear.losses import Curvature, Loss

_MOST_STEPS = 100
_MOST_CORRECTIONS = 6
_MOST_HALVINGS = 20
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
    weights = np.zeros((rows.shape[1], loss.targets.shape[1]), dtype=rows.dtype)
    scores = np.zeros(loss.targets.shape, dtype=rows.dtype)
    squares = rows.mean_squares(loss.weights[:, 0])
    least = unfitted = loss.values(scores)
    if start is not None:
        weights = start.copy()
        scores = rows.times(start)
        least = loss.values(scores) + loss.dot(weights, penalty * weights) / 2
    gain = enough = steepness = 0.0
    for number in range(_MOST_STEPS):
        slopes, curvature = loss.derivatives(scores)
        gradient = rows.transposed_times(slopes) + penalty * weights
        diagonal = np.outer(squares, _DIAGONAL_SHARE * np.einsum("ij->j", np.abs(slopes)) + 1e-12) + penalty
        # Close to the minimum, gains fall as the gradient's square does, so the last step can be foreseen.
        before = steepness
        steepness = float(np.vdot(gradient, gradient / diagonal))
        if number > 1 and _CAUTION * gain * steepness <= enough * before:
            break
        # Far from the minimum the curvature soon changes, so the first steps are not worth many products.
        step = _newton_step(rows, curvature, penalty, gradient, diagonal, products=2 + number + number**2 // 8)
        line = _Line(loss, penalty, weights, step, scores, rows.times(step))
        lengths, values = line.descend(slopes, curvature, least)
        weights += lengths * step
        scores += lengths * line.change
        gain = (least - values).sum()
        least = values
        enough = tolerance * min(least.sum(), abs(unfitted.sum() - least.sum()))
        if number and gain <= enough:
            break
    return weights


def _newton_step(
    rows: Blocks, curvature: Curvature, penalty: Any, gradient: np.ndarray, diagonal: np.ndarray, products: int
) -> np.ndarray:
    def hessian_times(flat: np.ndarray) -> np.ndarray:
        direction = flat.reshape(gradient.shape)
        product = rows.transposed_times(curvature(rows.times(direction)))
        product += penalty * direction
        return product.ravel()

    shape = gradient.size, gradient.size
    hessian = LinearOperator(shape, hessian_times, dtype=gradient.dtype)
    scaling = LinearOperator(shape, lambda flat: flat / diagonal.ravel(), dtype=gradient.dtype)
    return cg(hessian, -gradient.ravel(), rtol=_STEP_ERROR, maxiter=products, M=scaling)[0].reshape(gradient.shape)


class _Line:
    """The objective along a step, which makes this `change` to the scores. Each problem goes its own length."""

    def __init__(
        self, loss: Loss, penalty: Any, weights: np.ndarray, step: np.ndarray, scores: np.ndarray, change: np.ndarray
    ) -> None:
        self.loss = loss
        self.scores = scores
        self.change = change
        pull = penalty * step
        # The penalty is a parabola in the length.
        self.height = loss.dot(weights, penalty * weights) / 2
        self.slope = loss.dot(weights, pull)
        self.bend = loss.dot(step, pull)

    def descend(self, slopes: np.ndarray, curvature: Curvature, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the loss's derivatives and the objective at the start, return lengths and the objective there."""
        lengths = self._correction(0, slopes, curvature)
        for _ in range(_MOST_CORRECTIONS):
            further = self._correction(lengths, *self.loss.derivatives(self.scores + lengths * self.change))
            lengths += further.clip(-abs(lengths) / 2, abs(lengths))
            if abs(further).sum() <= _LENGTH_ERROR * abs(lengths).sum():
                break
        for _ in range(_MOST_HALVINGS):
            values = self._values(lengths)
            if (better := values <= start * (1 + 100 * np.finfo(values.dtype).eps)).all():
                break
            lengths[~better] /= 2
        return np.where(better, lengths, 0), np.where(better, values, start)

    def _correction(self, lengths: Any, slopes: np.ndarray, curvature: Curvature) -> np.ndarray:
        slope = self.loss.dot(slopes, self.change) + self.slope + lengths * self.bend
        return -slope / (self.loss.dot(self.change, curvature(self.change)) + self.bend + 1e-30)

    def _values(self, lengths: np.ndarray) -> np.ndarray:
        penalty = self.height + lengths * (self.slope + lengths * self.bend / 2)
        return self.loss.values(self.scores + lengths * self.change) + penalty
