"""The one way in which records are divided into folds: classes evenly, groups whole, and whatever their order."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.engine.related.sample_groups import Relatives
from textnb.engine.sampling import Sample, is_among
from textnb.util.arrays import ranks_within

MOST_FOLDS = 10


def assign_folds(groups: np.ndarray, strata: np.ndarray, count: int) -> np.ndarray:
    """Return each record's fold. Groups are numbered from 0, and dealt round stratum by stratum, the largest first."""
    sizes = np.bincount(groups)
    order = np.lexsort((-sizes, group_strata(groups, strata)))
    return order.argsort()[groups] % max(count, 1)


def group_strata(groups: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return the lowest stratum in each group."""
    lowest = np.full(groups.max(initial=-1) + 1, strata.max(initial=0))
    np.minimum.at(lowest, groups, strata)
    return lowest


class Fold(NamedTuple):
    """Rows of a `Holdout`."""

    scored: np.ndarray
    leaving: np.ndarray  # those, and their relatives


class Holdout(NamedTuple):
    """A sample's rows, then their relatives. A row is scored by a model that lacks the `copies` of its whole group."""

    batch: Batch
    digests: np.ndarray
    classes: np.ndarray
    groups: np.ndarray  # numbered from 0
    copies: np.ndarray
    observations: np.ndarray  # for each of the sample's rows, how many independent records it stands for

    @classmethod
    def of(cls, sample: Sample, copies: np.ndarray) -> Holdout:
        """Take a sample, and how often the model has counted each of its rows."""
        groups, observations, leaving, relatives, _ = sample.grouping
        copies = np.where(leaving > 0, np.minimum(leaving, copies), copies)
        rows = Relatives(sample.batch, sample.digests, sample.classes, groups, copies)
        if relatives is not None:
            wanted = is_among(relatives.groups, groups) & ~is_among(relatives.keys, rows.keys)
            rows = Relatives.join([rows, relatives.take(wanted.nonzero()[0])])
        numbers = np.unique(rows.groups, return_inverse=True)[1]
        return cls(rows.batch, rows.digests, rows.classes, numbers, rows.copies, observations)

    @property
    def scored(self) -> int:
        """How many of the rows are the sample's."""
        return len(self.observations)

    def weights(self, class_counts: np.ndarray) -> np.ndarray:
        """Weigh the scored rows for tuning: each by its observations, and each class by its share of the records."""
        classes = self.classes[: self.scored]
        shares = class_counts / class_counts.sum() * self.observations.sum()
        return self.observations * shares[classes] / np.bincount(classes, self.observations)[classes]

    def folds(self, count: int, strata: np.ndarray | None = None) -> list[Fold]:
        """Divide the rows into about `count` folds that each have their share of every class, or of every stratum."""
        dealt = assign_folds(self.groups, self.classes if strata is None else strata, len(self.groups))
        # Equal rows in different groups recur by chance, under different labels. A row would be flattered if it kept
        # the copies that agree with it and lost those that do not, so they go to different folds. A `Partition`
        # needs no such rule: it has a row for every copy, so it deals each label's copies evenly as it is.
        firsts, equal = np.unique(self.digests, return_index=True, return_inverse=True)[1:]
        alone = np.bincount(self.groups)[self.groups] == 1
        turns = ranks_within(equal) * alone
        dealt = np.where(alone, dealt[firsts][equal] + turns, dealt)
        dealt %= max(count, min(turns.max(initial=0) + 1, MOST_FOLDS))
        leaving = [(dealt == fold).nonzero()[0] for fold in np.bincount(dealt[: self.scored]).nonzero()[0]]
        return [Fold(rows[rows < self.scored], rows) for rows in leaving]

    def fold_count(self, class_counts: np.ndarray, most: int = MOST_FOLDS) -> int:
        """Return how many folds it takes for none to be more than a `most`th of the model's records."""
        return min(math.ceil(most * self.copies.sum() / max(class_counts.sum(), 1) - 0.1), most)

    def has_peers(self, class_counts: np.ndarray) -> np.ndarray:
        """Say of each scored row whether its class has any record outside its group. If not, it must be wrong."""
        _, cells = np.unique(self.groups * len(class_counts) + self.classes, return_inverse=True)
        return (np.bincount(cells, self.copies)[cells] < class_counts[self.classes])[: self.scored]


def in_proportion(copies: np.ndarray, most: int) -> np.ndarray:
    """Return the position of each row once for each of its copies, thinned evenly to at most `most` in all."""
    ends = copies.cumsum(dtype=np.int64)
    count = int(min(copies.sum(), most))
    return ends.searchsorted((np.arange(count) + 0.5) * (copies.sum() / max(count, 1)))
