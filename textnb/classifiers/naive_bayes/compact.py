"""A Naive Bayes on text with its weights worked out and packed small. It only predicts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from textnb.classifiers.naive_bayes.linear_terms import LinearTerms
from textnb.classifiers.naive_bayes.packed_weights import BITS, Candidates, PackedWeights
from textnb.classifiers.naive_bayes.scoring import LinearNaiveBayes
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.classifiers.naive_bayes.tuned import TunedNaiveBayes
from textnb.data.records import Label
from textnb.features.text.hashing import bucketed
from textnb.features.text.pieces import PARTS, Pieces
from textnb.features.text.spellings import Spellings
from textnb.stats.term_counter import Counting
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value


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
        return self._packed.unpack(keys, self.counting.analyzer.hash_bits or BITS)

    def weigh_pieces(self, keys: np.ndarray | None) -> tuple[KeyTable, Weights]:
        assert self.pieces is not None
        return self.pieces.unpack(keys, BITS)

    def cut(self, words: Spellings) -> Pieces:
        pieces = Pieces.of(words, self.piece_length)
        return pieces._replace(keys=bucketed(pieces.keys, BITS))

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


class Packer:
    def __init__(self, classifier: LinearNaiveBayes) -> None:
        self._classifier = classifier
        self._bits = classifier.counting.analyzer.hash_bits or BITS
        self._parts = [Candidates(*classifier.weigh_terms(None), self._bits)]
        if classifier.cell_counts()[1]:
            self._parts.append(Candidates(*classifier.weigh_pieces(None), BITS, PARTS))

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
