"""What a model made of some labelled records, reduced to the numbers that the report needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from textnb.data.labels import Labels

MOST_SCORES = 10_000_000  # records times classes


@dataclass(frozen=True)
class ModelVerdicts:
    """Each field has an entry for each record. All odds are log odds of one class against the rest."""

    status: np.ndarray  # into STATUSES
    choices: np.ndarray  # the decisions; a variant says in what form

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def right(self, truth: np.ndarray) -> np.ndarray:
        """Say which decisions are right; with many labels, right in all."""
        return (self.choices == truth).reshape(len(truth), -1).all(axis=1)

    def likeliest_right(self, truth: np.ndarray) -> np.ndarray:
        """Say which would be right with no costs or threshold."""
        return self.right(truth)

    def class_odds(self) -> tuple[np.ndarray | slice, np.ndarray]:
        """Return some or all rows, and for those every class's odds: -inf for a class that the model lacks."""
        raise NotImplementedError

    def reindex_classes(self, own_decisions: Sequence[Any], decisions: Labels, classes: int) -> Self:
        """Renumber for a report whose classes, which come first in its `decisions`, include the model's."""
        raise NotImplementedError


@dataclass(frozen=True)
class SingleLabelVerdicts(ModelVerdicts):
    """`choices` are numbers of decisions. Past MOST_SCORES, `odds` is kept only for a random sample of the records."""

    best: np.ndarray  # the likeliest class
    best_odds: np.ndarray
    label_odds: np.ndarray  # of the record's own label
    doubt: np.ndarray  # the calibrated probability that the likeliest class is wrong
    keys: np.ndarray  # random; the sample is the records with the lowest
    sampled: np.ndarray  # bool
    odds: np.ndarray  # (sampled records, classes) float32

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        joined = super().join(parts)
        if joined.odds.size <= MOST_SCORES:
            return joined
        keys = joined.keys[joined.sampled]
        ceiling = np.sort(keys)[MOST_SCORES // joined.odds.shape[1]]
        return replace(joined, sampled=joined.sampled & (joined.keys < ceiling), odds=joined.odds[keys < ceiling])

    def take(self, rows: np.ndarray) -> Self:
        columns = {field.name: getattr(self, field.name)[rows] for field in fields(self) if field.name != "odds"}
        rows_of_odds = (self.sampled.cumsum() - 1)[rows][columns["sampled"]]
        return type(self)(**columns, odds=self.odds[rows_of_odds])

    def likeliest_right(self, truth: np.ndarray) -> np.ndarray:
        return self.best == truth

    def class_odds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.sampled.nonzero()[0], self.odds

    def reindex_classes(self, own_decisions: Sequence[Any], decisions: Labels, classes: int) -> Self:
        positions = np.array([decisions.find(name) for name in own_decisions])
        odds = widened(self.odds, positions[: self.odds.shape[1]], classes, -np.inf)
        return replace(self, choices=positions[self.choices], best=positions[self.best], odds=odds)


def widened(table: np.ndarray, columns: np.ndarray, width: int, absent: Any) -> np.ndarray:
    """Move a table's columns to these positions in a wider one."""
    result = np.full((len(table), width), absent, dtype=table.dtype)
    result[:, columns] = table
    return result
