"""What a model said of some unlabelled records, as sums that take the same room however many records there are."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from textnb.decide.predictions import STATUSES
from textnb.report.measure.judge import Judge

CONFIDENCE_EDGES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class DecisionTotals:
    decisions: np.ndarray  # (decisions,)
    statuses: np.ndarray  # (statuses,)
    confidences: np.ndarray  # (bins,) between CONFIDENCE_EDGES
    confidence: float  # the sum of the decisions' probabilities
    unfamiliar: float  # records, with those in which the model knows nothing

    @classmethod
    def of(cls, judge: Judge, predictions: Any, weights: np.ndarray) -> DecisionTotals:
        """`weights` says how much each record counts."""
        bins = CONFIDENCE_EDGES[1:-1].searchsorted(predictions.probability, side="right")
        return cls(
            judge.decision_counts(predictions, weights),
            np.bincount(predictions.status_codes, weights, minlength=len(STATUSES)),
            np.bincount(bins, weights, minlength=len(CONFIDENCE_EDGES) - 1),
            predictions.probability @ weights,
            is_unfamiliar(predictions) @ weights,
        )

    def __add__(self, other: DecisionTotals) -> DecisionTotals:
        return DecisionTotals(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))

    @property
    def records(self) -> float:
        return float(self.statuses.sum())

    @property
    def mean_confidence(self) -> float:
        return round(self.confidence / self.records, 9)  # The last digits depend on the order of the sum.

    @property
    def unfamiliar_share(self) -> float:
        return self.unfamiliar / self.records


def is_unfamiliar(predictions: Any) -> np.ndarray:
    return predictions.unfamiliar | ~predictions.evidence
