"""A model under a policy, as the report uses it. `multilabel_judge.py` has the variant for any number of labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textnb.data.labels import check_label
from textnb.data.records import Batch, Dataset
from textnb.decide.curves import log_odds_of_each, probability_of
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores, softmax
from textnb.decide.shares import Shares
from textnb.engine.workers import Workers
from textnb.model import Model
from textnb.report import Results
from textnb.report.measure.scan import random_keys
from textnb.report.measure.verdicts import ModelVerdicts, SingleLabelVerdicts
from textnb.training.as_learned import has_learned


class Judge:
    """It pickles, so it can go to worker processes."""

    def __init__(self, model: Model, policy: Mapping[str, Any], name: str | None = None) -> None:
        self.model = model
        self.state = model.state
        self.name = name or self.state.settings.method
        self.predictor = model.predictor(**policy)
        self.decisions = list(self.decider.decisions)

    @property
    def decider(self) -> Any:
        return self.predictor.decider

    def adapt(self, data: Dataset, workers: Workers) -> Dataset:
        """Estimate the priors from the data, if the policy says so. Return the data, which may have been read once."""
        self.predictor, data = self.predictor.adapted(data, workers)
        return data

    def __call__(self, batch: Batch) -> tuple[Any, ModelVerdicts]:
        """Return the predictions for labelled records, and the verdicts."""
        if batch.labels and isinstance(batch.labels[0], tuple | list):
            check_label(batch.labels[0])
        scores = self.predictor.scores(batch)
        predictions = self.decider(scores)
        # Rounding makes ties of scores that differ only by floating-point error.
        odds = log_odds_of_each(predictions.log_posteriors).clip(-1e30, 1e30).round(10).astype(np.float32)
        rows = np.arange(len(batch))
        own = self._classes(batch.labels or ())
        best = odds.argmax(axis=1)
        return predictions, SingleLabelVerdicts(
            status=predictions.status_codes.astype(np.uint8),
            choices=predictions.choices,
            best=best,
            best_odds=odds[rows, best],
            label_odds=np.where(own < 0, -np.inf, odds[rows, own]),
            doubt=1 - self._calibrated(scores, predictions).max(axis=1),
            keys=random_keys(batch),
            sampled=np.ones(len(batch), dtype=bool),
            odds=odds,
        )

    def wrongness(self, verdicts: Any, labels: Sequence[Any]) -> np.ndarray:
        """Return the log odds of each wrong label that was given, and -inf for any other decision."""
        own = self._classes(labels)
        rows = ((own >= 0) & (verdicts.choices != own) & (verdicts.choices < len(self.state.labels))).nonzero()[0]
        odds = np.full(len(labels), -np.inf)
        odds[rows] = verdicts.odds[rows, verdicts.choices[rows]]
        return odds

    def suspicion(self, verdicts: Any, labels: Sequence[Any]) -> np.ndarray:
        """Return how firmly the model disagrees with each label, and -inf where it agrees or lacks the label."""
        disagrees = (verdicts.best_odds > verdicts.label_odds) & np.isfinite(verdicts.label_odds)
        return np.where(disagrees, -verdicts.label_odds, -np.inf)

    def fault(self, explanation: Any, label: Any) -> tuple[Any, Results]:
        """Return the explanation of a wrong label, with the record's own labels and those of them that were missed."""
        return explanation, {"label": str(label), "missed": [str(label)]}

    def decision_counts(self, predictions: Any, weights: np.ndarray) -> np.ndarray:
        return np.bincount(predictions.choices, weights, minlength=len(self.decisions))

    def shares(self, scores: Scores, records: int) -> Shares:
        """Estimate each label's share of so many records, from the scores of a random sample of them."""
        return self.decider.share_estimator.with_intervals(scores, records)

    def counted_once(self, classes: np.ndarray) -> np.ndarray:
        """Say which of these classes to add up, so that each training record is counted once."""
        return np.ones(len(classes), dtype=bool)

    def has_learned(self, batch: Batch) -> np.ndarray:
        return has_learned(batch, self.state)

    def held_out(self) -> HeldOut:
        """Return the training records' held-out scores that still hold for this model, a row for each record."""
        return self.state.held_out.current(self.state.class_counts)

    def rule(self) -> Results:
        """Say how decisions are made, with the thresholds that the policy came to."""
        decider = self.decider
        least = decider.least_log_odds
        positive = decider.positive if decider.spam is None else decider.spam
        spam_cutoff, ham_cutoff = (None, None) if decider.spam is None else decider.cutoffs
        return {
            "kind": "costs" if decider.losses is not None else "likeliest" if least is None else "threshold",
            "positive": None if positive is None else str(self.decisions[positive]),
            "threshold": None if least is None else decider.policy.threshold or probability_of(np.array(least)),
            **self._routing(),
            "spam_cutoff": spam_cutoff,
            "ham_cutoff": ham_cutoff,
        }

    def _routing(self) -> Results:
        """Return the probability from which a record is not unsure, and the share expected to be ok by a target."""
        decider = self.decider
        least = decider.policy.min_confidence
        if decider.routed_share is not None:
            least = max(least or 0, probability_of(np.array(decider.sure_log_odds)))
        return {"min_confidence": least, "expected_routed_share": decider.routed_share}

    def _classes(self, labels: Sequence[Any]) -> np.ndarray:
        """Return each label's class in the model, or -1."""
        distinct = list(set(labels))
        numbers = dict(zip(distinct, self.state.names.positions(distinct).tolist(), strict=True))
        return np.fromiter(map(numbers.__getitem__, labels), dtype=np.intp, count=len(labels))

    def _calibrated(self, scores: Scores, predictions: Any) -> np.ndarray:
        """Uncalibrated probabilities would put the Bayes error near zero for any Naive Bayes."""
        if self.state.calibrated:
            return predictions.probabilities
        return softmax(self.decider.share_estimator.calibration.log_posteriors(scores, self.decider.log_priors))
