"""Vectors and table columns on one scale, and a linear model's weights on them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textnb.decide.scores import Scores
from textnb.methods.base import Contributions
from textnb.methods.embedding import Embedding
from textnb.methods.embedding_shares import contributions
from textnb.models.shrinkage import are_directions
from textnb.records import Batch
from textnb.stats.moments import Moments, ratio
from textnb.value import Value


class Scaling(NamedTuple):
    """Centres rows and brings them to about unit length, so that one penalty suits columns in any units."""

    centre: np.ndarray  # (columns,)
    factors: np.ndarray  # (columns,)

    @classmethod
    def of(cls, rows: np.ndarray, copies: np.ndarray, text_width: int) -> Scaling:
        moments = Moments.of(rows, np.zeros(len(rows), dtype=np.intp), 1, "diagonal", copies.astype(np.float64))
        centre, variances = moments.means[0], ratio(moments.scatter, moments.present)[0]
        varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)
        # Scaled by its own spread, a rare category would escape the penalty.
        variances[((rows == 0) | (rows == 1) | np.isnan(rows)).all(axis=0)] = 0.25
        # An embedding's columns share one unit.
        if shared := rows.shape[1] if are_directions(rows) else text_width:
            variances[:shared] = variances[:shared].mean()
        return cls(centre, varies / np.sqrt(np.maximum(variances * max(varies.sum(), 1), 1e-300)))

    def applied(self, rows: np.ndarray) -> np.ndarray:
        """A missing cell becomes the column's mean."""
        return np.nan_to_num((rows - self.centre) * self.factors, copy=False)


class ColumnWeights(Value, frozen=True):
    embedding: Embedding
    centre: np.ndarray  # (columns,)
    weights: np.ndarray  # (columns, outputs), in the columns' own units

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.centre.shape != self.weights.shape[:1]:
            raise ValueError("the columns and their weights differ in number")

    def __str__(self) -> str:
        return str(self.embedding)

    def score(self, batch: Batch) -> Scores:
        return self.embedding.scored(batch, self._scores)

    def explain(self, batch: Batch) -> Iterator[Contributions]:
        return contributions(self.embedding, batch, self._scores, self.centre)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(rows - self.centre, copy=False) @ self.weights
