"""Latent semantic analysis: tf-idf rows projected onto their leading singular vectors. It needs no download."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from textnb.errors import InputError
from textnb.features.text.bag_of_words import BagOfWords, Fields
from textnb.features.text.terms import Terms
from textnb.features.text.tfidf import damped, document_frequency, inverse_document_frequency, tf_idf
from textnb.features.text.tokenizer import WORDS, Analyzer
from textnb.features.text.vocabulary import spelled
from textnb.util.arrays import commonest, unit_length
from textnb.util.value import Value

DIMENSIONS = 384
DOCUMENTS_PER_DIMENSION = 2
MOST_DIMENSIONS = 4096
MOST_TERMS = 20_000
MOST_SPELLED = 5_000
POWER_ITERATIONS = 2
_JOINED_SHARE = 0.3  # of a cosine that is the LSA's, when it is joined to a pretrained embedding
# Added to each squared singular value in `as_if_new`, because a new text also has some of each direction by chance.
_CHANCE_STRENGTH = 0.25


class LSA(Value, frozen=True, tag="LSA"):
    analyzer: Analyzer
    keys: np.ndarray  # (terms,), ascending
    directions: np.ndarray  # (terms, dimensions) float16, each row multiplied by its term's idf
    spelled: np.ndarray  # the positions of some terms that several documents share, for `inspect`
    spellings: tuple[str, ...]
    strengths: np.ndarray | None = None  # (dimensions,) the squared singular values; only training needs them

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
        min_count: int | None = None,
        most_terms: int = MOST_TERMS,
        dimensions: int | None = None,
    ) -> LSA:
        bag, counts = BagOfWords.learn(analyzer, texts, fields, np.float32)
        documents = document_frequency(counts)
        if not len(kept := commonest(documents, min_count, most_terms)):
            raise InputError("the texts have no terms to build LSA from; check the text column and --min-count")
        keys = bag.keys[kept]
        counts = counts[:, kept]
        idf = inverse_document_frequency(counts).astype(np.float32)
        dimensions = dimensions or min(DIMENSIONS, max(len(texts) // DOCUMENTS_PER_DIMENSION, min(len(texts), 16)))
        directions, strengths = leading_directions(tf_idf(counts, idf, sublinear=True), dimensions)
        shared = commonest(documents[kept], 2, MOST_SPELLED)  # A word of only one document may be private.
        names = tuple(spelled(bag.vocabulary, keys[shared]))
        return cls(analyzer, keys, (directions * idf[:, None]).astype(np.float16), shared, names, strengths)

    @classmethod
    def of_topics(cls, bag: BagOfWords, counts: Any, dimensions: int) -> tuple[LSA, np.ndarray]:
        """Return an LSA that stresses the broadest directions, as suits few labels, and the vectors of these counts."""
        idf = inverse_document_frequency(counts).astype(np.float32)
        rows = tf_idf(counts, idf, sublinear=True)
        directions, strengths = leading_directions(rows, dimensions)
        directions *= (strengths / strengths[0]) ** 0.25
        unspelled = np.zeros(0, dtype=np.intp), ()
        lsa = cls(bag.analyzer, bag.keys, (directions * idf[:, None]).astype(np.float16), *unspelled)
        return lsa, unit_length(rows @ directions)

    def embed(self, texts: Sequence[str], fields: Fields) -> np.ndarray:
        """Return float32 rows of unit length; zeros for a text that has no known term."""
        vectors = np.zeros((len(texts), self.directions.shape[1]), dtype=np.float32)
        for vector, (terms, weights) in zip(vectors, self._weighted_terms(texts, fields), strict=True):
            weights.dot(self._directions.take(terms, axis=0), out=vector)
        return unit_length(vectors)

    def as_if_new(self, vectors: np.ndarray) -> np.ndarray:
        """Return the vectors of texts that this was fitted on, less what each text itself put into the directions.

        Each direction is a weighted sum of those texts, so the share 1 / strength of a text's coordinate comes from
        matching itself. New texts get no such boost, so held-out scores that kept it would be too optimistic.
        """
        assert self.strengths is not None
        return unit_length(vectors * (1 - 1 / (self.strengths + _CHANCE_STRENGTH)).clip(0).astype(vectors.dtype))

    def parts(self, found: Terms) -> tuple[np.ndarray, np.ndarray]:
        """Return where each known term of one text occurs, and a row for each; the rows add up to the text's vector."""
        numbers, firsts, counts = np.unique(self._bag.table.find(found.keys), return_index=True, return_counts=True)
        known = numbers > 0
        parts = damped(counts[known])[:, None] * self._directions[numbers[known] - 1]
        return firsts[known], parts / max(float(np.linalg.norm(parts.sum(axis=0))), 1e-20)

    def _weighted_terms(self, texts: Sequence[str], fields: Fields) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for _, found in self.analyzer.chunks(texts, fields) if len(texts) else ():
            terms, bounds, counts = self._bag.counted(found)
            weights = damped(counts)
            yield from ((terms[start:end], weights[start:end]) for start, end in pairwise(bounds.tolist()))

    @cached_property
    def _bag(self) -> BagOfWords:
        return BagOfWords(self.analyzer, self.keys, None)

    @cached_property
    def _directions(self) -> np.ndarray:
        return self.directions.astype(np.float32)


def needs_pairs(texts: Sequence[str]) -> bool:
    """Tell whether most terms are single characters, as in Chinese or Korean, where pairs stand in for words."""
    found = WORDS.terms([text[:500] for text in texts[:: 1 + len(texts) // 200]])
    return 2 * sum(len(word) == 1 for word in found.names(np.arange(len(found.keys)))) > len(found.keys)


def leading_directions(rows: Any, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a sparse matrix's leading right singular vectors as columns, and their squared singular values.

    They are found by subspace iteration, and are fewer than asked for if the rank is lower.
    """
    directions = np.random.default_rng(0).random((rows.shape[1], dimensions + 10), dtype=np.float32) - 0.5
    for _ in range(POWER_ITERATIONS):
        directions = rows.T @ _orthonormal(rows @ directions)[0]
    directions, strengths = _orthonormal(directions)
    return directions[:, :dimensions], strengths[:dimensions]


def _orthonormal(tall: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return left singular vectors and squared values from the Gram matrix: far faster than QR, and exact enough."""
    values, vectors = np.linalg.eigh((tall.T @ tall).astype(np.float64))
    kept = np.flatnonzero(values > values[-1] * 1e-6)[::-1]
    return tall @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32), values[kept]


def joined(pretrained: np.ndarray, lsa: np.ndarray) -> np.ndarray:
    """Return both vectors of each text side by side, at unit length."""
    pretrained = unit_length(pretrained.astype(np.float32))
    return unit_length(np.hstack([pretrained * (1 - _JOINED_SHARE) ** 0.5, lsa * _JOINED_SHARE**0.5]))
