"""Naive Bayes on a matrix of counts."""

from typing import Any, ClassVar, Self

import numpy as np

from textnb.classifiers.naive_bayes.formulas import formula
from textnb.errors import InputError, SettingError
from textnb.estimators import checks
from textnb.estimators.base import ClassifierEstimator
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.statistic import reindex_rows
from textnb.util.arrays import offsets


class _NaiveBayes(ClassifierEstimator):
    _variant: ClassVar[str]
    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True, "positive_only": True}
    _poor_score = True
    feature_count_: np.ndarray  # (classes, features)
    class_count_: np.ndarray
    n_features_in_: int

    def __init__(self, alpha: float = 1.0, fit_prior: bool = True, class_prior: Any = None) -> None:
        self.alpha = alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        vars(self).pop("classes_", None)
        return self.partial_fit(X, y, sample_weight=sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows. New classes may appear at any time; `classes` only declares some early."""
        if not 0 <= self.alpha < np.inf:
            raise SettingError(f"alpha must be 0 or more, not {self.alpha}")
        known = getattr(self, "classes_", None)
        X = self._counts(checks.matrix(self, X, reset=known is None, sparse=True))
        y = checks.targets(y, X.shape[0])
        weights = checks.weights(sample_weight, X.shape[0])
        classes, positions, numbers = checks.grown_classes(known, y, classes)
        counts = _class_sums(X, numbers, weights, len(classes))
        sizes = np.bincount(numbers, weights, len(classes))
        if known is not None:
            counts += reindex_rows(self.feature_count_, positions, len(classes))
            sizes = sizes + reindex_rows(self.class_count_, positions, len(classes))
        self.class_log_prior_ = self._log_priors(sizes)
        self.classes_ = classes
        self.feature_count_ = counts
        self.class_count_ = sizes.astype(np.float64)
        self._estimates: dict[str, np.ndarray] = {}
        return self

    @property
    def coef_(self) -> np.ndarray:
        """The weights, (classes, features): the log posterior is `X @ coef_.T + intercept_`, up to a constant."""
        return self._estimated()["weights"].T

    @property
    def intercept_(self) -> np.ndarray:
        return self._estimated()["bias"] + self.class_log_prior_

    def _estimated(self) -> dict[str, np.ndarray]:
        """Estimate on first use, so that a run of `partial_fit` calls pays for it once."""
        self._check_fitted()
        if not self._estimates:
            counts = self.feature_count_.T.ravel()
            width = len(self.classes_)
            places = (counts != 0).nonzero()[0]
            terms = places // width
            bounds = offsets(np.bincount(terms, minlength=self.n_features_in_))
            cells = SparseCounts(bounds, places - terms * width, counts[places], width)
            variant = formula(self._variant, self.class_count_, self.alpha)
            base, bias = variant.base_and_bias(cells)
            weights = np.tile(base, (len(cells), 1))
            weights.ravel()[places] += variant.own_weights(cells)
            self._estimates.update(weights=weights, bias=bias)
        return self._estimates

    def _log_posteriors(self, X: Any) -> np.ndarray:
        return self._counts(checks.matrix(self, X, sparse=True)) @ self.coef_.T + self.intercept_

    def _counts(self, X: Any) -> Any:
        if (X.data if hasattr(X, "tocsr") else X).min(initial=0) < 0:
            raise InputError(f"Negative values in data passed to {type(self).__name__}, which needs counts")
        return X

    def _log_priors(self, sizes: np.ndarray) -> np.ndarray:
        shares = sizes if self.fit_prior else np.ones(len(sizes))
        if self.class_prior is not None:
            shares = np.asarray(self.class_prior, dtype=np.float64)
            if shares.shape != sizes.shape or not (shares >= 0).all() or not shares.any():
                raise SettingError(f"class_prior needs a probability for each of the {len(sizes)} classes")
        with np.errstate(divide="ignore"):
            return np.log(shares / shares.sum())


def _class_sums(X: Any, classes: np.ndarray, weights: np.ndarray | None, count: int) -> np.ndarray:
    from scipy.sparse import coo_array, issparse

    if not issparse(X):
        rows = np.arange(len(X))
        return coo_array((np.ones(len(X)) if weights is None else weights, (classes, rows)), (count, len(X))) @ X
    sizes = np.diff(X.indptr)
    values = X.data.astype(np.float64, copy=False) if weights is None else X.data * weights.repeat(sizes)
    return (
        coo_array((values, (X.indices, classes.astype(X.indices.dtype).repeat(sizes))), (X.shape[1], count)).toarray().T
    )


class MultinomialNB(_NaiveBayes):
    """Each class has its own distribution over terms, from which a document's terms are drawn.

    Parameters
    ----------
    alpha : float
        What is added to every count.
    fit_prior : bool
        Take the classes' priors from their sizes, and not as equal.
    class_prior : array of shape (classes,), optional
        Priors to use instead, in the order of `classes_`.

    Examples
    --------
    >>> MultinomialNB().fit([[2, 0], [0, 3]], ["a", "b"]).predict([[1, 0]]).tolist()
    ['a']
    """

    _variant = "multinomial"

    @property
    def feature_log_prob_(self) -> np.ndarray:
        return self.coef_


class ComplementNB(_NaiveBayes):
    """A term speaks for a class by being unlikely in the others. Unlike scikit-learn's, it honours priors.

    Parameters
    ----------
    alpha : float
        What is added to every count.
    fit_prior : bool
        Take the classes' priors from their sizes, and not as equal.
    class_prior : array of shape (classes,), optional
        Priors to use instead, in the order of `classes_`.

    Examples
    --------
    >>> ComplementNB().fit([[2, 0], [0, 3]], ["a", "b"]).predict([[1, 0]]).tolist()
    ['a']
    """

    _variant = "complement"


class BernoulliNB(_NaiveBayes):
    """Each term is present or absent.

    Parameters
    ----------
    alpha : float
        What is added to every count.
    fit_prior : bool
        Take the classes' priors from their sizes, and not as equal.
    class_prior : array of shape (classes,), optional
        Priors to use instead, in the order of `classes_`.
    binarize : float
        A value above this is present.

    Examples
    --------
    >>> BernoulliNB().fit([[2, 0], [0, 3]], ["a", "b"]).predict([[1, 0]]).tolist()
    ['a']
    """

    _variant = "bernoulli"
    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True}

    def __init__(
        self, alpha: float = 1.0, fit_prior: bool = True, class_prior: Any = None, binarize: float = 0.0
    ) -> None:
        super().__init__(alpha, fit_prior, class_prior)
        self.binarize = binarize

    def _counts(self, X: Any) -> Any:
        return X > (self.binarize or 0.0)  # noqa: SIM300
