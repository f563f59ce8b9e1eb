"""Logistic regression on a dense or sparse matrix."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from textnb.classifiers.linear.blocks import Blocks
from textnb.classifiers.linear.losses import Binary, Softmax
from textnb.classifiers.linear.solver import minimise
from textnb.errors import InputError, SettingError
from textnb.estimators import checks
from textnb.estimators.base import Discriminant
from textnb.util.threads import cores


class LogisticRegression(Discriminant):
    """Minimises `C` times the log loss plus half the squared weights, as scikit-learn's does; intercepts are free.

    `textnb.train(..., method="logistic")` also scales the columns and chooses the strength.

    Parameters
    ----------
    C : float
        The inverse of the penalty's strength: larger fits the training rows more closely.
    tol : float
        How near the minimum the solver must come before it stops.

    Examples
    --------
    >>> LogisticRegression().fit([[0.0], [1.0]], ["low", "high"]).predict([[2.0]]).tolist()
    ['high']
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
        weights = np.ones(len(numbers)) if given is None else given
        rows, centre = _with_ones(X, weights)
        targets = numbers[:, None] == np.arange(len(classes) == 2, len(classes))
        loss = (Binary if len(classes) == 2 else Softmax)(
            targets, weights.astype(rows.dtype), np.zeros(1, dtype=rows.dtype)
        )
        penalty = np.append(np.full(X.shape[1], 1 / self.C), 0).astype(rows.dtype)[:, None]
        blocks = Blocks(rows, cores())
        with np.errstate(over="ignore"):
            if not np.isfinite(blocks.mean_squares(loss.weights[:, 0])).all():
                raise InputError("Input X contains numbers too large to square; rescale it")
        fitted = minimise(blocks, loss, penalty, self.tol).astype(np.float64)
        self.classes_ = classes
        self.coef_ = fitted[:-1].T
        self.intercept_ = fitted[-1] - self.coef_ @ centre
        return self

    def _log_posteriors(self, X: Any) -> np.ndarray:
        scores = checks.matrix(self, X, sparse=True) @ self.coef_.T + self.intercept_
        return np.hstack([np.zeros_like(scores), scores]) if len(self.classes_) == 2 else scores


def _with_ones(X: Any, weights: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return X with a column of ones, and the centre taken out of it: dense rows are quicker to solve without one."""
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    if sparse.issparse(X):
        ones = sparse.csr_matrix(np.ones((X.shape[0], 1)))
        return sparse.hstack([X, ones], format="csr", dtype=dtype), np.zeros(X.shape[1])
    rows = np.ones((len(X), X.shape[1] + 1), dtype=dtype)
    centre = (weights / weights.sum()).astype(dtype) @ X
    np.subtract(X, centre, out=rows[:, :-1])
    return rows, centre
