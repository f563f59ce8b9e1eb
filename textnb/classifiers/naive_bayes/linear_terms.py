"""Scoring and explaining for a model that adds up a weight for each term, and perhaps for each piece of a word."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textnb.classifiers.base import Classifier
from textnb.classifiers.naive_bayes.explain import Entries, as_written
from textnb.classifiers.naive_bayes.familiarity import familiarity
from textnb.classifiers.naive_bayes.lookup import Lookup
from textnb.classifiers.naive_bayes.sparse_weights import Weights, row_sums
from textnb.data.records import Batch
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.features.text.pieces import Pieces, WordCache
from textnb.features.text.spellings import Spellings
from textnb.features.text.terms import Terms
from textnb.stats.term_counter import Counting
from textnb.util.arrays import distinct, run_sizes
from textnb.util.hash_table import KeyTable


class _Sums(NamedTuple):
    values: np.ndarray  # (documents, classes)
    known: np.ndarray  # (documents,) occurrences of known terms
    lengths: np.ndarray  # (documents,) what to divide the values by
    evidence: np.ndarray


class LinearTerms(Classifier):
    """Subclasses have `counting` and `bias`, and say how to weigh terms and any pieces."""

    if TYPE_CHECKING:

        @property
        def counting(self) -> Counting: ...
        @property
        def bias(self) -> np.ndarray: ...

    def cell_counts(self) -> tuple[int, int]:
        """Return how many (term, class) and (piece, class) pairs have a weight of their own."""
        raise NotImplementedError

    def weigh_terms(self, keys: np.ndarray | None) -> tuple[KeyTable, Weights]:
        """Work out the weights of the known terms among these, or of all."""
        raise NotImplementedError

    def weigh_pieces(self, keys: np.ndarray | None) -> tuple[KeyTable, Weights]:
        raise NotImplementedError

    def cut(self, words: Spellings) -> Pieces:
        raise NotImplementedError

    def score(self, batch: Batch) -> Scores:
        parts = []
        for _, terms in self.counting.chunks(batch):
            sums = self._sums(terms, *self._terms.find(terms.keys, self.weigh_terms))
            values = sums.values / sums.lengths[:, None] + self.bias
            signals = familiarity(sums.values, sums.known, terms.sizes)
            parts.append(Scores(values, sums.evidence, signals))
        return Scores.join(parts)

    def explain(self, batch: Batch) -> Contributions:
        parts = Contributions.join([self._explain(terms, rows.start) for rows, terms in self.counting.chunks(batch)])
        return as_written(parts, batch.texts, self.counting.analyzer.folding)

    def _explain(self, terms: Terms, first_record: int) -> Contributions:
        numbers, weights = self._terms.find(terms.keys, self.weigh_terms)
        entries = Entries.of(terms, numbers)
        values = weights.of(entries.numbers)
        sizes = np.bincount(entries.documents, entries.numbers != 0)
        if self._pieces:
            values += entries.word_weights(*self._words.rows(terms, self._weigh_words))[:, : values.shape[1]]
            sizes = np.maximum(sizes, np.bincount(entries.documents, entries.are_words))
        amounts = entries.repeats if self.counting.weighting == "occurrences" else 1
        values *= (amounts / self._lengths(sizes).take(entries.documents)).astype(values.dtype)[:, None]
        return entries.contributions(values, first_record)

    def _sums(self, terms: Terms, numbers: np.ndarray, weights: Weights) -> _Sums:
        numbers, bounds, amounts, known = self.counting.summed(numbers, terms.bounds, terms.repeats)
        values = weights.sums(numbers, bounds, amounts)
        sizes = run_sizes(bounds)
        evidence = known > 0
        if self._pieces:
            table, rows = self._words.rows(terms, self._weigh_words)
            rows, bounds = distinct(rows, terms.word_bounds)
            values += row_sums(table, rows, bounds)[:, : values.shape[1]]
            sizes = np.maximum(sizes, run_sizes(bounds))  # Unknown words now add to the sum too.
            evidence = evidence if evidence.all() else evidence | values.any(axis=1)
        return _Sums(values, known, self._lengths(sizes), evidence)

    def _lengths(self, sizes: np.ndarray) -> np.ndarray:
        """Take how many distinct terms each document adds up."""
        return np.sqrt(np.maximum(sizes, 1)) if self.counting.weighting == "unit" else np.ones(len(sizes))

    def _weigh_words(self, words: Spellings) -> np.ndarray:
        assert self._pieces is not None
        pieces = self.cut(words)
        numbers, weights = self._pieces.find(pieces.keys, self.weigh_pieces)
        return weights.sums(numbers, pieces.bounds, pieces.shares)

    @cached_property
    def _terms(self) -> Lookup:
        return Lookup(self.cell_counts()[0])

    @cached_property
    def _pieces(self) -> Lookup | None:
        cells = self.cell_counts()[1]
        return Lookup(cells) if cells else None

    @cached_property
    def _words(self) -> WordCache:
        return WordCache(len(self.bias))
