"""Divide records for cross-validation: classes evenly, copies together, and whatever their order."""

import math

import numpy as np

from textnb.engine.duplicates import Duplicates
from textnb.report.measure.truth import Truth
from textnb.util.arrays import ranks_within
from textnb.util.scramble import scrambled

_PROBED_RECORDS = 2_000  # The side questions use only as many folds as it takes to test this many.


class Folds:
    def __init__(self, truth: Truth, copies: Duplicates, wanted: int) -> None:
        strata = _strata(truth)
        if not copies.are_observations:
            templated = _templated(strata, copies, wanted)
            keys = copies.digests[copies.firsts[np.where(templated, copies.exact, copies.near)]]
        else:
            templated = np.zeros(len(strata), dtype=bool)
            keys = copies.digests + strata.astype(np.uint64)
            keys = scrambled(scrambled(keys) + ranks_within(keys).astype(np.uint64))
        # A group stays whole. Groups are numbered in the order of their hashes, which is as good as random.
        distinct, self._groups = np.unique(keys, return_inverse=True)
        self._strata = np.full(len(distinct), strata.max())
        np.minimum.at(self._strata, self._groups, strata)
        self.independent = len(distinct)
        self.templated = int(templated.sum())
        self.count = min(wanted, len(distinct))
        self.probed = min(math.ceil(_PROBED_RECORDS * self.count / len(truth)), self.count)
        self._dealt = self._strata.argsort(kind="stable").argsort() % self.count
        self.of_record = self._dealt[self._groups]

    def test(self, fold: int) -> np.ndarray:
        return (self.of_record == fold).nonzero()[0]

    def training(self, fold: int, share: float = 1) -> np.ndarray:
        """Return the other folds' records, or about this share of each class of them. Smaller shares are subsets."""
        groups = (self._dealt != fold).nonzero()[0]
        strata = self._strata[groups]
        chosen = np.zeros(len(self._dealt), dtype=bool)
        chosen[groups] = ranks_within(strata) < share * np.bincount(strata)[strata]
        return chosen[self._groups].nonzero()[0]

    def lonely(self, truth: Truth) -> list[str]:
        """Return the labels that are absent from training whenever they are tested."""
        return [label for at, label in enumerate(truth.labels) if np.ptp(self.of_record[truth.has(at)]) == 0]


def _strata(truth: Truth) -> np.ndarray:
    """Return each record's class or, of many, its rarest; the rarest classes have the lowest numbers."""
    by_size = truth.counts.argsort(kind="stable")
    if not truth.multi:
        return by_size.argsort()[truth.values]
    return np.where(truth.values.any(axis=1), truth.values[:, by_size].argmax(axis=1), len(by_size))


def _templated(strata: np.ndarray, copies: Duplicates, folds: int) -> np.ndarray:
    """Find near-duplicates that are more than a fold's share of their class.

    They are what the class looks like rather than a leak, and held out together they would leave little to learn from.
    """
    width = strata.max() + 1
    _, firsts = np.unique(copies.exact * width + strata, return_index=True)
    cells, sizes = np.unique((copies.near * width + strata)[firsts], return_counts=True)
    room = np.maximum(np.bincount(strata[firsts]) / folds, 2)
    return (np.bincount(cells // width, sizes > room[cells % width]) > 0)[copies.near]
