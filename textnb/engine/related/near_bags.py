"""Find records that share their rare parts, in any order: the words of texts, or the cells of rows.

A part weighs the logarithm of how rare it is, so the weight that two records share says how unlikely chance is to give
that. Two records are compared only if a pair of parts is among the few rarest of both.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.engine.related.fingerprints import Fingerprints
from textnb.engine.related.near_texts import NEAR_COPY, Links
from textnb.engine.related.twins import MOST_TWINS, twin_distances
from textnb.util.arrays import locate, offsets, ranks_within, run_offsets, run_sums
from textnb.util.scramble import scrambled

_CONVINCING = 5  # Records that share less weight than this many unique parts may do so by chance, and count for less.
_RAREST = 5  # parts of each record, of which every pair is a key
_EQUALLY_RARE = 10  # holders. Ranked any finer, the parts that some copies lack would come first.
_PROBES = 500
_WORTH_FINDING = 0.05  # of the records. Fewer hide few errors.
_UNIT = 1024  # the weight of a part that one record has. Whole numbers add up the same in any order.
_RECORD_BITS = 26
_RECORD = np.uint64(2**_RECORD_BITS - 1)


class BagIndex:
    def __init__(self, bags: Fingerprints, most_holders: int, faintest: float) -> None:
        """A pair of parts with more than `most_holders` is no sign of copying, nor a likeness under `faintest`."""
        self._bags = bags
        self._count = len(bags.sizes)
        self._most_holders = most_holders
        self._faintest = faintest
        # Parts are counted by the first bits of their hashes, in a table so large that few collide.
        self._shift = 64 - int(np.clip(len(bags.hashes).bit_length(), 16, 20))
        slots = (bags.hashes >> self._shift).view(np.int64)
        self._counts = np.bincount(slots, minlength=2 ** (64 - self._shift)).astype(np.uint32)
        self._holders = self._counts.take(slots)
        rarity = 1 - np.log(np.arange(self._counts.max() + 2).clip(1)) / np.log(self._count + 2)
        self._weights = (_UNIT * rarity.clip(0)).astype(np.int32)  # by the number of holders

    def adds_to(self, known: Links) -> bool:
        """Tell from the first few hundred records whether many have a relative here and none in the `known` links."""
        probes = min(self._count, _PROBES)
        nearest = _nearest(self._candidates(probes), probes)
        is_related = nearest[:, 0] <= twin_distances(nearest).clip(1 - NEAR_COPY)
        is_known = np.bincount(np.concatenate(known[:2]), minlength=probes)[:probes] > 0
        return bool(np.count_nonzero(is_related & ~is_known) > _WORTH_FINDING * probes)

    def links(self) -> Links:
        """Return the related pairs among the indexed records."""
        links, reach = self._links_and_reach
        return links.take(1 - links.likeness <= np.maximum(reach[links.first], reach[links.second]))

    def links_from(self, bags: Fingerprints) -> Links:
        """Return pairs of one of these records and an indexed one."""
        holders = self._counts.take((bags.hashes >> self._shift).view(np.int64)) + 1
        keys = _keys(bags, holders, fewest_holders=2)
        places, found = locate(self._every_key >> _RECORD_BITS, keys >> _RECORD_BITS)
        links = self._compared(bags, holders, _records(keys[found]), _records(self._every_key[places[found]]))
        return links.take(1 - links.likeness <= self._links_and_reach[1][links.second])

    @cached_property
    def _links_and_reach(self) -> tuple[Links, np.ndarray]:
        """All the compared pairs, and by how much the likeness of each record's relatives may fall short of 1."""
        links = self._candidates(self._count)
        return links, twin_distances(_nearest(links, self._count)).clip(1 - NEAR_COPY)

    def _candidates(self, count: int) -> Links:
        """Compare the first `count` records with those that they share a key with."""
        first, second = self._meetings
        chosen = (first < count).nonzero()[0]
        return self._compared(self._bags, self._holders, first[chosen], second[chosen])

    @cached_property
    def _meetings(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self._own_keys(fewest_holders=2)
        places = (keys[1:] ^ keys[:-1] <= _RECORD).nonzero()[0]
        one = _records(keys[places])
        other = _records(keys[places + 1])
        return np.minimum(one, other), np.maximum(one, other)

    @cached_property
    def _every_key(self) -> np.ndarray:
        """A record from outside may share a part that only one of ours has."""
        return self._own_keys(fewest_holders=1)

    def _own_keys(self, fewest_holders: int) -> np.ndarray:
        keys = _keys(self._bags, self._holders, fewest_holders)
        holders = np.diff(run_offsets(keys >> _RECORD_BITS))
        return keys[(holders <= self._most_holders).repeat(holders)]

    def _compared(self, bags: Fingerprints, holders: np.ndarray, theirs: np.ndarray, ours: np.ndarray) -> Links:
        """Compare each of these records with the indexed one beside it. The likeness is a cosine of weights."""
        pairs = np.sort(theirs << 32 | ours).view(np.int64)
        first, second = np.divmod(pairs[run_offsets(pairs)[:-1]], 2**32)
        parts, places = bags.marked(first)
        own_parts, own_places = self._bags.marked(second)
        weights = self._weights[holders[places]]
        bounds = offsets(bags.sizes[first])
        shared = run_sums(weights * locate(own_parts, parts)[1], bounds)
        own_totals = run_sums(self._weights[self._holders[own_places]], offsets(self._bags.sizes[second]))
        cosines = shared / np.sqrt(run_sums(weights, bounds) * own_totals).clip(1)
        likeness = cosines.clip(max=1) * (shared / (_CONVINCING * _UNIT)).clip(max=1)
        return Links(first, second, likeness).take(likeness >= self._faintest)


def _keys(bags: Fingerprints, holders: np.ndarray, fewest_holders: int) -> np.ndarray:
    """Hash each pair of a record's rarest parts, with the record's number in the low bits. The keys ascend."""
    ranked = (np.arange(len(bags.sizes), dtype=np.uint64) << 38).repeat(bags.sizes)
    ranked |= holders.clip(_EQUALLY_RARE, 2**12 - 1).astype(np.uint64) << 26
    ranked |= bags.hashes >> 38
    ranked = ranked.compress(holders >= fewest_holders)
    ranked.sort()
    bounds = run_offsets(ranked >> 38)
    keys = []
    for later in range(1, _RAREST):
        parts = ranked[bounds[:-1][np.diff(bounds) > later] + np.arange(later + 1)[:, None]]
        hashes = scrambled(parts & np.uint64(2**26 - 1))
        keys.append(((hashes[:-1] + hashes[-1]) & ~_RECORD | parts[-1] >> 38).ravel())
    joined = np.concatenate(keys)
    # Each pair's records are put in a different order, so that among several copies all come next to each other.
    return np.sort(joined ^ joined >> _RECORD_BITS & _RECORD)


def _records(keys: np.ndarray) -> np.ndarray:
    return (keys ^ keys >> _RECORD_BITS) & _RECORD


def _nearest(links: Links, count: int) -> np.ndarray:
    """Return by how much the best few likenesses of each of the first `count` records fall short of 1."""
    order = (-links.likeness).argsort()
    records = np.column_stack([links.first, links.second])[order].ravel()
    ranks = ranks_within(records)
    kept = ((ranks <= MOST_TWINS) & (records < count)).nonzero()[0]
    nearest = np.full((count, MOST_TWINS + 1), np.inf)
    nearest[records[kept], ranks[kept]] = 1 - links.likeness[order[kept // 2]]
    return nearest
