"""The labels given to a batch of records, any number to each."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from textnb.decide.predictions import Predictions, StatusRule
from textnb.decide.scores import Scores, sigmoid


class MultiLabelPredictions(Predictions):
    def __init__(self, rule: StatusRule, scores: Scores, logits: np.ndarray, chosen: np.ndarray) -> None:
        super().__init__(rule, scores)
        self.logits = logits  # (records, labels) each label's log odds
        self.chosen = chosen  # (records, labels) bool

    @cached_property
    def labels(self) -> list[Any]:
        """Each record's list of labels, the likeliest first."""
        rows, columns = self.chosen.nonzero()
        order = np.lexsort((-self.logits[rows, columns], rows))
        names = [self.decisions[column] for column in columns[order].tolist()]
        bounds = rows.searchsorted(np.arange(len(self) + 1)).tolist()
        return list(map(names.__getitem__, map(slice, bounds, bounds[1:])))

    @cached_property
    def probabilities(self) -> np.ndarray:
        return sigmoid(self.logits)

    @cached_property
    def log_odds(self) -> np.ndarray:
        """Those of the least sure of a record's decisions: that a chosen label applies, or that another does not."""
        return np.where(self.chosen, self.logits, -self.logits).min(axis=1)

    @cached_property
    def probability(self) -> np.ndarray:
        return sigmoid(self.log_odds)
