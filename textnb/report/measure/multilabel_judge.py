"""The judge of a model that gives any number of labels, and the choice between the two kinds of judge."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from textnb.data.records import Batch
from textnb.decide.held_out import HeldOut
from textnb.decide.metrics import wilson_interval
from textnb.decide.scores import Scores
from textnb.decide.shares import Shares
from textnb.engine.multilabel import EVERY, label_set
from textnb.model import Model
from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.measure.multilabel import FIRMLY, MultiLabelVerdicts, as_list
from textnb.report.measure.verdicts import ModelVerdicts
from textnb.util.arrays import run_numbers


def judge_of(model: Model, policy: Mapping[str, Any], name: str | None = None) -> Judge:
    return (MultiLabelJudge if model.state.settings.multi_label else Judge)(model, policy, name)


class MultiLabelJudge(Judge):
    def __call__(self, batch: Batch) -> tuple[Any, ModelVerdicts]:
        predictions: Any = self.predictor(batch)
        status = predictions.status_codes.astype(np.uint8)
        return predictions, MultiLabelVerdicts(status, predictions.chosen, predictions.logits.astype(np.float32))

    def wrongness(self, verdicts: Any, labels: Sequence[Any]) -> np.ndarray:
        return np.where(verdicts.choices & ~self._table(labels), verdicts.odds, -np.inf).max(axis=1)

    def suspicion(self, verdicts: Any, labels: Sequence[Any]) -> np.ndarray:
        against = np.where(self._table(labels), -verdicts.odds, verdicts.odds).max(axis=1)
        return np.where(against > FIRMLY, against, -np.inf)

    def fault(self, explanation: Any, label: Any) -> tuple[Any, Results]:
        """Explain the likeliest of the labels that the record should not have got."""
        exact = self.state.settings.exact_labels
        own = label_set(label, exact)
        given = label_set(explanation.label, exact)
        reason = next(one for key, one in zip(given, explanation.reasons, strict=True) if key not in own)
        missed = sorted(str(name) for key, name in own.items() if key not in given)
        return reason, {"label": sorted(map(str, own.values())), "missed": missed}

    def decision_counts(self, predictions: Any, weights: np.ndarray) -> np.ndarray:
        return weights @ predictions.chosen

    def shares(self, scores: Scores, records: int) -> Shares:
        """Each label is a question of its own, so its share is its mean probability.

        The interval is that of a count among as many records as both the sample and the calibration rest on.
        """
        estimate = self.decider(scores).probabilities.mean(axis=0, dtype=np.float64)
        trials = 1 / (1 / len(scores.evidence) + 1 / max(len(self.held_out()), 1))
        low, high = np.array([wilson_interval(share, max(round(trials), 1)) for share in estimate]).T
        return Shares(estimate, low, high)

    def counted_once(self, classes: np.ndarray) -> np.ndarray:
        return classes == EVERY

    def held_out(self) -> HeldOut:
        counts = self.state.class_counts
        rows = self.state.held_out.current((np.arange(len(counts)) == EVERY) * counts.sum())
        return rows.take(rows.classes == EVERY)

    def rule(self) -> Results:
        policy = self.decider.policy
        positive = None if policy.positive is None else str(policy.positive)
        chosen = {"positive": positive, "threshold": policy.threshold, **self._routing()}
        return {"kind": "each label", **chosen, "spam_cutoff": None, "ham_cutoff": None}

    def _table(self, labels: Sequence[Any]) -> np.ndarray:
        """Say which of the model's labels each record has."""
        table = np.zeros((len(labels), len(self.decisions) + 1), dtype=bool)  # The last column takes unknown labels.
        rows = run_numbers(np.array([len(as_list(label)) for label in labels], dtype=int))
        table[rows, self._classes(list(chain.from_iterable(map(as_list, labels))))] = True
        return table[:, :-1]
