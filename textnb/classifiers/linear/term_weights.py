"""A linear model's weights on tf-idf terms, and on pieces of words."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from textnb.classifiers.naive_bayes.explain import Entries, as_written
from textnb.classifiers.naive_bayes.sparse_weights import padded, row_sums
from textnb.data.records import Batch
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.features.text.pieces import Pieces, WordCache
from textnb.features.text.spellings import Spellings
from textnb.features.text.terms import Terms
from textnb.features.text.tfidf_model import TfIdf
from textnb.util.arrays import distinct, locate, run_sizes, run_sums, selected
from textnb.util.value import Value


class PieceWeights(Value, frozen=True, tag="PieceWeights"):
    length: int
    keys: np.ndarray  # (pieces,) uint64, ascending
    weights: np.ndarray  # (pieces, outputs) float16, each row multiplied by its piece's idf

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or len(self.weights) != len(self.keys):
            raise ValueError("the pieces and their weights differ in number")

    def rows(self, terms: Terms) -> tuple[np.ndarray, np.ndarray]:
        """Return a table of weights, and the row in it of each of `terms.word_keys`."""
        return self._words.rows(terms, self._weigh_words)

    def _weigh_words(self, words: Spellings) -> np.ndarray:
        pieces = Pieces.of(words, self.length)
        rows, known = locate(self.keys, pieces.keys)
        known, bounds = selected(known, pieces.bounds)
        table = padded(self.weights.take(rows[known], axis=0))
        return row_sums(table, np.arange(len(known)), bounds, pieces.shares[known])[:, : self.weights.shape[1]]

    @cached_property
    def _words(self) -> WordCache:
        return WordCache(self.weights.shape[1])


class TermWeights(Value, frozen=True, tag="TermWeights"):
    tf_idf: TfIdf
    weights: np.ndarray  # (terms, outputs) float16
    pieces: PieceWeights | None = None

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or len(self.weights) != len(self.tf_idf.scales):
            raise ValueError("the terms and their weights differ in number")

    def __str__(self) -> str:
        pieces = f" and {len(self.pieces.keys):,} pieces of words" if self.pieces else ""
        return f"{len(self.weights):,} tf-idf terms{pieces}"

    def score(self, batch: Batch) -> Scores:
        return Scores.join([self._score(terms) for _, terms in self._chunks(batch)])

    def explain(self, batch: Batch) -> Contributions:
        parts = Contributions.join([self._explain(terms, rows.start) for rows, terms in self._chunks(batch)])
        return as_written(parts, batch.texts, self.tf_idf.bag.analyzer.folding)

    def strongest(self, pulls: np.ndarray, top: int) -> list[str]:
        """Name the terms with the largest positive `pulls`, which has a number for each."""
        pulls = pulls * self.tf_idf.bag.analyzer.has_name(self.tf_idf.bag.keys)
        best = np.argsort(-pulls, kind="stable")[:top]
        return self.tf_idf.names(best[pulls[best] > 0])

    def _chunks(self, batch: Batch) -> Iterator[tuple[slice, Terms]]:
        return self.tf_idf.bag.analyzer.chunks(batch.texts or [""] * len(batch), batch.fields)

    def _score(self, terms: Terms) -> Scores:
        columns, bounds, repeats = counts = self.tf_idf.bag.counted(terms)
        values, lengths = self.tf_idf.weighted(counts, terms.totals)
        sums = row_sums(self._table, columns, bounds, values)
        evidence = run_sizes(bounds) > 0
        if self.pieces:
            table, rows = self.pieces.rows(terms)
            sums += row_sums(table, *distinct(rows, terms.word_bounds)) / lengths[:, None]
            evidence |= sums.any(axis=1)
        known_share = run_sums(repeats, bounds) / np.maximum(terms.totals, 1)
        return Scores(sums[:, : self.weights.shape[1]], evidence, known_share[:, None])

    def _explain(self, terms: Terms, first_record: int) -> Contributions:
        entries = Entries.of(terms, self.tf_idf.bag.table.find(terms.keys))
        known, bounds = selected(entries.numbers != 0, entries.occurrences.searchsorted(terms.bounds))
        columns = entries.numbers.take(known) - 1
        amounts, lengths = self.tf_idf.weighted((columns, bounds, entries.repeats.take(known)), terms.totals)
        values = np.zeros((len(entries.numbers), self._table.shape[1]), dtype=np.float32)
        values[known] = self._table.take(columns, axis=0) * amounts[:, None]
        if self.pieces:
            values += entries.word_weights(*self.pieces.rows(terms)) / lengths.take(entries.documents)[:, None]
        return entries.contributions(values[:, : self.weights.shape[1]], first_record)

    @cached_property
    def _table(self) -> np.ndarray:
        return padded(self.weights)
