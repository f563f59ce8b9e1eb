"""Texts to a sparse matrix with a column per term."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from textnb.arrays import commonest, counted, offsets, selected
from textnb.keytable import KeyTable
from textnb.text.analyzer import Analyzer
from textnb.text.terms import Terms
from textnb.text.vocabulary import Vocabulary, VocabularyBuilder, spelled
from textnb.value import Value

Fields = Mapping[str, Sequence[str]]
Counts = tuple[np.ndarray, np.ndarray, np.ndarray]  # some rows of a CSR matrix: columns, row bounds, counts


class BagOfWords(Value, frozen=True):
    """A fixed set of terms. Its columns are in the order of their keys, whatever the order of the texts."""

    analyzer: Analyzer
    keys: np.ndarray  # (terms,) uint64, ascending
    vocabulary: Vocabulary | None  # None when terms are hashed, or their names are not wanted

    @classmethod
    def learn(
        cls,
        analyzer: Analyzer,
        texts: Sequence[str],
        fields: Fields | None = None,
        *,
        presence: bool = False,
        min_count: int | None = None,
        max_features: int | None = None,
        named: bool = True,
    ) -> tuple[BagOfWords, Any]:
        """Return the terms of these texts, and the texts' counts as CSR. Pruning goes by those counts."""
        table, builder = KeyTable(), VocabularyBuilder() if named and not analyzer.hash_bits else None

        def number(terms: Terms) -> tuple[np.ndarray, np.ndarray]:
            numbers, firsts = table.add(terms.keys)
            if builder:
                builder.add(terms, firsts, numbers[firsts])
            return numbers, terms.bounds

        chunks = [number(terms) for _, terms in analyzer.chunks(texts, fields or {})]
        order = table.keys.argsort()
        keys, renumbered = table.keys[order], np.zeros(len(order) + 1, dtype=np.int32)
        renumbered[order + 1] = np.arange(len(order))
        matrix = _matrix([counted(renumbered.take(ids), bounds) for ids, bounds in chunks], len(keys), presence)
        vocabulary = builder.result(keys, order + 1) if builder else None
        if (min_count or 1) > 1 or max_features:
            kept = commonest(np.bincount(matrix.indices, matrix.data, len(keys)), min_count, max_features)
            keys, matrix = keys[kept], matrix[:, kept]
            vocabulary = vocabulary and vocabulary.enough_for(keys)
        return cls(analyzer, keys, vocabulary), matrix

    @cached_property
    def table(self) -> KeyTable:
        """Finds a key's column, plus one."""
        return KeyTable(self.keys)

    def counts(self, texts: Sequence[str], fields: Fields | None = None, *, presence: bool = False) -> Any:
        """Return the texts' counts of the known terms as CSR."""
        chunks = [self.counted(terms) for _, terms in self.analyzer.chunks(texts, fields or {})]
        return _matrix(chunks, len(self.keys), presence)

    def counted(self, terms: Terms) -> Counts:
        numbers = self.table.find(terms.keys)
        known, bounds = selected(numbers != 0, terms.bounds)
        return counted(numbers[known] - 1, bounds)

    def names(self) -> list[str]:
        return spelled(self.vocabulary, self.keys)


def _matrix(chunks: list[Counts], width: int, presence: bool) -> Any:
    from scipy.sparse import csr_matrix

    columns, bounds, counts = zip(*chunks, strict=True)
    indices, rows = np.concatenate(columns, dtype=np.int32), offsets(np.concatenate(list(map(np.diff, bounds))))
    data = np.ones(len(indices), dtype=np.int64) if presence else np.concatenate(counts)
    return csr_matrix((data, indices, rows), shape=(len(rows) - 1, width))


def inverse_document_frequency(counts: Any) -> np.ndarray:
    """Smoothed as if one more document had every term."""
    return np.log((counts.shape[0] + 1) / (np.bincount(counts.indices, minlength=counts.shape[1]) + 1)) + 1


def damped(counts: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
    return np.log(counts, dtype=dtype) + 1


def tf_idf(counts: Any, idf: np.ndarray, *, sublinear: bool = False) -> Any:
    """Return rows of unit length, in the precision of `idf`."""
    values = (damped(counts.data, idf.dtype) if sublinear else counts.data.astype(idf.dtype)) * idf[counts.indices]
    sizes = np.diff(counts.indptr)
    lengths = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1][sizes > 0]))
    values /= lengths.repeat(sizes[sizes > 0])
    return type(counts)((values, counts.indices, counts.indptr), shape=counts.shape)
