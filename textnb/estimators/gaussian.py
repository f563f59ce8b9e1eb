"""Gaussian classes on a matrix of numbers. NaN marks a missing cell."""

from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from textnb.classifiers.gaussian.covariance import FORMS, Covariances, Family, Shrinkage
from textnb.classifiers.gaussian.densities import Densities
from textnb.classifiers.gaussian.units import are_one_length, length_range
from textnb.decide.calibration import Calibration
from textnb.errors import InputError, SettingError
from textnb.estimators import checks
from textnb.estimators.base import Discriminant
from textnb.estimators.output import Transformer
from textnb.estimators.tuning_rows import TuningRows
from textnb.stats.moments import Moments, ratio


class _Estimate(NamedTuple):
    covariances: Covariances
    shrinkage: Shrinkage
    calibration: Calibration  # with one multiplier for all rows, so that LDA stays linear
    densities: Densities


class _Gaussian(Discriminant):
    """`shrinkage` is "auto" (chosen, and the posteriors calibrated, on held-out rows) or the share of a sphere in each
    covariance: 0 is the maximum-likelihood estimate. `priors` are in the order of `classes_`.
    """

    _family: ClassVar[Family]
    _input_tags: ClassVar[dict[str, bool]] = {"allow_nan": True}
    moments_: Moments

    def __init__(self, shrinkage: float | str = "auto", priors: Any = None) -> None:
        self.shrinkage = shrinkage
        self.priors = priors

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        vars(self).pop("classes_", None)
        self._add(X, y, None, sample_weight, at_once=True)._estimated()
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows. New classes may appear at any time; `classes` only declares some early."""
        return self._add(X, y, classes, sample_weight, at_once=False)

    def _add(self, X: Any, y: Any, classes: Any, sample_weight: Any, at_once: bool) -> Self:
        if self.shrinkage != "auto" and not (isinstance(self.shrinkage, Real) and 0 <= float(self.shrinkage) <= 1):
            raise SettingError(f'shrinkage must be "auto" or from 0 to 1, not {self.shrinkage!r}')
        known = getattr(self, "classes_", None)
        X = checks.matrix(self, X, reset=known is None, allow_nan=True)
        y = checks.targets(y, len(X))
        weights = checks.weights(sample_weight, len(X))
        classes, positions, labels = checks.grown_classes(known, y, classes)
        if known is None:  # Shrinkage takes weights for numbers of rows, so those that were scaled down are scaled up.
            self._weight_unit = 1.0 if weights is None else min(float(weights[weights > 0].mean()), 1.0)
        weights = (np.ones(len(X)) if weights is None else weights) / self._weight_unit
        moments = Moments.of(X, labels, len(classes), FORMS[self._family], weights)
        if not np.isfinite(moments.squares).all():
            raise InputError("Input X contains numbers too large to square; rescale it")
        rows = TuningRows.of(X, labels, weights, at_once) if self.shrinkage == "auto" else None
        lengths = length_range(X)
        if known is not None:
            moments += self.moments_.reindex_classes(positions, len(classes))
            rows = rows.after(self._rows, positions) if rows and self._rows else rows
            lengths = min(lengths[0], self._lengths[0]), max(lengths[1], self._lengths[1])
        self.priors_ = self._priors(moments.counts)
        self.classes_ = classes
        self.moments_ = moments
        self.means_ = moments.means
        self.class_count_ = moments.counts * self._weight_unit
        self._rows: TuningRows | None = rows
        self._lengths: tuple[float, float] = lengths
        self._sphere = 0.0 if rows else float(self.shrinkage)
        self._estimates: dict[str, _Estimate] = {}
        return self

    @property
    def shrinkage_(self) -> Shrinkage:
        """The amounts used: `.pooled` toward the pooled covariance, and `.sphere` toward a sphere."""
        return self._estimated().shrinkage

    def _estimated(self) -> _Estimate:
        """Estimate on first use, so that a run of `partial_fit` calls pays for it once."""
        self._check_fitted()
        if not self._estimates:
            covariances = Covariances(self.moments_, self._family)
            if self._rows is not None:
                shrinkage, calibration = self._rows.tuned(self.moments_, self._family)
            else:
                variance = float(covariances.overall @ covariances.varying)
                shrinkage = Shrinkage(0.0, self._sphere, are_one_length(self._lengths, variance))
                calibration = Calibration.none(len(self.classes_))
            self._estimates["model"] = _Estimate(covariances, shrinkage, calibration, covariances.densities(shrinkage))
        return self._estimates["model"]

    def _log_posteriors(self, X: Any) -> np.ndarray:
        estimate = self._estimated()
        scores = estimate.densities.scores(checks.matrix(self, X, allow_nan=True))
        calibration = estimate.calibration if self.priors is None else estimate.calibration.for_given_priors()
        log_priors = np.log(self.priors_, out=np.zeros(len(self.priors_)), where=self.priors_ > 0)
        scores = calibration.multipliers(scores) * scores + calibration.biases + calibration.prior_weight * log_priors
        return np.where(self.priors_ > 0, scores, -np.inf)

    def _priors(self, counts: np.ndarray) -> np.ndarray:
        shares = counts if self.priors is None else np.asarray(self.priors, dtype=np.float64)
        if shares.shape != counts.shape or not (shares >= 0).all() or not 0 < shares.sum() < np.inf:
            raise SettingError(f"priors needs a probability for each of the {len(counts)} classes")
        return shares / shares.sum()


class QDA(_Gaussian):
    """Quadratic discriminant analysis: each class has its own covariance."""

    _family = "qda"


class GaussianNB(_Gaussian):
    """Gaussian Naive Bayes: each class has its own variances, and the columns are independent."""

    _family = "gaussian"

    @property
    def theta_(self) -> np.ndarray:
        return self.means_

    @property
    def var_(self) -> np.ndarray:
        """The variances before shrinkage, (classes, features)."""
        return ratio(self.moments_.scatter, self.moments_.present)


class LDA(_Gaussian, Transformer):
    """Linear discriminant analysis: the classes share one covariance. `transform` is Fisher's projection."""

    _family = "lda"

    def __init__(self, shrinkage: float | str = "auto", priors: Any = None, n_components: int | None = None) -> None:
        super().__init__(shrinkage, priors)
        self.n_components = n_components

    @property
    def coef_(self) -> np.ndarray:
        """`decision_function` is `X @ coef_.T + intercept_`. With two classes there is one row."""
        estimate = self._estimated()
        weights = np.zeros(self.means_.shape)
        weights[estimate.covariances.live] = estimate.densities.hyperplanes[0].T  # type: ignore[attr-defined]
        weights *= estimate.calibration.multipliers(weights)
        return (weights[1:] - weights[:1] if len(weights) == 2 else weights) * estimate.covariances.varying

    @property
    def intercept_(self) -> np.ndarray:
        return self.decision_function(np.zeros((1, self.means_.shape[1]))).ravel()

    @property
    def scalings_(self) -> np.ndarray:
        """Fisher's axes, (features, components), best first."""
        return self._fisher()[0]

    @property
    def explained_variance_ratio_(self) -> np.ndarray:
        return self._fisher()[1]

    def transform(self, X: Any) -> np.ndarray:
        """Project onto the axes that best part the classes. A missing cell counts as its column's mean."""
        centre = self._estimated().covariances.centre
        axes = self.scalings_
        rows = checks.matrix(self, X, allow_nan=True)
        blocks = np.array_split(rows, 1 + rows.size // 1_000_000)
        return self._contained(
            np.concatenate([np.nan_to_num(block - centre, copy=False) @ axes for block in blocks]), X
        )

    def fit_transform(self, X: Any, y: Any, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, y, sample_weight).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"lda{number}" for number in range(self.scalings_.shape[1])], dtype=object)

    def _fisher(self) -> tuple[np.ndarray, np.ndarray]:
        estimate = self._estimated()
        axes, shares = estimate.covariances.fisher(estimate.densities)
        if self.n_components is not None and not 1 <= self.n_components <= axes.shape[1]:
            raise SettingError(f"n_components must be from 1 to {axes.shape[1]} (classes less one, or features)")
        return axes[:, : self.n_components], shares[: self.n_components]
