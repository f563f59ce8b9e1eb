"""The one decision stage that every method shares: scores to predictions, each with its status."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from textnb.data.labels import Labels
from textnb.decide.contributions import Explained
from textnb.decide.familiarity import DEFAULT_RATE, FamiliarityScale, signals_of
from textnb.decide.held_out import TO_SCORE_AFRESH
from textnb.decide.policy import Policy
from textnb.decide.predictions import NO_EVIDENCE, OK, UNFAMILIAR, UNSURE, Predictions
from textnb.decide.scores import Scores, sigmoid
from textnb.decide.thresholds import threshold_for_accuracy
from textnb.errors import ModelError


class Decider:
    """A policy worked out for one model. Its variants choose one label for each record, or any number."""

    def __init__(self, policy: Policy, labels: Labels, familiarity_scale: FamiliarityScale | None) -> None:
        self.policy = policy
        self.labels = labels
        self.decisions = labels.names
        self.familiarity_scale = familiarity_scale
        self.least_familiarity = self._least_familiarity()
        self.sure_log_odds = -math.inf  # what --target-accuracy comes to
        self.routed_share: float | None = None  # of held-out records, those that it leaves "ok"

    def __call__(self, scores: Scores) -> Predictions:
        return self.adapted(scores).predictions(scores)

    @property
    def notes(self) -> list[str]:
        """What the user should know of the policy."""
        if self.routed_share is None:
            return []
        return [
            f"for an accuracy of {100 * (self.policy.target_accuracy or 0):g}%, a record is ok from a probability of "
            f"{sigmoid(np.array(self.sure_log_odds)):.4g}; expect that of {self.routed_share:.1%} of the records"
        ]

    def adapted(self, scores: Scores) -> Self:
        """Return the decider for the records that these scores are a sample of. Only `--priors estimate` changes it."""
        return self

    def predictions(self, scores: Scores) -> Predictions:
        raise NotImplementedError

    def explain(
        self, pieces: Explained, exact: bool, scores: Scores, predictions: Any, top: int | None
    ) -> Iterator[Any]:
        """Yield each record's explanation. The contributions are `exact` if they are true log probabilities."""
        raise NotImplementedError

    def explanation_columns(self, explanations: list[Any], exact: bool, flat: bool) -> dict[str, Any]:
        """Return what `classify --explain` prints. A `flat` format, such as CSV, has the evidence as one string."""
        raise NotImplementedError

    def trial(self) -> tuple[Predictions, np.ndarray]:
        """Return predictions for independent held-out records that speak for today's model, and which are right."""
        raise NotImplementedError

    def status_codes(self, predictions: Predictions) -> np.ndarray:
        """Return each record's status: no-evidence overrides unsure, which overrides unfamiliar."""
        codes = predictions.unfamiliar * UNFAMILIAR
        for unsure in self.doubts(predictions):
            codes[unsure] = UNSURE
        return np.where(predictions.evidence, codes, NO_EVIDENCE)

    def doubts(self, predictions: Any) -> Iterator[np.ndarray]:
        """Yield, for each rule of the policy that can make a record unsure, which records it does."""
        if self.policy.min_confidence:
            yield predictions.probability < self.policy.min_confidence
        if self.routed_share is not None:
            yield predictions.log_odds < self.sure_log_odds

    def familiarity(self, predictions: Predictions) -> np.ndarray | None:
        if self.familiarity_scale is None or not len(predictions):
            return None
        signals = signals_of(predictions.scores.familiarity, predictions.confidence, len(predictions))
        return self.familiarity_scale.familiarity(signals)

    def meet_target_accuracy(self) -> None:
        """Set `sure_log_odds`. A variant calls this last, as it depends on the rest of the policy."""
        self.routed_share = None
        if self.policy.target_accuracy is None:
            return
        predictions, right = self.trial()
        if not len(right):
            raise ModelError(
                "--target-accuracy needs held-out scores, and this model has none since it was merged, changed much in "
                f"size, was trained without labels or was exported very small; {TO_SCORE_AFRESH}"
            )
        accepted = predictions.status_codes == OK
        log_odds = predictions.log_odds[accepted]
        self.sure_log_odds = threshold_for_accuracy(log_odds, right[accepted], self.policy.target_accuracy)
        self.routed_share = float((log_odds >= self.sure_log_odds).sum() / len(right))

    def _least_familiarity(self) -> float:
        rate = self.policy.unfamiliar_rate
        if self.familiarity_scale is not None:
            return self.familiarity_scale.cutoff(DEFAULT_RATE if rate is None else rate)
        if rate:
            raise ModelError(
                "--unfamiliar-rate is for models of text or vectors that have held-out scores; it is not for mail or "
                "tables, and a model from textnb 0.1 must be trained again for it"
            )
        return -math.inf
