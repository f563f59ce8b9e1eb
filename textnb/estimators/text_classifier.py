"""`textnb.train` as an estimator."""

from typing import Any, ClassVar, Self

import numpy as np

from textnb.api import train, train_model
from textnb.data.records import Batch
from textnb.engine.scheduling import make_workers
from textnb.errors import InputError
from textnb.estimators import checks
from textnb.estimators.base import ClassifierEstimator
from textnb.estimators.vectorizer import TEXT_INPUT
from textnb.readers.from_python import as_batch, as_dataset

_MOST_COPIES = 100
_MOST_RECORDS = 10_000_000  # that whole weights may stand for, before they too are scaled
_FRACTION_STEPS = 10


class TextClassifier(ClassifierEstimator):
    """From raw texts to labels. The parameters are those of `textnb.train`; the fitted `Model` is `model_`.

    Counts are whole numbers, so `sample_weight` repeats records. Weights that are not whole, or are huge, are first
    scaled and rounded to whole ones.
    """

    _input_tags: ClassVar[dict[str, bool]] = TEXT_INPUT

    def __init__(
        self,
        method: str = "auto",
        alpha: float | None = None,
        ngrams: int | None = None,
        min_count: int | None = None,
        max_features: int | None = None,
        stop_words: Any = None,
        token_pattern: str | None = None,
        hash_bits: int | None = None,
        priors: Any = None,
        calibrate: bool | None = None,
        embed: Any = None,
        dimensions: int | None = None,
        shrinkage: float | None = None,
        neighbours: int | None = None,
        bandwidth: float | None = None,
        jobs: int | None = None,
        subwords: bool | None = None,
        embed_prefix: str | None = None,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.ngrams = ngrams
        self.min_count = min_count
        self.max_features = max_features
        self.stop_words = stop_words
        self.token_pattern = token_pattern
        self.hash_bits = hash_bits
        self.priors = priors
        self.calibrate = calibrate
        self.embed = embed
        self.dimensions = dimensions
        self.shrinkage = shrinkage
        self.neighbours = neighbours
        self.bandwidth = bandwidth
        self.jobs = jobs
        self.subwords = subwords
        self.embed_prefix = embed_prefix

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.model_ = train(_weighted(X, y, sample_weight), **self.get_params())
        self.classes_ = self.model_.classes_
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more records. The first call tunes the settings; new classes may appear at any time."""
        batch = _weighted(X, y, sample_weight)
        if self.__sklearn_is_fitted__():
            self.model_.learn(batch, jobs=self.jobs)
        else:
            settings = {"exact_labels": True, **self.get_params()}
            workers = make_workers(settings.pop("jobs"))
            self.model_ = train_model(as_dataset(batch), settings, workers, fewest_classes=1)
        self.classes_ = self.model_.classes_
        return self

    def _log_posteriors(self, X: Any) -> np.ndarray:
        predictions: Any = self.model_.classify(checks.one_column(X))
        return predictions.log_posteriors


def _weighted(X: Any, y: Any, sample_weight: Any) -> Batch:
    if y is None:
        raise InputError("a classifier requires y to be passed, but the target y is None")
    batch = as_batch(checks.one_column(X), np.ravel(y) if getattr(y, "shape", ())[1:] == (1,) else y)
    if (weights := checks.weights(sample_weight, len(batch))) is None:
        return batch
    if (weights != weights.round()).any() or weights.sum() > _MOST_RECORDS:
        scale = min(
            _FRACTION_STEPS / weights[weights > 0].min(), _MOST_COPIES / weights.mean(), _MOST_RECORDS / weights.sum()
        )
        weights = np.maximum(weights * scale, weights > 0).round()
        weights /= np.gcd.reduce(weights.astype(int))
    return batch.take(np.arange(len(batch)).repeat(weights.astype(int)))
