"""Folds of all the records, for cross-validating a whole model. With times, each fold is learned from earlier ones."""

from __future__ import annotations

import numpy as np

from textnb.engine.folds import assign_folds, group_strata
from textnb.errors import InputError
from textnb.util.arrays import ranks_within

TESTED_LATER = 0.5  # of the records. The models for earlier ones would have too little to learn from.
NOTHING_NEW = "every later record has a relative among the earlier ones; leave out --time or --group"


class Partition:
    def __init__(self, groups: np.ndarray, strata: np.ndarray, wanted: int, times: np.ndarray | None = None) -> None:
        """Take each record's `Relations.groups`, and its class or its rarest label."""
        # Groups are numbered in the order of their hashes, which is as good as random.
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._strata = group_strata(self._groups, strata)
        self._periods: np.ndarray | None = None
        if times is None:
            self.of_record = assign_folds(self._groups, strata, wanted)
        else:
            self._periods, self.of_record = _by_time(self._groups, times, wanted)
        self.count = int(self.of_record.max()) + 1
        self.tested = (self.of_record >= 0).nonzero()[0]
        self.independent = int(np.count_nonzero(np.bincount(self._groups[self.tested])))

    def test(self, fold: int) -> np.ndarray:
        return (self.of_record == fold).nonzero()[0]

    def training(self, fold: int, share: float = 1) -> np.ndarray:
        """Return the records to learn from, or about this share of each class of them. Smaller shares are subsets."""
        usable = ~np.isin(self._groups, self._groups[self.test(fold)])
        if self._periods is not None:
            usable &= self._periods < self._periods[self.test(fold)[0]]
        groups = np.unique(self._groups[usable])
        strata = self._strata[groups]
        chosen = groups[ranks_within(strata) < share * np.bincount(strata)[strata]]
        return (usable & np.isin(self._groups, chosen)).nonzero()[0]


def _by_time(groups: np.ndarray, times: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each record's period, and its fold: -1 unless it is late, and no relative came in an earlier period."""
    starts = period_starts(times, count, TESTED_LATER)
    periods = starts.searchsorted(np.nan_to_num(times, nan=-np.inf), side="right")
    tested = (periods > 0) & (starts.searchsorted(group_starts(groups, times), side="right") == periods)
    if not tested.any():
        raise InputError(NOTHING_NEW)
    return periods, np.where(tested, np.unique(periods[tested]).searchsorted(periods), -1)


def period_starts(times: np.ndarray, count: int, share: float) -> np.ndarray:
    """Return the times that divide about this share of the records, the latest, into at most `count` periods."""
    known = np.sort(times[~np.isnan(times)])
    if not len(known) or known[0] == known[-1]:
        raise InputError("--time needs records from at least two different times")
    starts = known[(len(known) * (1 - share + share * np.arange(count) / count)).astype(np.intp)]
    return np.unique(starts.clip(known[known > known[0]][0]))


def group_starts(groups: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return for each record the time of the first of its group. One with no time counts as the earliest."""
    firsts = np.full(groups.max() + 1, np.inf)
    np.minimum.at(firsts, groups, np.nan_to_num(times, nan=-np.inf))
    return firsts[groups]
