"""The terms that a linear model keeps, with their idf: what turns a text into one of its rows."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textnb.features.text.bag_of_words import BagOfWords
from textnb.features.text.hashing import is_ngram
from textnb.features.text.tfidf import Counts, document_frequency, inverse_document_frequency, tf_idf_values
from textnb.features.text.vocabulary import spelled
from textnb.settings import Settings
from textnb.util.arrays import commonest, run_sums, spans
from textnb.util.value import Value

NGRAM_SCALE = 0.6  # Being many and rare, n-grams would otherwise drown the words.
_CELLS_AT_ONCE = 100_000
# These bound the number of terms, unless --max-features does.
_MOST_WEIGHTS = 2_000_000
_FEWEST_TERMS = 20_000
_MOST_TERMS = 200_000


class LearnedRows(NamedTuple):
    tf_idf: TfIdf
    matrix: Any  # (records, terms) CSR
    lengths: np.ndarray  # (records,) what each row was divided by
    kept: np.ndarray  # the columns of the counts that it has


class TfIdf(Value, frozen=True, tag="TfIdf"):
    """Unknown terms count toward a row's length, so a text that is mostly new gets a weak score."""

    bag: BagOfWords
    scales: np.ndarray  # (terms,) float16
    unknown_scale: float

    def __post_init__(self) -> None:
        if self.scales.shape != self.bag.keys.shape:
            raise ValueError("the terms and their scales differ in number")

    @classmethod
    def learn(cls, bag: BagOfWords, counts: Any, settings: Settings, outputs: int) -> LearnedRows:
        """Take all the terms of some records, and their float32 counts. Keep the terms that most records have."""
        kept = commonest(document_frequency(counts), settings.min_count, most_terms(settings, outputs))
        occurrences = counts @ np.ones(len(bag.keys), np.float32)
        bag = bag.only(kept)
        matrix = counts[:, kept]
        scales = inverse_document_frequency(matrix) * np.where(is_ngram(bag.keys), NGRAM_SCALE, 1)
        rarest = float(np.log((len(occurrences) + 1) / 2) + 1)
        unknown_scale = rarest if bag.analyzer.ngrams == 1 else rarest * (1 + NGRAM_SCALE) / 2
        self = cls(bag, scales.astype(np.float16), unknown_scale)
        lengths = np.ones(len(occurrences), dtype=np.float32)
        for rows in spans(np.diff(matrix.indptr), _CELLS_AT_ONCE):
            bounds = matrix.indptr[rows.start : rows.stop + 1]
            cells = slice(bounds[0], bounds[-1])
            some = matrix.indices[cells], bounds - bounds[0], matrix.data[cells]
            matrix.data[cells], lengths[rows] = self.weighted(some, occurrences[rows])
        return LearnedRows(self, matrix, lengths, kept)

    def weighted(self, counts: Counts, occurrences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take the known terms' counts, and each row's number of terms in all. Return the values and rows' lengths."""
        unknown = occurrences - run_sums(counts[2].astype(np.intp), counts[1])
        return tf_idf_values(counts, self.idf, sublinear=True, unknown_squares=unknown * self.unknown_scale**2)

    def names(self, columns: np.ndarray) -> list[str]:
        return spelled(self.bag.vocabulary, self.bag.keys[columns])

    @cached_property
    def idf(self) -> np.ndarray:
        return self.scales.astype(np.float32)


def most_terms(settings: Settings, outputs: int) -> int:
    return settings.max_features or int(np.clip(_MOST_WEIGHTS // outputs, _FEWEST_TERMS, _MOST_TERMS))
