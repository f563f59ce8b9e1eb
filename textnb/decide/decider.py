"""The one decision stage that every method shares: posteriors to labels and statuses."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from textnb.data.labels import Labels
from textnb.decide.calibration import Calibration
from textnb.decide.costs import cheapest, loss_matrix
from textnb.decide.held_out import TO_SCORE_AFRESH, HeldOut
from textnb.decide.policy import Policy
from textnb.decide.predictions import NO_EVIDENCE, OK, UNSURE, Predictions, SingleLabelPredictions
from textnb.decide.priors import check_priors, log_priors, parse_priors
from textnb.decide.scores import Contributions, Scores, log_odds, softmax, without
from textnb.decide.thresholds import threshold_for_rate
from textnb.errors import ModelError, SettingError
from textnb.mail import cutoffs


class Decider:
    """A policy worked out for one model. It turns scores into predictions, and gives each its status."""

    def __init__(self, policy: Policy, labels: Labels) -> None:
        self.policy = policy
        self.labels = labels
        self.decisions = labels.names

    def __call__(self, scores: Scores) -> Predictions:
        return self.predictions(scores)

    def predictions(self, scores: Scores) -> Predictions:
        raise NotImplementedError

    def explain(
        self, contributions: Iterable[Contributions], exact: bool, scores: Scores, predictions: Any, top: int | None
    ) -> Iterator[Any]:
        """Yield each record's explanation. The contributions are `exact` if they are true log probabilities."""
        raise NotImplementedError

    def explanation_columns(self, explanations: list[Any], exact: bool, flat: bool) -> dict[str, Any]:
        """Return what `classify --explain` prints. A `flat` format, such as CSV, has the evidence as one string."""
        raise NotImplementedError

    def status_codes(self, predictions: Any) -> np.ndarray:
        codes = np.where(self.is_unsure(predictions), UNSURE, OK)
        return np.where(predictions.evidence, codes, NO_EVIDENCE)

    def is_unsure(self, predictions: Any) -> np.ndarray:
        if self.policy.min_confidence:
            return predictions.probability < self.policy.min_confidence
        return np.zeros(len(predictions), dtype=bool)


class SingleLabelDecider(Decider):
    def __init__(
        self,
        policy: Policy,
        labels: Labels,
        class_counts: np.ndarray,
        model_log_priors: np.ndarray,
        calibration: Calibration,
        held_out: HeldOut,
        mail: bool = False,
    ) -> None:
        super().__init__(policy, labels)
        self.calibration = calibration
        self.log_priors = model_log_priors
        self.losses = None
        self._immature = mail and not cutoffs.has_seen_enough(class_counts)
        if policy.priors is not None:
            priors = parse_priors(policy.priors)
            check_priors(priors, labels.find, len(class_counts))
            self.log_priors = log_priors(priors, class_counts, labels.position)
        if policy.costs is not None:
            self.decisions, self.losses = loss_matrix(policy.costs, labels.names, labels.position)
        self.positive = None if policy.positive is None else labels.find(policy.positive)
        self.least_log_odds = self._least_log_odds(held_out, class_counts)
        self.spam = self._spam_class(mail)
        ham = class_counts.sum() - (0 if self.spam is None else class_counts[self.spam])
        self.cutoffs = cutoffs.band(policy.spam_cutoff, policy.ham_cutoff, float(ham))

    def predictions(self, scores: Scores) -> SingleLabelPredictions:
        log_posteriors = self.calibration.log_posteriors(scores, self.log_priors)
        return SingleLabelPredictions(self, scores, log_posteriors, self._choose(log_posteriors))

    def explain(
        self, contributions: Iterable[Contributions], exact: bool, scores: Scores, predictions: Any, top: int | None
    ) -> Iterator[Any]:
        from textnb.decide.explain import explanations

        return explanations(contributions, exact, scores, predictions, self.calibration, self.log_priors, top)

    def explanation_columns(self, explanations: list[Any], exact: bool, flat: bool) -> dict[str, Any]:
        from textnb.decide.explain import columns

        return columns(explanations, exact, flat)

    def _choose(self, log_posteriors: np.ndarray) -> np.ndarray:
        if self.losses is not None:
            return cheapest(softmax(log_posteriors), self.losses)
        if self.least_log_odds is not None and self.positive is not None:
            reached = log_odds(log_posteriors, self.positive) >= self.least_log_odds - 1e-12
            return np.where(reached, self.positive, without(log_posteriors, self.positive).argmax(axis=1))
        spam_cutoff, ham_cutoff = self.cutoffs
        classes = log_posteriors.shape[1]
        # Only cutoffs that the likeliest class may fail to meet, or another may meet, move the decision.
        if self.spam is not None and classes > 1 and not ham_cutoff < 1 / classes <= 0.5 < spam_cutoff:
            chance = softmax(log_posteriors)[:, self.spam]
            likeliest = log_posteriors.argmax(axis=1)
            other = np.where(chance <= ham_cutoff, without(log_posteriors, self.spam).argmax(axis=1), likeliest)
            return np.where(chance >= spam_cutoff, self.spam, other)
        return log_posteriors.argmax(axis=1)

    def is_unsure(self, predictions: Any) -> np.ndarray:
        unsure = super().is_unsure(predictions) | self._immature
        if self.spam is not None:
            unsure |= cutoffs.is_unsure(predictions.probabilities[:, self.spam], *self.cutoffs)
        return unsure

    def _least_log_odds(self, rows: HeldOut, class_counts: np.ndarray) -> float | None:
        threshold = self.policy.threshold
        rate = self.policy.max_fpr
        if threshold is None and rate is None:
            return None
        if self.positive is None:
            raise SettingError("--threshold and --max-fpr need --positive LABEL, the label that they are about")
        if rate is not None:
            negatives = rows.current(class_counts, against=self.positive)
            if not len(negatives):
                raise ModelError(
                    "--max-fpr needs held-out scores, and this model has none since it was merged, gained much of that "
                    f"label, changed much in size or was exported very small; {TO_SCORE_AFRESH}"
                )
            scores = self.calibration.log_posteriors(negatives.scores, self.log_priors)
            return threshold_for_rate(log_odds(scores, self.positive), rate)
        return -math.inf if not threshold else math.inf if threshold == 1 else math.log(threshold / (1 - threshold))

    def _spam_class(self, mail: bool) -> int | None:
        """Return the class that the cutoffs are about, if they apply: when given, and by default to mail."""
        spam = Labels(self.labels.names, exact=False).position("spam") if self.positive is None else self.positive
        if self.policy.spam_cutoff is None and self.policy.ham_cutoff is None:
            return spam if mail and self.losses is None and self.least_log_odds is None else None
        if spam is None:
            raise SettingError("the cutoffs need a label called 'spam', or --positive LABEL")
        return spam
