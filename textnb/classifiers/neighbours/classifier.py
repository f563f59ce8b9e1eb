"""A classifier that assumes no shape, and keeps its training rows instead."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from textnb.classifiers.base import Classifier
from textnb.classifiers.cross_validation import with_absent_classes_last
from textnb.classifiers.dense import score_embedded
from textnb.classifiers.dense_explain import contributions
from textnb.classifiers.gaussian.centroids import class_sums, embedded_width, familiarity_by
from textnb.classifiers.neighbours.votes import Points, vote_scores
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores, softmax
from textnb.features.embeddings.embedding import Embedding
from textnb.util.value import Value

_BLOCK_VOTES = 2_000_000


class NeighboursClassifier(Value, Classifier, frozen=True, tag="neighbours"):
    embedding: Embedding
    centre: np.ndarray  # (dimensions,)
    scale: np.ndarray  # (dimensions,)
    points: Points
    classes: int
    neighbours: int | None = None  # None for a kernel density
    bandwidth: float = 1.0

    def __post_init__(self) -> None:
        if not self.centre.shape == self.scale.shape == self.points.rows.shape[1:]:
            raise ValueError("the stored rows do not match their scales")

    @property
    def in_workers(self) -> bool:
        return False  # The search has threads of its own, which share the stored rows.

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return self.points.class_sizes(self.classes)

    def score(self, batch: Batch) -> Scores:
        return score_embedded(self.embedding, batch, self._scores, familiarity_by(self.centroids))

    @cached_property
    def centroids(self) -> np.ndarray:
        width = embedded_width(self.embedding, len(self.centre))
        sums = class_sums(self.points.rows[:, :width], self.points.labels, self.points.copies, self.classes)
        return sums / np.maximum(self.class_sizes, 1)[:, None] + self.centre[:width]

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        step = max(1, _BLOCK_VOTES // (self.neighbours or 1))
        blocks = (
            scaled_rows(rows[at : at + step], self.centre, self.scale) for at in range(0, max(len(rows), 1), step)
        )
        return np.concatenate([self.trying([self.neighbours or self.bandwidth], block)[0] for block in blocks])

    def trying(self, choices: Sequence[Any], rows: np.ndarray) -> np.ndarray:
        """Score scaled rows with each number of neighbours, or each bandwidth."""
        if self.neighbours is None:
            return with_absent_classes_last(self.points.log_densities(rows, choices, self.classes))
        return vote_scores(self.points.votes(rows, choices, self.classes), self.class_sizes)

    def explain(self, batch: Batch) -> Contributions:
        return contributions(self.embedding, batch, self._soft_votes if self.neighbours else self._scores, self.centre)

    def _soft_votes(self, rows: np.ndarray) -> np.ndarray:
        """Share the votes out by a kernel. Counted, they jump, and a small step would seem to do nothing or all."""
        sizes = self.class_sizes
        scaled = scaled_rows(rows, self.centre, self.scale)
        densities = self.points.log_densities(scaled, [self._reach], self.classes)[0]
        return vote_scores((self.neighbours or 1) * softmax(densities + np.log(np.maximum(sizes, 1))), sizes)

    @cached_property
    def _reach(self) -> float:
        """The bandwidth of a kernel about as wide as a neighbourhood. Few data spread in over sixty directions."""
        return self.points.typical_distance(self.neighbours or 1) / np.sqrt(min(len(self.centre), 60) + 2)

    def headline(self) -> str:
        rule = f"Parzen densities of bandwidth {self.bandwidth:g} on"
        if self.neighbours is not None:
            rule = f"the {self.neighbours:,} nearest of"
        return f"{rule} {self.points.copies.sum():,} rows, by {self.embedding}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        choice = {"bandwidth": self.bandwidth} if self.neighbours is None else {"neighbours": self.neighbours}
        return {"dimensions": len(self.centre), "stored_rows": len(self.points.rows), **choice}


def scaled_rows(rows: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    scaled = rows - centre
    scaled /= scale
    return scaled.clip(-1e15, 1e15, out=scaled).astype(np.float32)  # Squares must fit in a float32.
