"""Tell which newly learned records are related to earlier ones, whose texts are gone.

The earlier ones cannot be taken out of the model, so such records give no honest held-out scores. A model keeps a
sketch of each text that it scored: one byte of its lowest fingerprint under each of 16 hash functions. Two sketches
agree in about the share of their bytes that the texts have of their fingerprints in common (MinHash).
"""

from __future__ import annotations

import numpy as np

from textnb.engine.related.fingerprints import SKETCH_BYTES
from textnb.engine.related.near_rows import SortedKeys
from textnb.engine.sampling import Sample, is_among

_FEWEST_AGREEING = 9  # bytes
_MOST_RELATED = 0.5  # of the new records. Past that, those that seem unrelated are mostly ones that were missed.
_BY_CHANCE = 2  # related records that say nothing about the rest


def unrelated_to_earlier(
    sample: Sample, digests: np.ndarray, groups: np.ndarray | None, sketches: np.ndarray | None, records: float
) -> Sample:
    """Return the rows of a sample of new records that can be held out.

    The arrays describe the held-out rows of a model that had so many distinct `records`.
    """
    related = np.zeros(len(sample.digests), dtype=bool) if groups is None else is_among(sample.groups, groups)
    if sketches is not None and sketches.size and sample.grouping.sketches is not None:
        related |= _resemble(sample.grouping.sketches, sketches)
    related &= ~is_among(sample.digests, digests)  # The ledger lets exact copies leave together.
    seen = min(len(digests) / max(records, 1), 1)
    if related.sum() - _BY_CHANCE > _MOST_RELATED * seen * len(related):
        related[:] = True
    return sample.take((~is_among(sample.groups, sample.groups[related])).nonzero()[0])


def _resemble(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    first, second = SortedKeys(_keys(old)).neighbours(_keys(new))
    agreeing = np.count_nonzero(new[first] == old[second], axis=2)
    return (np.bincount(first[agreeing >= _FEWEST_AGREEING], minlength=len(new)) > 0) & new.any(axis=1)


def _keys(sketches: np.ndarray) -> np.ndarray:
    """Return four bytes from each place. Sorted by them, a sketch lies beside those that agree with it there."""
    places = (np.arange(SKETCH_BYTES)[:, None] + np.arange(4)) % SKETCH_BYTES
    return np.ascontiguousarray(sketches[:, places]).view(">u4")[:, :, 0].T.astype(np.uint32)
