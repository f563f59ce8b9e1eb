"""How words are spelled, by key."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from textnb.features.text.hashing import head_share, is_ngram
from textnb.util.arrays import interleaved, locate, offsets, ranges
from textnb.util.value import Value


class Spellings(Value, frozen=True, tag="Spellings"):
    keys: np.ndarray  # (words,) uint64; ascending, except in the pieces given to `union`
    lengths: np.ndarray  # (words,) uint8
    utf8: np.ndarray  # uint8: the words end to end

    def __post_init__(self) -> None:
        if self.keys.shape != self.lengths.shape or self.utf8.shape != (self.lengths.sum(),):
            raise ValueError("the spellings do not fit their lengths")

    @classmethod
    def union(cls, pieces: Sequence[Spellings] = ()) -> Spellings:
        keys = np.concatenate([np.empty(0, np.uint64), *(piece.keys for piece in pieces)])
        lengths = np.concatenate([np.empty(0, np.uint8), *(piece.lengths for piece in pieces)])
        utf8 = np.concatenate([np.empty(0, np.uint8), *(piece.utf8 for piece in pieces)])
        order = keys.argsort()
        ordered = keys[order]
        return cls(keys, lengths, utf8).take(order[ordered != np.append(ordered[1:], ~ordered[-1:])])

    def __add__(self, other: Spellings) -> Spellings:
        places, known = locate(self.keys, other.keys)
        new = other.take((~known).nonzero()[0])
        places = places[~known]
        insert = interleaved(places, len(self.keys))
        utf8 = interleaved(offsets(self.lengths)[places].repeat(new.lengths), len(self.utf8))(self.utf8, new.utf8)
        return Spellings(insert(self.keys, new.keys), insert(self.lengths, new.lengths), utf8)

    def take(self, rows: np.ndarray) -> Spellings:
        lengths = self.lengths[rows]
        return Spellings(self.keys[rows], lengths, self.utf8[ranges(offsets(self.lengths)[rows], lengths)])

    def without(self, keys: np.ndarray) -> Spellings:
        places, known = locate(self.keys, keys)
        gone = places[known]
        letters = ranges(offsets(self.lengths)[gone], self.lengths[gone])
        return Spellings(np.delete(self.keys, gone), np.delete(self.lengths, gone), np.delete(self.utf8, letters))

    def words(self) -> list[str]:
        separated = np.insert(self.utf8, offsets(self.lengths)[1:], 0)
        return separated.tobytes().decode(errors="replace").split("\0")[:-1]

    def spell(self, keys: np.ndarray, heads_of: Callable[[np.ndarray], np.ndarray]) -> list[str]:
        """Spell words and n-grams, given the way to find the heads of n-grams."""
        ngrams = is_ngram(keys).nonzero()[0]
        heads = heads_of(keys[ngrams])
        lasts = keys.copy()
        lasts[ngrams] -= head_share(heads)
        # Clearing an n-gram's edge bit may have left this just under the word's key, which the search allows.
        names = np.array(self.take(self.keys.searchsorted(lasts)).words(), dtype=object)
        if len(ngrams):
            names[ngrams] = np.array(self.spell(heads, heads_of), dtype=object) + " " + names[ngrams]
        return names.tolist()
