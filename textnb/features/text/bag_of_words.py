"""Texts to a sparse matrix with a column per term."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from textnb.features.text.terms import Terms
from textnb.features.text.tfidf import Counts
from textnb.features.text.tokenizer import Analyzer
from textnb.features.text.vocabulary import Vocabulary, VocabularyBuilder, spelled
from textnb.util.arrays import distinct_counts, distinct_sums, offsets, selected
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value

Fields = Mapping[str, Sequence[str]]


class BagOfWords(Value, frozen=True, tag="BagOfWords"):
    """A fixed set of terms. Its columns are in the order of their keys, whatever the order of the texts."""

    analyzer: Analyzer
    keys: np.ndarray  # (terms,) uint64, ascending
    vocabulary: Vocabulary | None  # None when terms are hashed, or their names are not needed

    @classmethod
    def learn(
        cls,
        analyzer: Analyzer,
        texts: Sequence[str],
        fields: Fields | None = None,
        dtype: Any = np.int64,
    ) -> tuple[BagOfWords, Any]:
        """Return the terms of these texts, and the texts' counts as CSR."""
        table = KeyTable()
        builder = None if analyzer.hash_bits else VocabularyBuilder()

        def number(terms: Terms) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
            numbers, firsts = table.add(terms.keys)
            if builder:
                builder.add(terms, firsts, numbers)
            return numbers, terms.bounds, terms.repeats

        chunks = deque(number(terms) for _, terms in analyzer.chunks(texts, fields or {}))
        order = table.keys.argsort()
        keys = table.keys[order]
        columns = np.zeros(len(order) + 1, dtype=np.int32)
        columns[order + 1] = np.arange(len(order))
        released = (chunks.popleft() for _ in range(len(chunks)))
        matrix = _matrix(
            (_counted(columns.take(numbers), bounds, repeats) for numbers, bounds, repeats in released),
            len(keys),
            dtype,
        )
        return cls(analyzer, keys, builder.result(keys, order + 1) if builder else None), matrix

    def only(self, columns: np.ndarray) -> BagOfWords:
        keys = self.keys[columns]
        return BagOfWords(self.analyzer, keys, self.vocabulary and self.vocabulary.enough_for(keys))

    @cached_property
    def table(self) -> KeyTable:
        """Finds a key's column, plus one."""
        return KeyTable(self.keys)

    def counts(self, texts: Sequence[str]) -> Any:
        """Return the texts' counts of the known terms as CSR."""
        return _matrix((self.counted(terms) for _, terms in self.analyzer.chunks(texts, {})), len(self.keys), np.int64)

    def counted(self, terms: Terms) -> Counts:
        numbers = self.table.find(terms.keys)
        known, bounds = selected(numbers != 0, terms.bounds)
        return _counted(numbers[known] - 1, bounds, None if terms.repeats is None else terms.repeats[known])

    def names(self) -> list[str]:
        return spelled(self.vocabulary, self.keys)


def _counted(columns: np.ndarray, bounds: np.ndarray, repeats: np.ndarray | None) -> Counts:
    return distinct_counts(columns, bounds) if repeats is None else distinct_sums(columns, bounds, repeats)


def _matrix(chunks: Iterable[Counts], width: int, dtype: Any) -> Any:
    from scipy.sparse import csr_matrix

    compact = (
        (columns.astype(np.int32, copy=False), np.diff(bounds), counts.astype(dtype, copy=False))
        for columns, bounds, counts in chunks
    )
    columns, sizes, counts = map(np.concatenate, zip(*compact, strict=True))
    return csr_matrix((counts, columns, offsets(sizes)), shape=(len(sizes), width))
