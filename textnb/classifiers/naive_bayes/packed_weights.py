"""Sparse weights in half precision, found by the top half of their terms' keys."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.features.text.hashing import bucketed, is_ngram
from textnb.stats.sparse_counts import SparseCounts
from textnb.util.arrays import locate, offsets, ranges, run_offsets, smallest_dtype
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value

BITS = 32  # With a million terms, one unknown term in some thousands is taken for a known one.
_SHIFT = np.uint64(64 - BITS)


class PackedWeights(Value, frozen=True, tag="PackedWeights"):
    buckets: np.ndarray  # (terms,) uint32, ascending: the top half of each key
    sizes: np.ndarray  # (terms,) cells
    classes: np.ndarray  # (cells,)
    values: np.ndarray  # (cells,) float16
    bases: np.ndarray  # (kinds, classes)
    kinds: np.ndarray | None  # (terms,) uint8; None if it is 0 for all, or 0 for words and 1 for n-grams

    def __post_init__(self) -> None:
        if self.buckets.shape != self.sizes.shape or {len(self.classes), len(self.values)} != {self.sizes.sum()}:
            raise ValueError("the frozen weights do not fit their terms")

    def unpack(self, keys: np.ndarray | None, bits: int) -> tuple[KeyTable, Weights]:
        """Return the weights of those of these hashed keys that it has, or of all."""
        rows = np.arange(len(self.buckets)) if keys is None else self._rows_of(keys)
        buckets = self.buckets.take(rows)
        sizes = self.sizes.take(rows).astype(np.intp)
        own = ranges(self._bounds.take(rows), sizes)
        cells = SparseCounts(
            offsets(sizes), self.classes[own], self.values[own].astype(np.float32), self.bases.shape[1]
        )
        # A bucket's lowest bit says whether it holds n-grams, as does its key's.
        keys = (buckets.astype(np.uint64) << _SHIFT) | (buckets >> (BITS - bits) & 1)
        kinds = is_ngram(keys).view(np.uint8) if len(self.bases) > 1 else None
        return KeyTable(keys), Weights(
            cells, cells.values, self.bases, kinds if self.kinds is None else self.kinds[rows]
        )

    def _rows_of(self, keys: np.ndarray) -> np.ndarray:
        rows, known = locate(self.buckets, np.sort((keys >> _SHIFT).astype(np.uint32)))
        return rows[known][run_offsets(rows[known])[:-1]]

    @cached_property
    def _bounds(self) -> np.ndarray:
        return offsets(self.sizes)


class Candidates:
    """Terms or pieces, with what each is worth and how many bytes it takes."""

    def __init__(self, table: KeyTable, weights: Weights, bits: int, unit: float = 1) -> None:
        self.weights = weights
        self.buckets = (bucketed(table.keys, bits) >> _SHIFT).astype(np.uint32)
        cells = weights.cells
        self.sizes = smallest_dtype(cells.sizes)
        self.has_kinds = len(weights.bases) > 1
        self.costs = 4 + self.has_kinds + self.sizes.itemsize + cells.sizes * (cells.classes.itemsize + 2)
        self.worth = cells.term_sums(cells.values * np.abs(weights.values)) / unit

    def packed(self, kept: np.ndarray) -> PackedWeights:
        """Take positions, the worthiest first. Of terms that share a bucket, the worthiest stays."""
        kept = kept[self.buckets[kept].argsort(kind="stable")]
        kept = kept[run_offsets(self.buckets[kept])[:-1]]
        weights = self.weights
        own, _ = weights.cells.positions(kept)
        cells = weights.cells.classes[own], weights.values[own].astype(np.float16)
        kinds = weights.groups[kept] if self.has_kinds else None
        return PackedWeights(self.buckets[kept], self.sizes[kept], *cells, weights.bases, kinds)
