"""Logistic regression on a dense or sparse matrix."""

from typing import Any, ClassVar, Self

import numpy as np

from textnb.errors import InputError, SettingError
from textnb.estimators import checks
from textnb.estimators.base import Discriminant
from textnb.models.losses import Binary, Softmax
from textnb.models.newton import minimise


class LogisticRegression(Discriminant):
    """Minimises `C` times the log loss plus half the squared weights, as scikit-learn's does; intercepts are free.

    `textnb.train(..., method="logistic")` also scales the columns and chooses the strength.
    """

    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True}
    coef_: np.ndarray  # (classes, features), or one row for two classes
    intercept_: np.ndarray

    def __init__(self, C: float = 1.0, tol: float = 1e-4) -> None:
        self.C = C
        self.tol = tol

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not 0 < self.C < np.inf:
            raise SettingError(f"C must be above 0 and finite, not {self.C}")
        X = checks.matrix(self, X, reset=True, sparse=True)
        classes, numbers = np.unique(checks.targets(y, X.shape[0]), return_inverse=True)
        if len(classes) < 2:
            raise InputError("the data has only one class; a classifier needs at least two")
        given = checks.weights(sample_weight, X.shape[0])
        rows, centre, scales = _conditioned(X, given)
        weights = (np.ones(len(numbers)) if given is None else given).astype(rows.dtype)
        targets = numbers[:, None] == np.arange(len(classes) == 2, len(classes))
        loss = (Binary if len(classes) == 2 else Softmax)(targets, weights, np.zeros(1, dtype=rows.dtype))
        penalty = np.append(scales**-2 / self.C, 0).astype(rows.dtype)[:, None]
        fitted = minimise(rows, loss, penalty, self.tol)
        self.classes_, self.coef_ = classes, fitted[:-1].T / scales
        self.intercept_ = fitted[-1] - self.coef_ @ centre
        return self

    def _log_posteriors(self, X: Any) -> np.ndarray:
        scores = checks.matrix(self, X, sparse=True) @ self.coef_.T + self.intercept_
        return np.hstack([np.zeros_like(scores), scores]) if len(self.classes_) == 2 else scores


def _conditioned(X: Any, weights: np.ndarray | None) -> tuple[Any, np.ndarray, np.ndarray]:
    """Return X with a column of ones, in the form that is quickest to solve; and the centre and scales taken out."""
    ones = np.ones((X.shape[0], 1), dtype=np.float32 if X.dtype == np.float32 else np.float64)
    if hasattr(X, "tocsr"):
        from scipy import sparse

        return sparse.hstack([X, ones], format="csr", dtype=ones.dtype), np.zeros(X.shape[1]), np.ones(X.shape[1])
    centre = np.average(X, axis=0, weights=weights).astype(np.float64)
    scales = np.sqrt(np.average((X - centre) ** 2, axis=0, weights=weights)).clip(1)
    return np.hstack([(X - centre) / scales, ones], dtype=ones.dtype), centre, scales
