"""The names of the terms that a model knows."""

from __future__ import annotations

import numpy as np

from textnb.features.text.hashing import head_share, is_ngram
from textnb.features.text.spellings import Spellings
from textnb.features.text.terms import Terms
from textnb.util.arrays import grown_to, interleaved, locate
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value


class Vocabulary(Value, frozen=True, tag="Vocabulary"):
    """The spelling of words, and the head of each n-gram, from which its spelling follows."""

    words: Spellings
    ngrams: np.ndarray  # (n-grams,) uint64 keys, ascending
    heads: np.ndarray  # (n-grams,) uint64

    def __post_init__(self) -> None:
        if self.ngrams.shape != self.heads.shape:
            raise ValueError("the n-grams and their heads differ in number")

    def __add__(self, other: Vocabulary) -> Vocabulary:
        places, known = locate(self.ngrams, other.ngrams)
        new = (~known).nonzero()[0]
        insert = interleaved(places[new], len(self.ngrams))
        ngrams = insert(self.ngrams, other.ngrams[new])
        heads = insert(self.heads, other.heads[new])
        return Vocabulary(self.words + other.words, ngrams, heads)

    def without(self, keys: np.ndarray) -> Vocabulary:
        places, known = locate(self.ngrams, keys)
        gone = places[known]
        return Vocabulary(self.words.without(keys), np.delete(self.ngrams, gone), np.delete(self.heads, gone))

    def enough_for(self, keys: np.ndarray) -> Vocabulary:
        """Return just what it takes to spell these terms."""
        needed = [keys[self.has_name(keys)]]
        while len(ngrams := needed[-1][is_ngram(needed[-1])]):
            heads = self._heads_of(ngrams)
            needed += [self.words.keys[self.words.keys.searchsorted(ngrams - head_share(heads))], heads]
        everything = np.concatenate([self.words.keys, self.ngrams])
        return self.without(everything[~locate(np.sort(np.concatenate(needed)), everything)[1]])

    def has_name(self, keys: np.ndarray) -> np.ndarray:
        """Say which of the model's terms can be spelled: all but the edge terms."""
        return ~is_ngram(keys) | locate(self.ngrams, keys)[1]

    def spell(self, keys: np.ndarray) -> list[str]:
        named = self.has_name(keys)
        names = np.full(len(keys), "(first or last words)", dtype=object)
        names[named] = self.words.spell(keys[named], self._heads_of)
        return names.tolist()

    def _heads_of(self, ngrams: np.ndarray) -> np.ndarray:
        return self.heads[self.ngrams.searchsorted(ngrams)]


def spelled(vocabulary: Vocabulary | None, keys: np.ndarray) -> list[str]:
    """Name terms; hashed ones by their bucket."""
    return vocabulary.spell(keys) if vocabulary else [f"#{key >> 32:08x}" for key in keys.tolist()]


class VocabularyBuilder:
    """Notes each term when it first appears, under whatever number the caller counts it by."""

    def __init__(self) -> None:
        self._heads = np.zeros(0, dtype=np.uint64)
        self._words = KeyTable()
        self._spellings: list[Spellings] = []

    def add(self, terms: Terms, occurrences: np.ndarray, numbers: np.ndarray) -> None:
        """Take one occurrence of each new term, and the number of the term at every occurrence."""
        occurrences = np.sort(occurrences)  # They are found far sooner in order.
        ngram = is_ngram(terms.keys[occurrences])
        if len(ngrams := occurrences[ngram]):
            numbers = numbers.take(ngrams)
            self._heads = grown_to(self._heads, int(numbers.max()) + 1)
            self._heads[numbers] = terms.heads(ngrams)
        words = occurrences[~ngram]
        if len(words) and len(new := self._words.add(terms.keys[words])[1]):
            self._spellings.append(terms.spell_words(terms.last_words(words[new])[0]))

    def result(self, keys: np.ndarray, numbers: np.ndarray) -> Vocabulary:
        """Take all the distinct keys, ascending, and a number of each."""
        ngrams = is_ngram(keys).nonzero()[0]
        heads = self._heads.take(numbers.take(ngrams))
        named = heads.nonzero()[0]
        return Vocabulary(Spellings.union(self._spellings), keys.take(ngrams.take(named)), heads.take(named))
