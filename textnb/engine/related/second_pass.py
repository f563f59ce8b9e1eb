"""The pass that finds a sample's relatives in all the data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textnb.data.digests import digests_of
from textnb.data.records import Batch, Part
from textnb.engine.related.near_duplicates import NearDuplicateIndex
from textnb.engine.related.near_texts import Links
from textnb.engine.related.relations import Relations
from textnb.engine.related.sample_groups import Relatives
from textnb.engine.sampling import Budget, is_among
from textnb.engine.summary import Summary, labelled
from textnb.stats.tally import cells_of
from textnb.util.arrays import locate, run_offsets
from textnb.util.utf8 import sizes_of

MOST = Budget(rows=150_000, characters=25_000_000)
_ENOUGH = 40_000  # near copies
_FEWEST_SOUGHT = 800  # records
_SOUGHT_QUICKLY = 2_000
_FEWEST_GROUPS = 10  # are kept whole, however large they are
_HIGHEST = np.uint64(2**64 - 1)


class Found(NamedTuple):
    """Relatives, by ascending key. If there are too many, only those of the sampled records up to a `ceiling`."""

    records: Relatives  # with the user's groups, or 0
    priorities: np.ndarray  # (records,) the lowest among the sampled records that each is related to
    likenesses: Links  # from the digest of one of them to a distinct record of the sample
    ceiling: np.uint64 = _HIGHEST

    @classmethod
    def nothing(cls) -> Found:
        keys = np.zeros(0, np.uint64)
        numbers = np.zeros(0, np.int64)
        return cls(Relatives(Batch(count=0), keys, numbers, keys, numbers), keys, Links(keys, numbers, np.zeros(0)))

    def __add__(self, other: Found) -> Found:  # type: ignore[override]
        return Found.join([self, other])

    @classmethod
    def join(cls, parts: list[Found]) -> Found:
        records = Relatives.join([part.records for part in parts])
        order = records.keys.argsort()
        starts = run_offsets(records.keys[order])[:-1]
        # Without the user's groups the copies come from the ledger, and are the same wherever a record was met.
        combine = np.maximum if records.batch.groups is None else np.add
        records = records.take(order[starts])._replace(copies=combine.reduceat(records.copies[order], starts))
        priorities = np.concatenate([part.priorities for part in parts])[order[starts]]
        ceiling = min(_ceiling(records.batch, priorities), *(part.ceiling for part in parts))
        kept = (priorities <= ceiling).nonzero()[0]
        links = Links(*map(np.concatenate, zip(*(part.likenesses for part in parts), strict=True)))
        return cls(
            records.take(kept), priorities[kept], links.take(is_among(links.first, records.digests[kept])), ceiling
        )

    def links(self, others: Relatives, sample: Relations, first: int) -> Links:
        """Return the links from some of these records, numbered from `first`, to the sample's rows."""
        order = others.digests.argsort()
        places, is_there = locate(others.digests[order], self.likenesses.first)
        links = self.likenesses.take(is_there)
        return Links(first + order[places[is_there]], sample.firsts[links.second], links.likeness)


def _ceiling(batch: Batch, priorities: np.ndarray) -> np.uint64:
    """Return the priority at which the records fill the budget."""
    order = priorities.argsort()
    fitting = MOST.rows
    if batch.texts is not None:
        fitting = min(fitting, int(sizes_of(batch.texts)[order].cumsum().searchsorted(MOST.characters)))
    if fitting >= len(order):
        return _HIGHEST
    distinct = np.unique(priorities)
    return max(priorities[order[fitting]], distinct[_FEWEST_GROUPS] if len(distinct) > _FEWEST_GROUPS else _HIGHEST)


def _worth_seeking(relations: Relations, sampled: float, thorough: bool) -> int:
    """Return how many of the sample's first records to seek the relatives of. Each found must be counted again."""
    near_copies_each = (np.bincount(relations.near)[relations.near] - 1).mean() / sampled
    count = max(int(_ENOUGH / max(near_copies_each, 1e-3)), _FEWEST_SOUGHT)
    return count if thorough else min(count, _SOUGHT_QUICKLY)


class RelativeSearch:
    """A function of some parts of the data, for workers."""

    def __init__(self, summary: Summary, relations: Relations, thorough: bool) -> None:
        """Unless it is `thorough`, the search is for near copies alone, and of fewer records."""
        sample = summary.sample
        named = sample.batch.groups
        self.priorities = sample.digests if named is None else np.where(named != 0, named, sample.digests)
        self._named = None if named is None else np.sort(named[named != 0])
        self._sampled = cells_of(sample.digests, sample.classes)
        self._thorough = thorough
        self._owners = self.priorities[relations.firsts]
        self._likeness = relations.likeness
        self._ceiling = _HIGHEST
        sought = _worth_seeking(relations, len(sample.digests) / len(summary.ledger.cells), thorough)
        if named is None and sample.batch.texts is not None and sought < len(self._owners):
            self._likeness = NearDuplicateIndex(sample.batch.take(relations.firsts[:sought]), like=relations.likeness)
            self._ceiling = self._owners[sought - 1]
        self._ledger = summary.ledger
        self._reading = summary.keys, summary.plan

    def __call__(self, parts: Iterable[tuple[int, Part]]) -> Found:
        unseen = ~locate(self._sampled, self._ledger.cells)[1]
        needed = (part for _, part in parts if self._named is not None or unseen.any())
        found = [Found.nothing()._replace(ceiling=self._ceiling)]
        for batch, classes in labelled(needed, *self._reading):
            found.append(self._among(batch, classes, unseen))
            if sum(len(part.priorities) for part in found[1:]) > len(found[0].priorities) + 10_000:
                found = [Found.join(found)]
        return Found.join(found)

    def _among(self, batch: Batch, classes: np.ndarray, unseen: np.ndarray) -> Found:
        digests = digests_of(batch)
        places = self._ledger.cells.searchsorted(cells_of(digests, classes)).clip(max=len(unseen) - 1)
        if batch.groups is None:
            records = Relatives(batch, digests, classes, np.zeros_like(digests), self._ledger.counts[places])
            if not unseen[places].all():
                records = records.take(unseen[places].nonzero()[0])
            unseen[places] = False
        else:
            records = Relatives(batch, digests, classes, batch.groups, np.ones(len(batch), np.int64))
        priorities = np.full(len(records.batch), _HIGHEST)
        if self._named is not None:
            priorities = np.where(locate(self._named, records.groups)[1], records.groups, priorities)
        links = self._likeness.links_from(records.batch, self._thorough)
        np.minimum.at(priorities, links.first, self._owners[links.second])
        rows = (priorities < _HIGHEST).nonzero()[0]
        return Found(records.take(rows), priorities[rows], links._replace(first=records.digests[links.first]))
