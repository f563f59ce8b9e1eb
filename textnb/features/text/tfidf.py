"""Text as tf-idf rows of unit length, and a linear model's weights on them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.features.text.bag_of_words import BagOfWords, damped, document_frequency, inverse_document_frequency
from textnb.features.text.hashing import is_ngram
from textnb.features.text.tokenizer import Analyzer
from textnb.features.text.vocabulary import spelled
from textnb.settings import Settings
from textnb.util.arrays import commonest, spans
from textnb.util.value import Value

_NGRAM_SCALE = 0.6  # Being many and rare, n-grams would otherwise drown the words.
_CELLS_AT_ONCE = 100_000
# unless --max-features says otherwise
_MOST_WEIGHTS = 2_000_000
_FEWEST_TERMS = 20_000
_MOST_TERMS = 200_000


class TfIdf(Value, frozen=True, tag="TfIdf"):
    """Unknown terms count toward a row's length, so a text that is mostly new gets a weak score."""

    bag: BagOfWords
    scales: np.ndarray  # (terms,) float16
    unknown_scale: float

    def __post_init__(self) -> None:
        if self.scales.shape != self.bag.keys.shape:
            raise ValueError("the terms and their scales differ in number")

    @classmethod
    def learn(cls, analyzer: Analyzer, batch: Batch, settings: Settings, outputs: int) -> tuple[TfIdf, Any]:
        """Keep the terms that most records have. Also return the records' rows, as CSR."""
        bag, counts = BagOfWords.learn(analyzer, batch.texts or [], batch.fields, np.float32)
        most = settings.max_features or int(np.clip(_MOST_WEIGHTS // outputs, _FEWEST_TERMS, _MOST_TERMS))
        kept = commonest(document_frequency(counts), settings.min_count, most)
        bag, totals, counts = bag.only(kept), counts @ np.ones(len(bag.keys), np.float32), counts[:, kept]
        scales = inverse_document_frequency(counts) * np.where(is_ngram(bag.keys), _NGRAM_SCALE, 1)
        rarest = float(np.log((len(batch) + 1) / 2) + 1) * (1 if analyzer.ngrams == 1 else (1 + _NGRAM_SCALE) / 2)
        self = cls(bag, scales.astype(np.float16), rarest)
        for rows in spans(np.diff(counts.indptr), _CELLS_AT_ONCE):
            bounds = counts.indptr[rows.start : rows.stop + 1]
            cells = slice(bounds[0], bounds[-1])
            counts.data[cells] = self._values(
                counts.indices[cells], bounds - bounds[0], counts.data[cells], totals[rows]
            )
        return self, counts

    def rows(self, batch: Batch) -> Iterator[TfIdfRows]:
        for records, terms in self.bag.analyzer.chunks(batch.texts or [""] * len(batch), batch.fields):
            columns, bounds, counts = self.bag.counted(terms)
            yield TfIdfRows(
                records, columns, bounds, self._values(columns, bounds, counts.astype(np.float32), terms.sizes)
            )

    def names(self, columns: np.ndarray) -> list[str]:
        return spelled(self.bag.vocabulary, self.bag.keys[columns])

    def _values(self, columns: np.ndarray, bounds: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Take the known terms' counts, and each row's number of terms, known or not."""
        values = damped(counts) * self._scales.take(columns)
        sizes = bounds[1:] - bounds[:-1]
        filled = sizes.nonzero()[0]
        starts = bounds[filled]
        unknown = totals[filled] - np.add.reduceat(counts, starts)
        lengths = np.sqrt(np.add.reduceat(values * values, starts) + unknown * self.unknown_scale**2, dtype=np.float32)
        return values / lengths.repeat(sizes[filled])

    @cached_property
    def _scales(self) -> np.ndarray:
        return self.scales.astype(np.float32)


class TfIdfRows(NamedTuple):
    """Some records of a batch, in the parts of a CSR matrix. Scoring with these needs no SciPy."""

    records: slice
    columns: np.ndarray
    bounds: np.ndarray
    values: np.ndarray
