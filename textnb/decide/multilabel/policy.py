"""The decision stage of multi-label models: a yes or no for each label."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from textnb.data.labels import Labels
from textnb.decide.multilabel.calibration import MultiLabelCalibration
from textnb.decide.multilabel.stacking import sigmoid
from textnb.decide.policy import Policy
from textnb.decide.scores import Scores
from textnb.errors import SettingError

_STATUSES = np.array(["ok", "unsure", "no-evidence"], dtype=object)
_FOR_ONE_LABEL = ("costs", "max_fpr", "priors", "spam_cutoff", "ham_cutoff")


class MultiLabelDecider:
    def __init__(self, policy: Policy, labels: Labels, calibration: MultiLabelCalibration) -> None:
        for name in (name for name in _FOR_ONE_LABEL if getattr(policy, name) is not None):
            raise SettingError(
                f"--{name.replace('_', '-')} is for models that choose one label; a multi-label model takes "
                "--threshold P, for all labels or for a --positive LABEL"
            )
        self.policy = policy
        self.labels = labels
        self.decisions = labels.names
        self.calibration = calibration
        self.thresholds = calibration.thresholds.copy()
        which = slice(None) if policy.positive is None else labels.find(policy.positive)
        if policy.threshold is not None:
            self.thresholds[which] = policy.threshold

    def __call__(self, scores: Scores) -> MultiLabelPredictions:
        return MultiLabelPredictions(self, self.calibration.logits(scores), scores.evidence)


class MultiLabelPredictions:
    def __init__(self, decider: MultiLabelDecider, logits: np.ndarray, evidence: np.ndarray) -> None:
        self._decider = decider
        self.logits = logits  # (records, labels) each label's log odds
        self.evidence = evidence  # (records,) bool
        self.probabilities = sigmoid(logits)
        # A low threshold is no reason to tag a record of which nothing is known.
        self.chosen = (self.probabilities >= decider.thresholds) & (evidence[:, None] | (logits > 0))

    def __len__(self) -> int:
        return len(self.logits)

    @cached_property
    def labels(self) -> list[list[Any]]:
        """Each record's labels, the likeliest first."""
        rows, columns = self.chosen.nonzero()
        order = np.lexsort((-self.logits[rows, columns], rows))
        names = [self._decider.decisions[column] for column in columns[order].tolist()]
        bounds = rows.searchsorted(np.arange(len(self) + 1)).tolist()
        return list(map(names.__getitem__, map(slice, bounds, bounds[1:])))

    @cached_property
    def log_odds(self) -> np.ndarray:
        """Those of the least sure of a record's decisions: that a chosen label applies, or that another does not."""
        return np.where(self.chosen, self.logits, -self.logits).min(axis=1)

    @cached_property
    def probability(self) -> np.ndarray:
        return sigmoid(self.log_odds)

    @cached_property
    def status(self) -> list[str]:
        unsure = self.probability < (self._decider.policy.min_confidence or 0)
        return _STATUSES[np.where(self.evidence, unsure, 2)].tolist()

    def columns(self) -> dict[str, Any]:
        """Return what `textnb classify` prints for each record."""
        return {"label": self.labels, "probability": self.probability, "log_odds": self.log_odds, "status": self.status}
