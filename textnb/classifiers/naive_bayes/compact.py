"""A Naive Bayes on text with its weights worked out and packed small. It only predicts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from textnb.classifiers.naive_bayes.linear_terms import LinearTerms
from textnb.classifiers.naive_bayes.scoring import LinearNaiveBayes
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.classifiers.naive_bayes.tuned import TunedNaiveBayes
from textnb.data.records import Label
from textnb.features.text.hashing import bucketed, is_ngram
from textnb.features.text.pieces import PARTS, Pieces
from textnb.features.text.spellings import Spellings
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.util.arrays import locate, offsets, ranges, run_offsets, smallest_dtype
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value

_BITS = 32  # With a million terms, one unknown term in some thousands is taken for a known one.
_SHIFT = np.uint64(64 - _BITS)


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
        keys = (buckets.astype(np.uint64) << _SHIFT) | (buckets >> (_BITS - bits) & 1)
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


class CompactNaiveBayes(Value, LinearTerms, frozen=True, tag="frozen"):
    counting: Counting
    # These five and `kinds` are the terms' `PackedWeights`.
    buckets: np.ndarray
    sizes: np.ndarray
    classes: np.ndarray
    values: np.ndarray
    bases: np.ndarray
    bias: np.ndarray  # (classes,)
    kinds: np.ndarray | None = None
    piece_length: int = 0
    pieces: PackedWeights | None = None

    def __post_init__(self) -> None:
        self._packed  # noqa: B018 (making it checks the arrays)

    @classmethod
    def of(cls, classifier: LinearNaiveBayes, room: int) -> CompactNaiveBayes:
        return Packer(classifier).pack(room).classifier

    def cell_counts(self) -> tuple[int, int]:
        return len(self.values), len(self.pieces.values) if self.pieces else 0

    def weigh_terms(self, keys: np.ndarray | None) -> tuple[KeyTable, Weights]:
        return self._packed.unpack(keys, self.counting.analyzer.hash_bits or _BITS)

    def weigh_pieces(self, keys: np.ndarray | None) -> tuple[KeyTable, Weights]:
        assert self.pieces is not None
        return self.pieces.unpack(keys, _BITS)

    def cut(self, words: Spellings) -> Pieces:
        pieces = Pieces.of(words, self.piece_length)
        return pieces._replace(keys=bucketed(pieces.keys, _BITS))

    def headline(self) -> str:
        pieces = f" and {len(self.pieces.buckets):,} pieces of words" if self.pieces else ""
        return f"frozen Naive Bayes on {len(self.buckets):,} hashed terms{pieces}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        return {"terms": len(self.buckets)}

    @cached_property
    def _packed(self) -> PackedWeights:
        return PackedWeights(self.buckets, self.sizes, self.classes, self.values, self.bases, self.kinds)


class Packing(NamedTuple):
    classifier: CompactNaiveBayes
    worth_kept: float  # the share of all that terms and pieces add to the training records' scores
    terms_kept: float  # the share of the terms


class _Candidates:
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


class Packer:
    def __init__(self, classifier: LinearNaiveBayes) -> None:
        self._classifier = classifier
        self._bits = classifier.counting.analyzer.hash_bits or _BITS
        self._parts = [_Candidates(*classifier.weigh_terms(None), self._bits)]
        if classifier.cell_counts()[1]:
            self._parts.append(_Candidates(*classifier.weigh_pieces(None), _BITS, PARTS))

    def pack(self, room: int) -> Packing:
        """Keep the terms and pieces that move scores most, as many as fit in `room` bytes."""
        worth = np.concatenate([part.worth for part in self._parts])
        costs = np.concatenate([part.costs for part in self._parts])
        order = np.argsort(-worth / costs, kind="stable")
        kept = order[np.cumsum(costs[order]) <= room]
        terms = len(self._parts[0].buckets)
        is_term = kept < terms
        packed = [
            part.packed(own) for part, own in zip(self._parts, (kept[is_term], kept[~is_term] - terms), strict=False)
        ]
        shares = float(worth[kept].sum() / (worth.sum() or 1)), np.count_nonzero(is_term) / (terms or 1)
        return Packing(self._compact(*packed), *shares)

    def _compact(self, terms: PackedWeights, pieces: PackedWeights | None = None) -> CompactNaiveBayes:
        source = self._classifier
        counting = replace(source.counting, analyzer=replace(source.counting.analyzer, hash_bits=self._bits))
        buckets, sizes, classes, values, bases, kinds = astuple(terms)
        length = source.piece_length if isinstance(source, TunedNaiveBayes) else 0
        return CompactNaiveBayes(counting, buckets, sizes, classes, values, bases, source.bias, kinds, length, pieces)
