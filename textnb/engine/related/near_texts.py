"""Find records that share much of their content, without comparing every pair.

A record's fingerprints are hashes of its pieces: the word pairs of a text, or the cells of a row. An index sorts them
all, so records that share a fingerprint come next to each other. Only those that do so repeatedly are compared.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textnb.features.text.hashing import head_share
from textnb.features.text.tokenizer import WORDS
from textnb.util.arrays import locate, offsets, ranges, run_numbers, run_offsets
from textnb.util.scramble import scrambled

NEAR_COPY = 0.6  # Records that share this much of the larger one's fingerprints are near copies.
_PER_TEXT = 128  # A longer text keeps about this many: those with the lowest hashes, as any copy of it does.
_CHARACTERS = 3_000  # of each text are read
_RARE = 6  # A fingerprint of more records than this is a stock phrase or a footer, and no sign of quoting.
_FEWEST_QUOTED = 6  # rare fingerprints
_FEWEST_MET = 0.2  # of their fingerprints; pairs that are neighbours less often are not worth comparing
SKETCH_BYTES = 16
_MULTIPLIERS = (scrambled(np.arange(1, SKETCH_BYTES + 1, dtype=np.uint64)) >> 32).astype(np.uint32) | 1
_FILTER_SHIFT = 42
_LOW = np.uint64(2**32 - 1)


class Fingerprints(NamedTuple):
    hashes: np.ndarray  # uint64 with the low half zero; each record's ascend, and none repeats
    sizes: np.ndarray  # (records,) how many each has

    @classmethod
    def of(cls, hashes: np.ndarray, records: np.ndarray, count: int) -> Fingerprints:
        """Take 64-bit hashes, and the record that each belongs to."""
        packed = np.sort(records.astype(np.uint64) << 32 | hashes >> 32)
        packed = packed[run_offsets(packed)[:-1]]
        return cls(packed << 32, np.bincount((packed >> 32).view(np.int64), minlength=count))

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Fingerprints:
        chunks = WORDS.chunks([text[:_CHARACTERS] for text in texts], {})
        parts = [cls._of_words(terms.keys, terms.sizes) for _, terms in chunks]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def _of_words(cls, words: np.ndarray, sizes: np.ndarray) -> Fingerprints:
        following = np.roll(words, -1)
        following[sizes.cumsum()[sizes > 0] - 1] = 0
        pairs = scrambled(head_share(words) + following)
        ceilings = np.uint64(2**64 - 1) // np.maximum(sizes, _PER_TEXT).astype(np.uint64) * np.uint64(_PER_TEXT)
        kept = (pairs <= ceilings.repeat(sizes)).nonzero()[0]
        return cls.of(pairs[kept], run_numbers(sizes)[kept], len(sizes))

    @property
    def lowest(self) -> np.ndarray:
        """Each record's lowest hash, which its near copies mostly have too."""
        return np.append(self.hashes, _LOW)[offsets(self.sizes)[:-1]] * (self.sizes > 0)

    def sketches(self) -> np.ndarray:
        """Return (records, SKETCH_BYTES) bytes for `earlier_records.py`; zeros for a record with no fingerprints."""
        sketches = np.zeros((len(self.sizes), SKETCH_BYTES), np.uint8)
        filled = self.sizes.nonzero()[0]
        starts = offsets(self.sizes)[filled]
        hashes = (self.hashes >> 32).astype(np.uint32)
        for column, multiplier in zip(sketches.T, _MULTIPLIERS, strict=True):
            column[filled] = np.minimum.reduceat(hashes * multiplier, starts) >> 4
        return sketches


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
        holders = np.diff(run_offsets(self._entries >> 32))
        self._is_rare = (holders <= _RARE).repeat(holders)

    def links(self) -> Links:
        """Return the related pairs among the indexed records."""
        places = (np.diff(self._entries >> 32) == 0).nonzero()[0]
        return self._compared(self.prints, self._order[(self._entries[places + 1] & _LOW).view(np.int64)], places)

    def links_from(self, prints: Fingerprints, quotations: bool = True) -> Links:
        """Return pairs of one of these records and an indexed one: near copies, and perhaps `quotations` too."""
        records = run_numbers(prints.sizes)
        may_be_shared = self._present[(prints.hashes >> _FILTER_SHIFT).view(np.int64)]
        if not quotations:
            may_be_shared &= (np.bincount(records, may_be_shared, len(prints.sizes)) >= NEAR_COPY * prints.sizes)[
                records
            ]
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
        often = (met >= np.minimum(prints.sizes[meetings[bounds[:-1]] >> 33], 2)).nonzero()[0]
        rare = np.diff(offsets(meetings & 1)[bounds])[often]
        first, ranks = np.divmod(meetings[bounds[often]] >> 1, 2**32)
        second = self._order[ranks]
        sizes = np.stack([prints.sizes[first], self.prints.sizes[second]])
        larger = sizes.max(axis=0)
        likeness = np.where(rare >= _FEWEST_QUOTED, rare / larger, 0)
        alike = ((sizes.min(axis=0) >= NEAR_COPY * larger) & (met[often] >= _FEWEST_MET * larger)).nonzero()[0]
        shares = self._shared(prints, first[alike], ranks[alike]) / larger[alike]
        likeness[alike] = np.where(shares >= NEAR_COPY, shares, likeness[alike])
        return Links(first, second, likeness).take(likeness > 0)

    def _shared(self, prints: Fingerprints, records: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Count the fingerprints that each record has in common with the indexed one of each rank."""
        sizes = prints.sizes[records]
        hashes = prints.hashes[ranges(offsets(prints.sizes)[records], sizes)]
        _, found = locate(self._entries, hashes | ranks.astype(np.uint64).repeat(sizes))
        return np.diff(offsets(found)[offsets(sizes)])
