"""A QDA that only predicts, as a blend holds it: Cholesky factors in low precision, instead of moments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.gaussian.densities import Correlated
from textnb.classifiers.gaussian.lda_qda import DensityClassifier, GaussianClassifier
from textnb.classifiers.linear.classifier import LinearClassifier
from textnb.data.records import Label
from textnb.features.embeddings.embedding import Embedding
from textnb.features.embeddings.pretrained import Encoder
from textnb.stats import triangles
from textnb.util.value import Value

# With this much of a sphere in each covariance, no entry of a whitener is so large that its rounding matters.
_HALF_PRECISION_SPHERE = 0.1


class CompactGaussian(Value, DensityClassifier, frozen=True, tag="frozen_gaussian"):
    title: str
    embedding: Embedding
    centre: np.ndarray  # (columns,)
    varying: np.ndarray  # (columns,) bool
    scales: np.ndarray  # (columns,)
    means: np.ndarray  # (classes, columns), relative to the centre
    whiteners: np.ndarray  # (classes or 1 if shared, cells of a triangle), for columns divided by their scales
    slopes: np.ndarray  # (columns, classes), of a linear model whose scores are added
    biases: np.ndarray  # (classes,)

    def __post_init__(self) -> None:
        classes, columns = self.means.shape
        if not self.centre.shape == self.varying.shape == self.scales.shape == (columns,):
            raise ValueError("the Gaussian's arrays differ on the number of columns")
        if (self.slopes.shape, self.biases.shape) != ((columns, classes), (classes,)):
            raise ValueError("the Gaussian and its linear model do not match")
        if self.whiteners.shape not in {(count, triangles.cells(columns)) for count in (1, classes)}:
            raise ValueError("the Gaussian's means and covariances do not match")

    @classmethod
    def of(cls, model: GaussianClassifier) -> CompactGaussian:
        exact = model.densities
        assert isinstance(exact, Correlated)
        scales = 1 / np.max([whiten.diagonal() for whiten in exact.whiteners], axis=0)
        dtype = np.float16 if model.shrinkage.sphere >= _HALF_PRECISION_SPHERE else np.float32
        whiteners = np.stack([triangles.packed(whiten * scales).astype(dtype) for whiten in exact.whiteners])
        arrays = exact.centre, exact.varying, scales, exact.means, whiteners
        return cls(model.headline(), model.embedding, *arrays, np.zeros(exact.means.T.shape), np.zeros(exact.classes))

    def plus(self, linear: LinearClassifier, weight: float) -> CompactGaussian:
        """Take in a linear model of the same embedding, so that each record is embedded once for both."""
        assert linear.columns is not None
        slopes, biases = (weight * linear.by_class(part) for part in (linear.columns.weights, linear.bias[None]))
        return replace(self, title=f"{linear.kind} with {self.title}", slopes=slopes, biases=biases[0])

    def row_scores(self, rows: np.ndarray) -> np.ndarray:
        return self.densities.scores(rows) + np.nan_to_num(rows - self.centre, copy=False) @ self.slopes + self.biases

    @property
    def in_workers(self) -> bool:
        return self.embedding.in_workers and self.embedding.text is None

    @cached_property
    def densities(self) -> Correlated:
        classes, columns = self.means.shape
        whiteners = [np.tril(triangles.symmetric(triangle, columns)) / self.scales for triangle in self.whiteners]
        return Correlated(
            classes, np.arange(classes), self.centre, self.means, self.varying, np.zeros(classes), whiteners
        )

    @property
    def kind(self) -> str:
        return "logistic regression with QDA" if self.slopes.any() else "QDA"

    def headline(self) -> str:
        return self.title

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        text = self.embedding.text
        return {"dimensions": len(self.centre), **({"embedding": text.describe()} if isinstance(text, Encoder) else {})}
