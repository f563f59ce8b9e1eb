"""Look counts up in a tally as it lies. Unlike a hash table, this needs little building and no rounds of probing."""

import numpy as np

from textnb.stats.tally import Tally
from textnb.util.arrays import ranges, run_numbers

_PREFIX_BITS = 44  # Enough to tell keys apart, with room left to sort them by document in the same word.
_REST = np.array(64 - _PREFIX_BITS, np.uint64)


def prefixes_of(keys: np.ndarray) -> np.ndarray:
    return (keys >> _REST).view(np.int64)


class Directory:
    """Keys are hashes, so a tally's cells are evenly spread, and a key's first bits lead to within a cell or two."""

    def __init__(self, tally: Tally, classes: int) -> None:
        bits = max(len(tally.cells).bit_length(), 1)
        self._tally = tally
        self._classes = classes
        self._shift = _PREFIX_BITS - bits
        sizes = np.bincount((tally.cells >> np.uint64(64 - bits)).view(np.int64), minlength=1 << bits)
        self._bounds = np.zeros(len(sizes) + 1, dtype=np.int32)
        np.add.accumulate(sizes, out=self._bounds[1:], dtype=np.int32)

    def counts(self, prefixes: np.ndarray) -> np.ndarray:
        """Return the counts of the keys that have these prefixes, (classes, keys)."""
        pages = prefixes >> self._shift
        starts = self._bounds.take(pages)
        sizes = self._bounds[1:].take(pages) - starts
        # each cell on the pages, and the key it might belong to
        places = ranges(starts, sizes)
        asked = run_numbers(sizes)
        classes = self._tally.classes.take(places)
        own = prefixes_of(self._tally.cells.take(places) - classes) == prefixes.take(asked)
        spots = np.multiply(classes, len(prefixes), dtype=np.intp) + asked
        counts = np.bincount(spots, self._tally.counts.take(places) * own, self._classes * len(prefixes))
        return counts.astype(np.float32).reshape(self._classes, len(prefixes))
