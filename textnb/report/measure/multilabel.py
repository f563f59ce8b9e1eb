"""The truth and the verdicts for records with any number of labels, and the choice between the two kinds of truth."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from textnb.data.labels import Labels
from textnb.decide.curves import probability_of
from textnb.decide.metrics import ConfusionCounts, Reliability
from textnb.report import Results
from textnb.report.measure.truth import ON_THE_EVIDENCE, Truth
from textnb.report.measure.verdicts import ModelVerdicts, widened
from textnb.settings import Settings
from textnb.util.arrays import run_numbers

FIRMLY = math.log(19)  # the log odds against a label, or for a missing one, that make it suspect: 95%
_USUALLY_FOUND = 0.85  # the recall of a label below which the model's not finding it says little


def truth_of(given: Sequence[Any], settings: Settings, source: str, known: Sequence[Any] = ()) -> Truth:
    return (MultiLabelTruth if settings.multi_label else Truth)(given, settings.exact_labels, source, known)


def as_list(label: Any) -> Sequence[Any]:
    return label if isinstance(label, tuple | list) else (label,)


@dataclass(frozen=True)
class MultiLabelVerdicts(ModelVerdicts):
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
        return list(chain.from_iterable(map(as_list, given)))

    def _by_record(self, given: Sequence[Any], classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = run_numbers(np.array([len(as_list(label)) for label in given], dtype=int))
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

    def distinct_pairs(self, copies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Labels overlap, so one more class has every record."""
        firsts = np.unique(copies, return_index=True)[1]
        rows, classes = np.pad(self.values[firsts], ((0, 0), (0, 1)), constant_values=True).nonzero()
        return firsts[rows], classes

    def follows_from(self, codes: np.ndarray) -> bool:
        return False

    def usual_positive(self) -> None:
        return None

    def baseline(self) -> Results:
        packed = np.packbits(self.values, axis=1)
        _, firsts, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_counts=True)
        return {"label": self.named(self.values[firsts[counts.argmax()]]), "accuracy": counts.max() / len(self)}

    def hits(self, choices: np.ndarray, rows: Any = slice(None)) -> ConfusionCounts:
        return ConfusionCounts.of_tags(self.values[rows], choices[rows])

    def reliability(self, verdicts: Any) -> Reliability:
        """Judge the probabilities of the labels that were given, and of each record's likeliest."""
        claimed = verdicts.choices.copy()
        claimed[np.arange(len(self)), verdicts.odds.argmax(axis=1)] = True
        return Reliability.of(probability_of(verdicts.odds[claimed]), self.values[claimed])

    def constant_verdicts(self, present: np.ndarray, rows: np.ndarray) -> ModelVerdicts:
        odds = np.tile(np.where(present, np.inf, -np.inf).astype(np.float32), (len(rows), 1))
        return MultiLabelVerdicts(np.zeros(len(rows), dtype=np.uint8), odds > 0, odds)

    def doubts(self, verdicts: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        against = np.where(self.values, -verdicts.odds, verdicts.odds)
        by_priors = np.log(np.maximum(len(self) / np.maximum(self.counts, 1) - 1, 1))
        on_the_evidence = against - np.where(self.values, by_priors, 0) > ON_THE_EVIDENCE
        usually_found = (self.values & verdicts.choices).sum(axis=0) >= _USUALLY_FOUND * self.counts
        doubted = on_the_evidence & (usually_found | ~self.values) & np.isfinite(against)
        margins = np.where(doubted, against - FIRMLY, 0)
        return margins.max(axis=1), self.values ^ (margins > 0), against[np.arange(len(self)), margins.argmax(axis=1)]
