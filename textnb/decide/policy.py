"""The one decision stage that every method shares: posteriors to labels and statuses."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from textnb.data.labels import Labels
from textnb.decide.calibration import Calibration
from textnb.decide.costs import Costs, cheapest, loss_matrix
from textnb.decide.held_out import TO_SCORE_AFRESH, HeldOut
from textnb.decide.predictions import Predictions
from textnb.decide.priors import check_priors, log_priors, parse_priors
from textnb.decide.scores import Scores, log_odds, softmax, without
from textnb.decide.thresholds import threshold_for_rate
from textnb.errors import ModelError, SettingError
from textnb.mail import cutoffs


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    """How the user wants decisions made. With nothing set, the likeliest label wins."""

    costs: Costs | None = None
    positive: Any = None
    threshold: float | None = None
    max_fpr: float | None = None
    min_confidence: float | None = None
    priors: Any = None
    spam_cutoff: float | None = None
    ham_cutoff: float | None = None

    def __post_init__(self) -> None:
        for name in ("threshold", "min_confidence", "spam_cutoff", "ham_cutoff"):
            if (value := getattr(self, name)) is not None and (isinstance(value, str) or not 0 <= value <= 1):
                raise SettingError(f"--{name.replace('_', '-')} is a probability, from 0 to 1, not {value!r}")
        if self.max_fpr is not None and (isinstance(self.max_fpr, str) or not 0 < self.max_fpr < 1):
            raise SettingError(f"--max-fpr is a rate above 0 and below 1, not {self.max_fpr!r}")
        if sum(rule is not None for rule in (self.costs, self.threshold, self.max_fpr)) > 1:
            raise SettingError("give only one of --costs, --threshold and --max-fpr")


class Decider:
    """A policy worked out for one model."""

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
        self.policy = policy
        self.labels = labels
        self.calibration = calibration
        self.log_priors = model_log_priors
        self.decisions = labels.names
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

    def __call__(self, scores: Scores) -> Predictions:
        log_posteriors = self.calibration.log_posteriors(scores, self.log_priors)
        return Predictions(self._names, log_posteriors, self._choose(log_posteriors), scores.evidence, self._is_unsure)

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

    def _is_unsure(self, predictions: Predictions) -> np.ndarray:
        unsure = np.full(len(predictions), self._immature)
        if self.policy.min_confidence:
            unsure |= predictions.probability < self.policy.min_confidence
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

    @cached_property
    def _names(self) -> np.ndarray:
        return np.array(self.decisions, dtype=object)
