"""Choose one label for each record: the likeliest, the cheapest, or by a threshold."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from textnb.data.labels import Labels
from textnb.decide.calibration import Calibration
from textnb.decide.contributions import Explained
from textnb.decide.costs import cheapest, loss_matrix
from textnb.decide.decider import Decider
from textnb.decide.familiarity import FamiliarityScale
from textnb.decide.held_out import TO_SCORE_AFRESH, HeldOut
from textnb.decide.policy import Policy
from textnb.decide.predictions import Predictions, SingleLabelPredictions
from textnb.decide.priors import check_priors, log_priors, parse_priors
from textnb.decide.scores import Scores, log_odds, softmax, without
from textnb.decide.shares import ShareEstimator
from textnb.decide.thresholds import threshold_for_rate
from textnb.errors import ModelError, SettingError
from textnb.mail import cutoffs


class Trained(NamedTuple):
    """What training left for decisions to rest on."""

    class_counts: np.ndarray
    log_priors: np.ndarray
    calibration: Calibration
    held_out: HeldOut
    familiarity_scale: FamiliarityScale | None
    mail: bool
    reading_rules: int


class SingleLabelDecider(Decider):
    def __init__(self, policy: Policy, labels: Labels, trained: Trained) -> None:
        super().__init__(policy, labels, trained.familiarity_scale)
        counts = trained.class_counts
        self.trained = trained
        self.calibration = trained.calibration if policy.priors is None else trained.calibration.for_given_priors()
        self.log_priors = trained.log_priors
        self.losses = None
        self._immature = trained.mail and not cutoffs.has_seen_enough(counts)
        if policy.priors is not None and not policy.estimates_priors:
            priors = parse_priors(policy.priors)
            check_priors(priors, labels.find, len(counts))
            self.log_priors = log_priors(priors, counts, labels.position)
        if policy.costs is not None:
            self.decisions, self.losses = loss_matrix(policy.costs, labels.names, labels.position)
        self.positive = None if policy.positive is None else labels.find(policy.positive)
        self.least_log_odds = self._least_log_odds()
        self.spam = self._spam_class(trained.mail)
        ham = counts.sum() - (0 if self.spam is None else counts[self.spam])
        self.cutoffs = cutoffs.band(policy.spam_cutoff, policy.ham_cutoff, float(ham), trained.reading_rules)
        self.meet_target_accuracy()

    @cached_property
    def share_estimator(self) -> ShareEstimator:
        """Shares need calibrated probabilities, even from a model that gives raw ones."""
        held_out = self.trained.held_out
        counts = self.trained.class_counts
        is_raw = self.calibration.is_none and not self.trained.mail
        return ShareEstimator(Calibration.fit(held_out, counts) if is_raw else self.calibration, held_out, counts)

    def adapted(self, scores: Scores) -> Self:
        if not self.policy.estimates_priors:
            return self
        result = copy.copy(self)
        result.policy = replace(self.policy, priors=None)
        result.log_priors = np.log(self.share_estimator.priors(scores))
        result.least_log_odds = result._least_log_odds()
        try:
            result.meet_target_accuracy()
        except ModelError:  # A feed whose mix defeats the promise must not stop, but go to a person.
            result.sure_log_odds = math.inf
            result.routed_share = 0.0
        return result

    def trial(self) -> tuple[Predictions, np.ndarray]:
        counts = self.trained.class_counts
        rows = self.trained.held_out.current(counts).independent(np.exp(self.log_priors))
        predictions = self.predictions(rows.scores)
        return predictions, predictions.choices == rows.classes

    def predictions(self, scores: Scores) -> SingleLabelPredictions:
        log_posteriors = self.calibration.log_posteriors(scores, self.log_priors)
        return SingleLabelPredictions(self, scores, log_posteriors, self._choose(log_posteriors))

    def explain(
        self, pieces: Explained, exact: bool, scores: Scores, predictions: Any, top: int | None
    ) -> Iterator[Any]:
        from textnb.decide.explain import explanations

        return explanations(pieces, exact, scores, predictions, self.calibration, self.log_priors, top)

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

    def doubts(self, predictions: Any) -> Iterator[np.ndarray]:
        yield from super().doubts(predictions)
        if self._immature:
            yield np.ones(len(predictions), dtype=bool)
        if self.spam is not None:
            chance = predictions.probabilities[:, self.spam]
            yield cutoffs.is_unsure(chance, *self.cutoffs)
            # A message with a strongly spammy part is unsure rather than ham, so that padding cannot hide spam.
            if (suspected := predictions.scores.suspected) is not None and self.cutoffs[1] < 0.5:
                yield suspected[:, self.spam] & (chance < self.cutoffs[0])

    def _least_log_odds(self) -> float | None:
        threshold = self.policy.threshold
        rate = self.policy.max_fpr
        if threshold is None and rate is None:
            return None
        if self.positive is None:
            raise SettingError("--threshold and --max-fpr need --positive LABEL, the label that they are about")
        if rate is not None:
            negatives = self.trained.held_out.current(self.trained.class_counts, against=self.positive)
            if not len(negatives):
                raise ModelError(
                    "--max-fpr needs held-out scores, and this model has none since it was merged, gained much of that "
                    f"label, changed much in size or was exported very small; {TO_SCORE_AFRESH}"
                )
            scores = self.calibration.log_posteriors(negatives.scores, self.log_priors)
            return threshold_for_rate(negatives.highest_by_group(log_odds(scores, self.positive)), rate)
        return -math.inf if not threshold else math.inf if threshold == 1 else math.log(threshold / (1 - threshold))

    def _spam_class(self, mail: bool) -> int | None:
        """Return the class that the cutoffs are about, if they apply: when given, and by default to mail."""
        spam = Labels(self.labels.names, exact=False).position("spam") if self.positive is None else self.positive
        if self.policy.spam_cutoff is None and self.policy.ham_cutoff is None:
            return spam if mail and self.losses is None and self.least_log_odds is None else None
        if spam is None:
            raise SettingError("the cutoffs need a label called 'spam', or --positive LABEL")
        return spam
