"""The statistic of every Naive Bayes on text: how much of each term each class has, and how terms are spelled."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.features.text.hashing import is_ngram
from textnb.features.text.pieces import Pieces
from textnb.features.text.vocabulary import Vocabulary
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.statistic import reindex_rows
from textnb.stats.tally import Tally
from textnb.util.arrays import commonest, ranges
from textnb.util.value import Value


class TermCounts(Value, frozen=True, tag="TermCounts"):
    """Raw, whole-number counts. Pruning and smoothing wait for the estimate, so that these add and subtract exactly."""

    documents: np.ndarray  # (classes,)
    tally: Tally
    vocabulary: Vocabulary | None  # None when terms are hashed
    frequencies: Tally | None = None  # documents per term, kept only where `tally` holds weights and is to be pruned

    def __post_init__(self) -> None:
        if len(self.tally.classes) and self.tally.classes.max() >= len(self.documents):
            raise ValueError("a count belongs to no class")

    def __add__(self, other: TermCounts) -> TermCounts:
        return TermCounts(
            self.documents + other.documents,
            self.tally + other.tally,
            self.vocabulary and other.vocabulary and self.vocabulary + other.vocabulary,
            self.frequencies and other.frequencies and self.frequencies + other.frequencies,
        )

    def __sub__(self, other: TermCounts) -> TermCounts:
        tally = self.tally - other.tally
        touched = other.tally.keys
        return TermCounts(
            self.documents - other.documents,
            tally,
            self.vocabulary and self.vocabulary.without(touched[~tally.has(touched)]),
            self.frequencies and other.frequencies and self.frequencies - other.frequencies,
        )

    def reindex_classes(self, positions: np.ndarray, classes: int) -> TermCounts:
        documents = reindex_rows(self.documents, positions, classes)
        return TermCounts(documents, self.tally.reindex_classes(positions, classes), self.vocabulary, self.frequencies)

    def live(self, min_count: int | None = None, max_features: int | None = None) -> tuple[np.ndarray, SparseCounts]:
        """Return the keys and the counts of the terms that a model is to use."""
        tally = self.pruned(min_count, max_features)
        return tally.keys, tally.table(len(self.documents))

    def pruned(self, min_count: int | None, max_features: int | None) -> Tally:
        if (min_count or 1) == 1 and not max_features:
            return self.tally
        counted = self.frequencies or self.tally
        bounds = self.tally.bounds
        kept = commonest(np.add.reduceat(counted.counts, counted.bounds[:-1], dtype=np.int64), min_count, max_features)
        return self.tally.take(ranges(bounds[kept], np.diff(bounds)[kept]))

    def piece_counts(self, length: int, min_count: int | None, max_features: int | None) -> Tally:
        """Return the counts of the pieces of the words that are not pruned, in `PARTS` of a word's count."""
        limits = length, min_count, max_features
        if limits not in self._piece_counts:
            assert self.vocabulary is not None
            words = self.vocabulary.words
            tally = self.pruned(min_count, max_features)
            tally = tally.take(~is_ngram(tally.cells - tally.classes))
            pieces = Pieces.of(words, length)
            places, sizes = pieces.of_words(words.keys.searchsorted(tally.keys).repeat(np.diff(tally.bounds)))
            amounts = tally.counts.astype(np.int64).repeat(sizes) * pieces.parts.take(places)
            self._piece_counts[limits] = Tally.of(pieces.keys.take(places), tally.classes.repeat(sizes), amounts)
        return self._piece_counts[limits]

    @cached_property
    def _piece_counts(self) -> dict[tuple[int | None, ...], Tally]:
        return {}  # One edit asks for them more than once.
