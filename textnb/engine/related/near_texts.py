"""Find texts that share many of their word pairs, without comparing every two.

An index sorts all the fingerprints, so that records that share one come next to each other. Only those that do so
repeatedly are compared.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textnb.engine.related.fingerprints import Fingerprints
from textnb.util.arrays import locate, offsets, ranges, run_numbers, run_offsets, run_sums

NEAR_COPY = 0.6  # Records that share this much of the larger one's fingerprints are near copies.
RARE = 6  # A fingerprint of more records than this is a stock phrase or a footer, and no sign of quoting.
_FEWEST_QUOTED = 6  # rare fingerprints
_FEWEST_MET = 0.2  # of their fingerprints; pairs that are neighbours less often are not worth comparing
_FILTER_SHIFT = 42
_LOW = np.uint64(2**32 - 1)


class Links(NamedTuple):
    """Pairs of related records."""

    first: np.ndarray
    second: np.ndarray
    likeness: np.ndarray  # up to 1; below `NEAR_COPY`, one only quotes the other

    @classmethod
    def join(cls, parts: Sequence[Links]) -> Links:
        none = cls(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, chosen: np.ndarray) -> Links:
        return Links(*(column[chosen] for column in self))


class FingerprintIndex:
    def __init__(self, prints: Fingerprints) -> None:
        self.prints = prints
        # In this order near copies are neighbours, even among the many records that have a common fingerprint.
        self._order = prints.lowest.argsort(kind="stable")
        self._lowest = prints.lowest[self._order]
        self._entries = np.sort(prints.hashes | self._order.argsort().astype(np.uint64).repeat(prints.sizes))

    def links(self) -> Links:
        """Return the related pairs among the indexed records."""
        places = (self._entries[1:] ^ self._entries[:-1] <= _LOW).nonzero()[0]
        return self._compared(self.prints, self._order[(self._entries[places + 1] & _LOW).view(np.int64)], places)

    def links_from(self, prints: Fingerprints, quotations: bool = True) -> Links:
        """Return pairs of one of these records and an indexed one: near copies, and perhaps `quotations` too."""
        records = run_numbers(prints.sizes)
        may_be_shared = self._present[(prints.hashes >> _FILTER_SHIFT).view(np.int64)]
        needed = np.minimum(NEAR_COPY * prints.sizes, _FEWEST_QUOTED if quotations else np.inf)
        may_be_shared &= (run_sums(may_be_shared, offsets(prints.sizes)) >= needed).repeat(prints.sizes)
        asked = may_be_shared.nonzero()[0]
        records = records[asked]
        keys = prints.hashes[asked] | self._lowest.searchsorted(prints.lowest).astype(np.uint64)[records]
        order = keys.argsort()  # Searching in order is several times as fast.
        places = self._entries.searchsorted(keys[order]) - np.array([[0], [1]])
        shared = self._entries.take(places, mode="clip") >> 32 == keys[order] >> 32
        side, found = (shared & (places >= 0) & (places < len(self._entries))).nonzero()
        links = self._compared(prints, records[order[found]], places[side, found])
        return links if quotations else links.take(links.likeness >= NEAR_COPY)

    @cached_property
    def _is_rare(self) -> np.ndarray:
        """Whether each entry's fingerprint has few holders. If not, it lies in a stretch of RARE + 1 equal ones."""
        starts_stretch = self._entries[RARE:] ^ self._entries[:-RARE] <= _LOW
        is_common = np.zeros(len(self._entries), dtype=bool)
        for step in range(RARE + 1):
            is_common[step : step + len(starts_stretch)] |= starts_stretch
        return ~is_common

    @cached_property
    def _present(self) -> np.ndarray:
        """Whether any fingerprint begins with these bits. It rules out most of the others at one look."""
        present = np.zeros(2 ** (64 - _FILTER_SHIFT), dtype=bool)
        present[(self._entries >> _FILTER_SHIFT).view(np.int64)] = True
        return present

    def _compared(self, prints: Fingerprints, records: np.ndarray, places: np.ndarray) -> Links:
        """Compare each of the `records` with the holder of the entry that it came next to, if that happened often."""
        meetings = np.sort((records << 32 | (self._entries[places] & _LOW).view(np.int64)) << 1 | self._is_rare[places])
        bounds = run_offsets(meetings >> 1)
        met = np.diff(bounds)
        needed = np.minimum(prints.sizes, (_FEWEST_MET * prints.sizes).clip(2, _FEWEST_QUOTED))
        often = (met >= needed[meetings[bounds[:-1]] >> 33]).nonzero()[0]
        rare = run_sums(meetings[ranges(bounds[often], met[often])] & 1, offsets(met[often]))
        first, ranks = np.divmod(meetings[bounds[often]] >> 1, 2**32)
        second = self._order[ranks]
        sizes = np.stack([prints.sizes[first], self.prints.sizes[second]])
        larger = sizes.max(axis=0)
        likeness = np.where(rare >= _FEWEST_QUOTED, rare / larger, 0)
        alike = ((sizes.min(axis=0) >= NEAR_COPY * larger) & (met[often] >= _FEWEST_MET * larger)).nonzero()[0]
        found = locate(self.prints.marked(second[alike])[0], prints.marked(first[alike])[0])[1]
        shares = run_sums(found, offsets(sizes[0, alike])) / larger[alike]
        likeness[alike] = np.where(shares >= NEAR_COPY, shares, likeness[alike])
        return Links(first, second, likeness).take(likeness > 0)
