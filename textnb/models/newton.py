"""Fit a linear model by Newton's method, with SciPy's conjugate gradients finding each step for all outputs at once."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from textnb.models.losses import Curvature, Loss

_MOST_STEPS, _MOST_PRODUCTS, _MOST_HALVINGS = 100, 100, 20
_ROUGHLY = 0.45  # A step need not be exact, as the next one corrects it.


def minimise(rows: Any, loss: Loss, penalty: Any, tolerance: float, start: np.ndarray | None = None) -> np.ndarray:
    """Return the (columns, outputs) weights of least `loss(rows @ weights) + sum(penalty * weights**2) / 2`.

    `rows` is dense or sparse, and sets the precision. `penalty` is a number, or a column with one for each of theirs.
    It ends when a step gains less than `tolerance` of what is left.
    """
    weights = np.zeros((rows.shape[1], loss.targets.shape[1]), dtype=rows.dtype) if start is None else start

    def objective(scores: np.ndarray, weights: np.ndarray) -> float:
        return loss.value(scores) + float(np.vdot(weights, penalty * weights)) / 2

    scores = rows @ weights
    least = objective(scores, weights)
    for _ in range(_MOST_STEPS):
        slopes, curvature = loss.derivatives(scores)
        step = _newton_step(rows, curvature, penalty, rows.T @ slopes + penalty * weights)
        change, halvings = rows @ step, 0
        while not (value := objective(scores - change, weights - step)) < least:
            if halvings == _MOST_HALVINGS:  # Only rounding is left.
                return weights
            step, change, halvings = step / 2, change / 2, halvings + 1
        weights, scores, gain, least = weights - step, scores - change, least - value, value
        if gain < tolerance * least and not halvings:
            break
    return weights


def _newton_step(rows: Any, curvature: Curvature, penalty: Any, gradient: np.ndarray) -> np.ndarray:
    columns = rows.T

    def hessian_times(flat: np.ndarray) -> np.ndarray:
        direction = flat.reshape(gradient.shape)
        product = columns @ curvature(rows @ direction)
        product += penalty * direction
        return product.ravel()

    hessian = LinearOperator((gradient.size, gradient.size), hessian_times, dtype=gradient.dtype)
    return cg(hessian, gradient.ravel(), rtol=_ROUGHLY, maxiter=_MOST_PRODUCTS)[0].reshape(gradient.shape)
