"""The report's variants for records with any number of labels, and the choice between the two kinds."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from textnb.data.labels import Labels
from textnb.data.records import Batch
from textnb.decide.curves import probability_of
from textnb.decide.held_out import HeldOut
from textnb.decide.metrics import Counts, Reliability
from textnb.engine.multilabel import EVERY, label_set
from textnb.model import Model
from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.measure.truth import ON_THE_EVIDENCE, Truth
from textnb.report.measure.verdicts import Verdicts, widened
from textnb.settings import Settings
from textnb.util.arrays import run_numbers

_FIRMLY = math.log(19)  # the log odds against a label, or for a missing one, that make it suspect: 95%
_USUALLY_FOUND = 0.85  # the recall of a label below which the model's not finding it says little


def truth_of(given: Sequence[Any], settings: Settings, source: str, known: Sequence[Any] = ()) -> Truth:
    return (MultiLabelTruth if settings.multi_label else Truth)(given, settings.exact_labels, source, known)


def judge_of(model: Model, policy: Mapping[str, Any], name: str | None = None) -> Judge:
    return (MultiLabelJudge if model.state.settings.multi_label else Judge)(model, policy, name)


def _listed(label: Any) -> Sequence[Any]:
    return label if isinstance(label, tuple | list) else (label,)


@dataclass(frozen=True)
class MultiLabelVerdicts(Verdicts):
    """`choices` is (records, labels) bool."""

    odds: np.ndarray  # (records, labels) float32

    def class_odds(self) -> tuple[slice, np.ndarray]:
        return slice(None), self.odds

    def reindex_classes(self, own_decisions: Sequence[Any], decisions: Labels, classes: int) -> Self:
        columns = np.array([decisions.find(name) for name in own_decisions])
        choices = widened(self.choices, columns, classes, False)
        return replace(self, choices=choices, odds=widened(self.odds, columns, classes, -np.inf))


class MultiLabelTruth(Truth):
    """`values` is (records, labels) bool. Every record is kept, as having no label is an answer too."""

    multi = True

    def _flattened(self, given: Sequence[Any]) -> Sequence[Any]:
        return list(chain.from_iterable(map(_listed, given)))

    def _by_record(self, given: Sequence[Any], classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = run_numbers(np.array([len(_listed(label)) for label in given], dtype=int))
        values = np.zeros((len(given), len(self.labels)), dtype=bool)
        values[rows[classes >= 0], classes[classes >= 0]] = True
        return np.arange(len(given)), values

    @property
    def strata(self) -> np.ndarray:
        """Each record's rarest label."""
        by_size = self.counts.argsort(kind="stable")
        return np.where(self.values.any(axis=1), self.values[:, by_size].argmax(axis=1), len(by_size))

    def tally(self, values: np.ndarray) -> np.ndarray:
        return values.sum(axis=0)

    def has(self, number: int) -> np.ndarray:
        return self.values[:, number]

    def named(self, value: Any) -> list[str]:
        return [self.labels[at] for at in value.nonzero()[0]]

    def spelled(self) -> list[Any]:
        return [tuple(self.named(value)) for value in self.values]

    def baseline(self) -> Results:
        packed = np.packbits(self.values, axis=1)
        _, firsts, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_counts=True)
        return {"label": self.named(self.values[firsts[counts.argmax()]]), "accuracy": counts.max() / len(self)}

    def hits(self, choices: np.ndarray, rows: Any = slice(None)) -> Counts:
        return Counts.of_tags(self.values[rows], choices[rows])

    def reliability(self, verdicts: Any) -> Reliability:
        """Judge the probabilities of the labels that were given, and of each record's likeliest."""
        claimed = verdicts.choices.copy()
        claimed[np.arange(len(self)), verdicts.odds.argmax(axis=1)] = True
        return Reliability.of(probability_of(verdicts.odds[claimed]), self.values[claimed])

    def constant_verdicts(self, present: np.ndarray, rows: np.ndarray) -> Verdicts:
        odds = np.tile(np.where(present, np.inf, -np.inf).astype(np.float32), (len(rows), 1))
        return MultiLabelVerdicts(np.zeros(len(rows), dtype=np.uint8), odds > 0, odds)

    def doubts(self, verdicts: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        against = np.where(self.values, -verdicts.odds, verdicts.odds)
        by_priors = np.log(np.maximum(len(self) / np.maximum(self.counts, 1) - 1, 1))
        on_the_evidence = against - np.where(self.values, by_priors, 0) > ON_THE_EVIDENCE
        usually_found = (self.values & verdicts.choices).sum(axis=0) >= _USUALLY_FOUND * self.counts
        doubted = on_the_evidence & (usually_found | ~self.values) & np.isfinite(against)
        margins = np.where(doubted, against - _FIRMLY, 0)
        return margins.max(axis=1), self.values ^ (margins > 0), against[np.arange(len(self)), margins.argmax(axis=1)]


class MultiLabelJudge(Judge):
    def __call__(self, batch: Batch) -> tuple[Any, Verdicts]:
        predictions: Any = self.predictor(batch)
        status = predictions.status_codes.astype(np.uint8)
        return predictions, MultiLabelVerdicts(status, predictions.chosen, predictions.logits.astype(np.float32))

    def wrongness(self, verdicts: Any, labels: Sequence[Any]) -> np.ndarray:
        return np.where(verdicts.choices & ~self._table(labels), verdicts.odds, -np.inf).max(axis=1)

    def suspicion(self, verdicts: Any, labels: Sequence[Any]) -> np.ndarray:
        against = np.where(self._table(labels), -verdicts.odds, verdicts.odds).max(axis=1)
        return np.where(against > _FIRMLY, against, -np.inf)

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
        rows = run_numbers(np.array([len(_listed(label)) for label in labels], dtype=int))
        table[rows, self._classes(list(chain.from_iterable(map(_listed, labels))))] = True
        return table[:, :-1]
