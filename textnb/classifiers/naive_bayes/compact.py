"""A Naive Bayes on text with its weights worked out and packed small. It only predicts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.naive_bayes.formulas import Coefficients
from textnb.classifiers.naive_bayes.scoring import LinearTerms, TermClassifier
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.data.records import Label
from textnb.features.text.hashing import bucketed, is_ngram
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.util.arrays import offsets, run_offsets, smallest_dtype
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value

_BITS = 32  # With a million terms, one unknown term in some thousands is taken for a known one.


class CompactNaiveBayes(Value, LinearTerms, frozen=True, tag="frozen"):
    counting: Counting
    buckets: np.ndarray  # (terms,) uint32, ascending: the top half of each key
    sizes: np.ndarray  # (terms,) cells
    classes: np.ndarray  # (cells,)
    values: np.ndarray  # (cells,) float16
    bases: np.ndarray  # (1, classes), or one row for words and one for n-grams
    bias: np.ndarray  # (classes,)

    def __post_init__(self) -> None:
        if self.buckets.shape != self.sizes.shape or {len(self.classes), len(self.values)} != {self.sizes.sum()}:
            raise ValueError("the frozen weights do not fit their terms")

    @classmethod
    def of(cls, classifier: TermClassifier, room: int) -> CompactNaiveBayes:
        """Keep the terms that move scores most, as many as fit in `room` bytes."""
        (keys, cells) = classifier.live
        (weights, bias) = classifier.linear
        bits = classifier.counting.analyzer.hash_bits or _BITS
        buckets = (bucketed(keys, bits) >> np.uint64(32)).astype(np.uint32)
        sizes = smallest_dtype(cells.sizes)
        costs = buckets.itemsize + sizes.itemsize + cells.sizes * (cells.classes.itemsize + 2)
        worth = cells.term_sums(cells.values * np.abs(weights.values)) / costs
        order = np.argsort(-worth, kind="stable")
        kept = order[np.cumsum(costs[order]) <= room]
        kept = kept[buckets[kept].argsort(kind="stable")]
        kept = kept[run_offsets(buckets[kept])[:-1]]  # Of terms that share a bucket, the worthiest.
        own, _ = cells.positions(kept)
        counting = replace(classifier.counting, analyzer=replace(classifier.counting.analyzer, hash_bits=bits))
        values = weights.values[own].astype(np.float16)
        return cls(counting, buckets[kept], sizes[kept], cells.classes[own], values, weights.bases, bias)

    @cached_property
    def table(self) -> KeyTable:
        # A bucket's lowest bit says whether it holds n-grams, as does its key's.
        spare_bits = _BITS - (self.counting.analyzer.hash_bits or _BITS)
        return KeyTable((self.buckets.astype(np.uint64) << np.uint64(32)) | (self.buckets >> spare_bits & 1))

    @cached_property
    def linear(self) -> Coefficients:
        cells = SparseCounts(offsets(self.sizes), self.classes, self.values.astype(np.float32), len(self.bias))
        groups = is_ngram(self.table.keys).view(np.uint8) if len(self.bases) > 1 else None
        return Coefficients(Weights(cells, cells.values, self.bases, groups), self.bias)

    def headline(self) -> str:
        return f"frozen Naive Bayes on {len(self.buckets):,} hashed terms"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        return {"terms": len(self.buckets)}
