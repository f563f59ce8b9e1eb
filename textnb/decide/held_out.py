"""Scores that training records got from a model that had not seen them. They hold no text."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple, replace

from textnb.arrays import ranks_within
from textnb.decide.scores import Scores
from textnb.value import Value

MOST_SCORES = 500_000  # rows times classes
MOST_ROWS = 20_000
_STALENESS_OF_MISSING_A_CLASS = 0.1


class HeldOut(Value, frozen=True):
    digests: np.ndarray  # (rows,) uint64
    classes: np.ndarray  # (rows,) the true ones
    values: np.ndarray  # (rows, classes) float32
    evidence: np.ndarray  # (rows,) bool
    stands_for: np.ndarray  # (rows,) how many learned records each row represents
    freshness: np.ndarray  # (rows,) 1 when scored, falling as edits make the model a different one

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or {len(column) for column in astuple(self)} != {len(self.values)}:
            raise ValueError("the held-out columns differ in length")

    @classmethod
    def of(cls, scores: Scores, digests: np.ndarray, classes: np.ndarray, class_counts: np.ndarray) -> HeldOut:
        """Take scores for a sample of records, of which there are `class_counts` in all."""
        sampled = np.bincount(classes, minlength=len(class_counts))
        values = (scores.values - scores.values.max(axis=1, keepdims=True, initial=-np.inf)).clip(-1e30)
        stands_for = (class_counts[classes] / sampled[classes]).astype(np.float32)
        fresh = np.ones(len(classes), dtype=np.float32)
        return cls(digests, classes.astype(np.int32), values.astype(np.float32), scores.evidence, stands_for, fresh)

    @classmethod
    def join(cls, parts: Sequence[HeldOut]) -> HeldOut:
        """Pool rows, and keep as many as is worth saving: the freshest, but every class's best first."""
        pooled = cls(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))
        width = max(pooled.values.shape[1], 1)
        pooled = pooled.take(np.lexsort((pooled.classes, pooled.digests, -pooled.freshness)))
        most = min(MOST_ROWS, MOST_SCORES // width)
        later = ranks_within(pooled.classes) >= most // (4 * width)
        kept = pooled.take(np.sort(later.argsort(kind="stable")[:most]))
        share = kept._class_sums(kept.stands_for)[kept.classes] / pooled._class_sums(pooled.stands_for)[kept.classes]
        return replace(kept, stands_for=(kept.stands_for / share).astype(np.float32))

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def scores(self) -> Scores:
        return Scores(self.values.astype(np.float64), self.evidence)

    def take(self, rows: np.ndarray) -> HeldOut:
        return HeldOut(*(column[rows] for column in astuple(self)))

    def weights(self, class_counts: np.ndarray) -> np.ndarray:
        """Weigh rows so that each class has its share of the records, and fresh rows most of that."""
        weights = self.stands_for.astype(np.float64) * self.freshness
        return weights * class_counts[self.classes] / self._class_sums(weights)[self.classes]

    def least_freshness(self) -> float:
        """Return the mean freshness of the class whose rows are stalest."""
        weights = self.stands_for.astype(np.float64) * self.freshness
        totals = self._class_sums(weights)
        return float((self._class_sums(weights * self.freshness)[totals > 0] / totals[totals > 0]).min(initial=1))

    def carried_over(self, positions: np.ndarray, before: np.ndarray, after: np.ndarray) -> HeldOut:
        """Return these rows for an edited model, given where their classes went and the records per class."""
        kept, survives = self.take(positions[self.classes] >= 0), positions >= 0
        values = kept.values.min(axis=1, keepdims=True, initial=0).repeat(len(after), axis=1)
        values[:, positions[survives]] = kept.values[:, survives]
        shared = np.minimum(before[survives], after[positions[survives]]).sum()
        likeness = (shared / max(before.sum() + after.sum() - shared, 1)) ** 2
        if survives.sum() < len(after):
            likeness *= _STALENESS_OF_MISSING_A_CLASS
        freshness = (kept.freshness * np.float32(likeness)).clip(1e-12)
        return replace(kept, classes=positions[kept.classes].astype(np.int32), values=values, freshness=freshness)

    def _class_sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.classes, values, minlength=self.values.shape[1])
