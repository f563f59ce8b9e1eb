"""The texts in the two forms that guessing works on: weighted terms, and dense vectors."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_matrix

from textnb.classifiers.neighbours.search import Search
from textnb.errors import InputError
from textnb.features.embeddings.lsa import LSA, joined, needs_pairs
from textnb.features.text.bag_of_words import BagOfWords
from textnb.features.text.hashing import is_ngram
from textnb.features.text.tfidf import document_frequency, inverse_document_frequency, tf_idf
from textnb.features.text.tfidf_model import NGRAM_SCALE
from textnb.features.text.tokenizer import NGRAMS, analyzer_for
from textnb.settings import Settings
from textnb.util.arrays import commonest, unit_length

_MOST_TERMS = 30_000
_MOST_WEIGHTS = 10_000_000  # terms times classes
_NEIGHBOURS = 10
_DIMENSIONS = 100
_TEXTS_PER_DIMENSION = 8


class Occurrences(NamedTuple):
    """How often each text has each term."""

    bag: BagOfWords
    matrix: Any  # CSR
    is_word: np.ndarray  # (terms,) bool; where words are not set apart by spaces, runs of characters count too

    @classmethod
    def of(cls, texts: list[str], settings: Settings) -> Occurrences:
        analyzer = analyzer_for(replace(settings, hash_bits=None), **NGRAMS)
        bag, matrix = BagOfWords.learn(analyzer, texts, {}, np.float32)
        return cls(bag, matrix, ~is_ngram(bag.keys) | needs_pairs(texts))


class Pretrained(NamedTuple):
    """What a pretrained embedding adds."""

    vectors: np.ndarray  # its own, centred
    neighbours: Any  # CSR (texts, texts); multiplying by it takes the mean over each text's neighbours


class Features(NamedTuple):
    """A row for each text."""

    terms: Any  # CSR tf-idf, at unit length
    vectors: np.ndarray  # at unit length: the LSA, joined to any pretrained embedding
    pretrained: Pretrained | None
    lsa: LSA

    @classmethod
    def of(cls, counts: Occurrences, classes: int, pretrained: np.ndarray | None) -> Features:
        documents = document_frequency(counts.matrix)
        words = commonest(documents * counts.is_word, 2, _MOST_TERMS)
        if not len(words):
            raise InputError("no two of the texts have a word in common; check the text column, or give more texts")
        dimensions = min(_DIMENSIONS, max(counts.matrix.shape[0] // _TEXTS_PER_DIMENSION, 2 * classes))
        bag = BagOfWords(counts.bag.analyzer, counts.bag.keys[words], None)
        lsa, vectors = LSA.of_topics(bag, counts.matrix[:, words], dimensions)
        terms = _weighted(counts, commonest(documents, 2, min(_MOST_TERMS, _MOST_WEIGHTS // classes)))
        if pretrained is None:
            return cls(terms, vectors, None, lsa)
        vectors = joined(pretrained, vectors)
        return cls(terms, vectors, Pretrained(centred(pretrained), _neighbours(vectors)), lsa)


def centred(vectors: np.ndarray) -> np.ndarray:
    """Take out what all the texts have in common."""
    return unit_length(np.subtract(vectors, vectors.mean(axis=0), dtype=np.float32))


def _neighbours(vectors: np.ndarray) -> Any:
    """Link each text with its nearest, itself among them, and with those that it is nearest to."""
    nearest, _ = Search(vectors).nearest(vectors, _NEIGHBOURS)
    bounds = np.arange(len(vectors) + 1) * nearest.shape[1]
    links = csr_matrix((np.ones(nearest.size, np.float32), nearest.ravel(), bounds), shape=(len(vectors),) * 2)
    links = links + links.T
    return csr_matrix(links.multiply(1 / links.sum(axis=1)))


def _weighted(counts: Occurrences, columns: np.ndarray) -> Any:
    matrix = counts.matrix[:, columns]
    scales = inverse_document_frequency(matrix) * np.where(counts.is_word[columns], 1, NGRAM_SCALE)
    return tf_idf(matrix, scales.astype(np.float32), sublinear=True)
