"""Texts to a sparse matrix with a column per piece of a word: their words' counts, times a words-by-pieces matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.features.text.bag_of_words import BagOfWords, Fields
from textnb.features.text.pieces import Pieces
from textnb.features.text.spellings import Spellings
from textnb.features.text.tokenizer import Analyzer
from textnb.util.arrays import selected
from textnb.util.hash_table import KeyTable


class CutTexts:
    """Some texts' words, and those words' pieces."""

    def __init__(self, analyzer: Analyzer, texts: Sequence[str], fields: Fields, length: int) -> None:
        words_only = replace(analyzer, ngrams=1, character_ngrams=1, opening_words=0, hash_bits=None)
        bag, self.word_counts = BagOfWords.learn(words_only, texts, fields, np.int32)
        assert bag.vocabulary is not None
        self._pieces = Pieces.of(bag.vocabulary.words, length)

    def spellings(self) -> Spellings:
        """Return the distinct pieces."""
        return self._pieces.spellings(np.unique(self._pieces.keys, return_index=True)[1])

    def counts(self, keys: np.ndarray) -> Any:
        """Return how often each text has each of these pieces, as CSR."""
        return self.word_counts @ self._by_word(keys, np.ones(len(self._pieces.keys), dtype=np.int64))

    def shares(self, keys: np.ndarray) -> Any:
        """Return the sum of each piece's shares of each text's distinct words, as CSR."""
        return (self.word_counts > 0) @ self._by_word(keys, self._pieces.shares)

    def _by_word(self, keys: np.ndarray, amounts: np.ndarray) -> Any:
        from scipy.sparse import csr_matrix

        numbers = KeyTable(keys).find(self._pieces.keys)
        known, bounds = selected(numbers != 0, self._pieces.bounds)
        return csr_matrix((amounts[known], numbers[known] - 1, bounds), shape=(len(bounds) - 1, len(keys)))
