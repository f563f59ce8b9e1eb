"""Pieces of words: the runs of four characters in "<word>". They carry what a typo or a new inflection leaves intact.

A word's pieces follow from its spelling, so only the vocabulary is ever cut up, never a corpus.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textnb.features.text.hashing import word_keys
from textnb.features.text.spellings import Spellings
from textnb.features.text.terms import Terms
from textnb.util.arrays import interleaved, offsets, ranges
from textnb.util.hash_table import KeyTable

PIECE_LENGTH = 4
PARTS = 16  # A piece's share of its word is a whole number of these parts of 1, so that counts stay exact.
_MOST_CACHED_BYTES = 32_000_000
_MOST_CACHED_WORDS = 500_000
# A text with this many known words has evidence enough without their pieces, which would double the time to train.
_MANY_WORDS = 80
_MOST_CLASSES = 500  # Every word gets a weight for every class from its pieces.


class Pieces(NamedTuple):
    """The pieces of some words, word by word. A piece that a word has twice is here twice."""

    keys: np.ndarray  # (pieces,) uint64
    bounds: np.ndarray  # (words + 1,)
    parts: np.ndarray  # (pieces,) each of a word's n pieces counts as 1 / sqrt(n), so that long words do not dominate
    data: np.ndarray  # the words' UTF-8, in angle brackets
    starts: np.ndarray  # (pieces,), into data
    lengths: np.ndarray  # (pieces,), in bytes

    @classmethod
    def of(cls, words: Spellings, length: int) -> Pieces:
        """Cut words into runs of `length` characters. A word that would be a single piece has none."""
        byte_bounds = offsets(words.lengths)
        brackets = np.tile(np.frombuffer(b"<>", np.uint8), len(words.lengths))
        data = interleaved(byte_bounds.repeat(2)[1:-1], len(words.utf8))(words.utf8, brackets)
        data = np.concatenate([data, np.zeros(8, np.uint8)])  # Keys are read eight bytes at a time.
        characters = (data >> 6 != 0b10).nonzero()[0]
        firsts = characters.searchsorted(byte_bounds + 2 * np.arange(len(byte_bounds)))
        sizes = firsts[1:] - firsts[:-1] - (length - 1)
        sizes *= sizes > 1
        places = ranges(firsts[:-1], sizes)
        starts = characters.take(places)
        lengths = characters.take(places + length) - starts
        parts = np.rint(PARTS / np.sqrt(np.maximum(sizes, 1))).astype(np.int32).repeat(sizes)
        return cls(word_keys(data, starts, lengths), offsets(sizes), parts, data, starts, lengths)

    @property
    def shares(self) -> np.ndarray:
        return self.parts.astype(np.float32) / PARTS

    def of_words(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of these words' pieces, and how many each word has."""
        starts = self.bounds.take(words)
        sizes = self.bounds[1:].take(words) - starts
        return ranges(starts, sizes), sizes

    def spellings(self, positions: np.ndarray) -> Spellings:
        lengths = self.lengths[positions]
        return Spellings(
            self.keys[positions], lengths.astype(np.uint8), self.data[ranges(self.starts[positions], lengths)]
        )


def wants_pieces(asked: bool | None, known_words: np.ndarray, classes: int, many: int = _MANY_WORDS) -> bool:
    """Decide from the user's setting, or else from how many known words each of some texts has."""
    if asked is not None:
        return asked
    return classes <= _MOST_CLASSES and 2 * int((known_words < many).sum()) >= len(known_words)


class WordCache(threading.local):
    """The summed weights of the pieces of each word met so far. Each thread has its own, so it needs no lock."""

    _table: KeyTable
    _rows: np.ndarray

    def __init__(self, width: int) -> None:
        self._width = width
        self._clear()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (self._width,)

    def rows(self, terms: Terms, weigh: Callable[[Spellings], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return a table of weights, and each word's row in it. `weigh` gives those of new words, (words, width)."""
        if self._rows.nbytes > _MOST_CACHED_BYTES or len(self._table) > _MOST_CACHED_WORDS:
            self._clear()
        numbers = self._table.find(terms.word_keys)
        if not numbers.all():
            try:
                self._add(terms, numbers, weigh)
            except BaseException:  # such as Ctrl-C in a notebook, which must not leave words without weights
                self._clear()
                raise
        return self._rows, numbers

    def _add(self, terms: Terms, numbers: np.ndarray, weigh: Callable[[Spellings], np.ndarray]) -> None:
        new = (numbers == 0).nonzero()[0]
        numbers[new], firsts = self._table.add(terms.word_keys.take(new))
        if len(self._table) >= len(self._rows):
            room = np.zeros((len(self._table), self._rows.shape[1]), np.float32)
            self._rows = np.concatenate([self._rows, room])
        self._rows[numbers[new[firsts]], : self._width] = weigh(terms.spell_words(new[firsts]))

    def _clear(self) -> None:
        self._table = KeyTable()
        self._rows = np.zeros((1, self._width + self._width % 2), np.float32)  # `row_sums` adds columns in pairs.
