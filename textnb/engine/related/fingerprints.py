"""A record's fingerprints are hashes of its parts: the words or word pairs of a text, or the cells of a row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textnb.features.text.hashing import head_share
from textnb.features.text.tokenizer import WORDS
from textnb.util.arrays import distinct, offsets, ranges, run_numbers, selected
from textnb.util.scramble import scrambled
from textnb.util.utf8 import Encoded

_PAIRS_PER_TEXT = 128
_WORDS_PER_TEXT = 48
_CHARACTERS = 3_000  # of each text are read
SKETCH_BYTES = 16
_MULTIPLIERS = (scrambled(np.arange(1, SKETCH_BYTES + 1, dtype=np.uint64)) >> 32).astype(np.uint32) | 1


class Fingerprints(NamedTuple):
    hashes: np.ndarray  # uint64 with the low half zero; each record's ascend, and none repeats
    sizes: np.ndarray  # (records,) how many each has

    @classmethod
    def of(cls, hashes: np.ndarray, sizes: np.ndarray) -> Fingerprints:
        """Take 64-bit hashes, record by record, and how many each record has."""
        halves, bounds = distinct((hashes >> 32).view(np.int64), offsets(sizes))
        return cls(halves.astype(np.uint64) << 32, np.diff(bounds))

    @classmethod
    def of_texts(cls, texts: Sequence[str], words: bool = True) -> tuple[Fingerprints, Fingerprints]:
        """Return the fingerprints of the texts' word pairs, and those of their `words` if asked."""
        pairs = []
        singles = [cls(np.zeros(0, np.uint64), np.zeros(0, np.intp))]
        for _, terms in WORDS.chunks(_openings(texts), {}):
            following = np.roll(terms.keys, -1)
            following[terms.sizes.cumsum()[terms.sizes > 0] - 1] = 0
            pairs.append(cls._thinned(scrambled(head_share(terms.keys) + following), terms.sizes, _PAIRS_PER_TEXT))
            if words:
                singles.append(cls._thinned(terms.keys, terms.sizes, _WORDS_PER_TEXT))
        return cls._joined(pairs), cls._joined(singles)

    @classmethod
    def _thinned(cls, hashes: np.ndarray, sizes: np.ndarray, most: int) -> Fingerprints:
        """A long text keeps about the `most` lowest of its hashes, as any copy of it does."""
        if sizes.max(initial=0) <= most:
            return cls.of(hashes, sizes)
        ceilings = np.uint64(2**64 - 1) // np.maximum(sizes, most).astype(np.uint64) * np.uint64(most)
        kept, bounds = selected(hashes <= ceilings.repeat(sizes), offsets(sizes))
        return cls.of(hashes.take(kept), np.diff(bounds))

    @classmethod
    def _joined(cls, parts: Sequence[Fingerprints]) -> Fingerprints:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def lowest(self) -> np.ndarray:
        """Each record's lowest hash, which its near copies mostly have too."""
        lowest = np.zeros(len(self.sizes), np.uint64)
        lowest[self.sizes > 0] = self.hashes[offsets(self.sizes)[:-1][self.sizes > 0]]
        return lowest

    def marked(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return these records' hashes, marked with their turn in `records` so that all ascend; and their places."""
        sizes = self.sizes[records]
        places = ranges(offsets(self.sizes)[records], sizes)
        return run_numbers(sizes).view(np.uint64) << 32 | self.hashes.take(places) >> 32, places

    def sketches(self) -> np.ndarray:
        """Return (records, SKETCH_BYTES) bytes for `earlier_records.py`; zeros for a record with no fingerprints."""
        sketches = np.zeros((len(self.sizes), SKETCH_BYTES), np.uint8)
        filled = self.sizes.nonzero()[0]
        starts = offsets(self.sizes)[filled]
        hashes = (self.hashes >> 32).astype(np.uint32)
        for column, multiplier in zip(sketches.T, _MULTIPLIERS, strict=True):
            column[filled] = np.minimum.reduceat(hashes * multiplier, starts) >> 4
        return sketches


def _openings(texts: Sequence[str]) -> Encoded:
    """Cut the long texts short, without decoding the others."""
    whole = Encoded.of(texts)
    openings = whole.encoded.copy()
    for number in (whole.sizes > _CHARACTERS).nonzero()[0].tolist():
        openings[number] = texts[number][:_CHARACTERS].encode(errors="surrogatepass")
    return Encoded(openings)
