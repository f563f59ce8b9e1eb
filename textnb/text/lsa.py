"""Latent semantic analysis: tf-idf rows projected onto their leading singular vectors. It needs no download."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from textnb.arrays import offsets, owners, run_offsets
from textnb.errors import InputError
from textnb.keytable import KeyTable
from textnb.text.analyzer import Analyzer
from textnb.value import Value

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Fields = Mapping[str, Sequence[str]]

DIMENSIONS = 384
DOCUMENTS_PER_DIMENSION = 2
MOST_DIMENSIONS = 4096
MOST_TERMS = 20_000
MOST_SPELLED = 5_000
POWER_ITERATIONS = 3


class LSA(Value, frozen=True):
    analyzer: Analyzer
    keys: np.ndarray  # (terms,), ascending
    directions: np.ndarray  # (terms, dimensions) float16, each row multiplied by its term's idf
    spelled: np.ndarray  # the positions of some terms that several documents share, for `inspect`
    spellings: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.directions.ndim != 2 or self.keys.shape != self.directions.shape[:1] or self.keys.dtype != np.uint64:
            raise ValueError("the LSA's terms and directions do not match")
        if self.spelled.shape != (len(self.spellings),) or self.spelled.max(initial=0) >= len(self.keys):
            raise ValueError("the LSA's spellings do not match its terms")

    def __str__(self) -> str:
        return f"LSA of {len(self.keys):,} terms in {self.directions.shape[1]:,} dimensions"

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        fields: Fields,
        analyzer: Analyzer,
        min_count: int = 1,
        most_terms: int = MOST_TERMS,
        dimensions: int | None = None,
    ) -> LSA:
        keys, rows = _frequent_terms(texts, fields, analyzer, min_count, most_terms)
        if not len(keys):
            raise InputError("the texts have no terms to build LSA from; check the text column and --min-count")
        documents = np.bincount(rows.indices)
        idf = 1 + np.log((1 + len(texts)) / (1 + documents)).astype(np.float32)
        rows.data *= idf[rows.indices]
        document = owners(np.diff(rows.indptr))
        rows.data /= np.sqrt(np.bincount(document, rows.data**2))[document]
        dimensions = dimensions or min(DIMENSIONS, max(len(texts) // DOCUMENTS_PER_DIMENSION, min(len(texts), 16)))
        directions = (leading_directions(rows, dimensions) * idf[:, None]).astype(np.float16)
        return cls(analyzer, keys, directions, *_some_spellings(texts, analyzer, keys, documents))

    def embed(self, texts: Sequence[str], fields: Fields) -> np.ndarray:
        """Return float32 rows of unit length; zeros for a text that has no known term."""
        vectors = np.zeros((len(texts), self.directions.shape[1]), dtype=np.float32)
        for vector, (terms, weights) in zip(vectors, self._bags(texts, fields), strict=True):
            np.dot(weights, self._directions.take(terms, axis=0), out=vector)
        vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-20)[:, None]
        return vectors

    def parts(self, text: str, fields: Fields) -> tuple[list[str], np.ndarray]:
        """Return one text's known terms, and a row for each; the rows add up to the text's vector."""
        found = self.analyzer.terms([text], fields)
        numbers, firsts, counts = np.unique(self._table.find(found.keys), return_index=True, return_counts=True)
        known = numbers > 0
        parts = _damped(counts[known])[:, None] * self._directions[numbers[known] - 1]
        return found.names(firsts[known]), parts / max(float(np.linalg.norm(parts.sum(axis=0))), 1e-20)

    def _bags(self, texts: Sequence[str], fields: Fields) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for _, found in self.analyzer.chunks(texts, fields) if len(texts) else ():
            terms, weights, sizes = _tally(self._table.find(found.keys), found.sizes)
            yield from ((terms[start:end], weights[start:end]) for start, end in pairwise(offsets(sizes).tolist()))

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def _directions(self) -> np.ndarray:
        return self.directions.astype(np.float32)


def needs_pairs(texts: Sequence[str]) -> bool:
    """Tell whether most terms are single characters, as in Chinese or Korean, where pairs stand in for words."""
    found = Analyzer().terms([text[:500] for text in texts[:: 1 + len(texts) // 200]])
    return 2 * sum(len(word) == 1 for word in found.names(np.arange(len(found.keys)))) > len(found.keys)


def _damped(counts: np.ndarray) -> np.ndarray:
    return 1 + np.log(counts, dtype=np.float32)


def _tally(numbers: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From term numbers (0: unknown), return each document's distinct terms, their weights, and how many it has."""
    pairs = np.sort((owners(sizes) << 32 | numbers)[numbers > 0])
    bounds = run_offsets(pairs)
    pairs = pairs[bounds[:-1]]
    return pairs.astype(np.int32) - 1, _damped(np.diff(bounds)), np.bincount(pairs >> 32, minlength=len(sizes))


def _frequent_terms(
    texts: Sequence[str], fields: Fields, analyzer: Analyzer, min_count: int, most_terms: int
) -> tuple[np.ndarray, csr_array]:
    """Return the keys of the terms in most documents, ascending, and the documents' weights for them."""
    from scipy.sparse import csr_array

    table = KeyTable()
    tallies = [_tally(table.add(found.keys)[0], found.sizes) for _, found in analyzer.chunks(texts, fields)]
    terms, weights, sizes = map(np.concatenate, zip(*tallies, strict=True))
    documents = np.bincount(terms, minlength=len(table))
    eligible = np.flatnonzero(documents >= min_count)
    kept = eligible[np.lexsort((table.keys[eligible], -documents[eligible]))[:most_terms]]
    kept = kept[np.argsort(table.keys[kept])]
    return table.keys[kept], csr_array((weights, terms, offsets(sizes)), shape=(len(texts), len(table)))[:, kept]


def _some_spellings(
    texts: Sequence[str], analyzer: Analyzer, keys: np.ndarray, documents: np.ndarray
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Spell the commonest terms. One document's own words are never written out."""
    found = analyzer.terms([text[:2000] for text in texts[:1000]])
    numbers, firsts = np.unique(KeyTable(keys).find(found.keys), return_index=True)
    shared = np.append(0, documents)[numbers]
    chosen = np.argsort(-shared, kind="stable")[: min(MOST_SPELLED, int((shared > 1).sum()))]
    return numbers[chosen] - 1, tuple(found.names(firsts[chosen]))


def leading_directions(rows: csr_array, dimensions: int) -> np.ndarray:
    """Return the leading right singular vectors as columns, by subspace iteration; fewer if the rank is lower."""
    directions = np.random.default_rng(0).random((rows.shape[1], dimensions + 10), dtype=np.float32) - 0.5
    for _ in range(POWER_ITERATIONS):
        directions = rows.T @ _orthonormal(rows @ directions)
    return _orthonormal(directions)[:, :dimensions]


def _orthonormal(tall: np.ndarray) -> np.ndarray:
    """Return the left singular vectors, from the Gram matrix: several times faster than QR, and exact enough."""
    values, vectors = np.linalg.eigh((tall.T @ tall).astype(np.float64))
    kept = np.flatnonzero(values > values[-1] * 1e-6)[::-1]
    return tall @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
