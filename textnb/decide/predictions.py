"""Decisions for a batch of records. Each column is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from textnb.decide.scores import log_odds, softmax

_STATUSES = np.array(["ok", "unsure", "no-evidence"], dtype=object)


class Predictions:
    def __init__(
        self,
        decisions: np.ndarray,
        log_posteriors: np.ndarray,
        choices: np.ndarray,
        evidence: np.ndarray,
        is_unsure: Callable[[Predictions], np.ndarray],
    ) -> None:
        self.decisions = decisions  # the model's labels, then any further decisions of a loss matrix
        self.log_posteriors = log_posteriors  # (records, classes), up to a constant per record
        self.choices = choices  # (records,), into decisions
        self.evidence = evidence  # (records,) bool
        self._is_unsure = is_unsure

    def __len__(self) -> int:
        return len(self.choices)

    def __repr__(self) -> str:
        return f"<Predictions for {len(self):,} records: labels, probability, log_odds, status, probabilities>"

    @property
    def labels(self) -> list[Any]:
        """The decision for each record."""
        return self.decisions[self.choices].tolist()

    @cached_property
    def classes(self) -> np.ndarray:
        """The class that `probability` is about: the decision, or the likeliest class if the decision is none."""
        if len(self.decisions) == (classes := self.log_posteriors.shape[1]):
            return self.choices
        return np.where(self.choices < classes, self.choices, self.log_posteriors.argmax(axis=1))

    @cached_property
    def probabilities(self) -> np.ndarray:
        return np.ascontiguousarray(softmax(self.log_posteriors))

    @cached_property
    def log_odds(self) -> np.ndarray:
        return log_odds(self.log_posteriors, self.classes)

    @cached_property
    def probability(self) -> np.ndarray:
        return self.probabilities[np.arange(len(self)), self.classes]

    @cached_property
    def status(self) -> list[str]:
        return _STATUSES[np.where(self.evidence, self._is_unsure(self), 2)].tolist()

    def columns(self) -> dict[str, Any]:
        """Return what `textnb classify` prints for each record."""
        return {"label": self.labels, "probability": self.probability, "log_odds": self.log_odds, "status": self.status}
