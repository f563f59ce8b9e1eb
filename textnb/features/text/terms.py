"""The occurrences of terms in a few documents, and how to spell them."""

from functools import lru_cache
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from textnb.features.text import scanner
from textnb.features.text.edges import edge_terms
from textnb.features.text.hashing import EDGE_BIT, bucketed, head_share, word_keys
from textnb.features.text.spellings import Spellings
from textnb.util.arrays import offsets, ranges
from textnb.util.scramble import scrambled

_NOT_EDGE = np.array(~EDGE_BIT)


class Terms:
    """Every occurrence of a term in some documents.

    Each word is followed by the n-grams that end with it, shortest first, and then by such edge terms.
    """

    keys: np.ndarray  # (occurrences,) uint64
    bounds: np.ndarray  # (documents + 1,), into keys
    word_keys: np.ndarray  # (words,) uint64, never hashed into buckets
    word_bounds: np.ndarray  # (documents + 1,), into word_keys
    reach: np.ndarray  # (words,) how many words before it each makes n-grams with, once those are added
    repeats: np.ndarray | None = None  # (occurrences,) how many each stands for; only in `long_texts.condensed`

    def __init__(self, words: scanner.Words, keys: np.ndarray, tags: tuple[str, ...]) -> None:
        """Take the words of a text per tag for each document. The first tag is empty: that of the text itself."""
        self.words = words
        self._tags = tags
        if len(tags) > 1:
            sizes = words.bounds[1:] - words.bounds[:-1]
            self._tag_numbers = (np.arange(len(sizes)) % len(tags)).repeat(sizes)
            self._tagged = tagged = (self._tag_numbers != 0).nonzero()[0]
            keys[tagged] = scrambled(keys.take(tagged) ^ _spelled(tags).keys.take(self._tag_numbers.take(tagged)))
        self.keys = self.word_keys = self._unhashed = keys
        self.bounds = self.word_bounds = words.bounds[:: len(tags)]
        self._places: np.ndarray | None = None  # where each word is among the occurrences, if there are other terms

    def add_ngrams(self, reach: np.ndarray, opening_words: int = 0) -> None:
        """Add the n-grams that end at each untagged word and go back up to `reach` words, and any edge terms."""
        if len(self._tags) > 1:
            reach[self._tagged] = 0
        self.reach = reach
        if not len(reach):
            return
        counts = np.add(reach, 1, dtype=np.intp)
        if opening_words:
            text_ends = self.words.bounds[1 :: len(self._tags)]
            edges, last = edge_terms(self.word_keys, self.word_bounds[:-1], text_ends, opening_words)
            edge_places = counts.cumsum().take(last) + np.arange(len(last))
            counts += np.bincount(last, minlength=len(counts))
        self._places = places = offsets(counts)
        self.keys = self._unhashed = keys = np.empty(places[-1], dtype=np.uint64)
        self.bounds = places.take(self.word_bounds)
        keys[places[:-1]] = self.word_keys
        ends = (reach > 0).nonzero()[0]
        heads = self.word_keys.take(ends - 1)
        for extra_words in count(1):
            ngrams = head_share(heads)
            ngrams += self.word_keys.take(ends)
            keys[extra_words:][places.take(ends)] = ngrams & _NOT_EDGE if opening_words else ngrams
            if not len(ends := (reach > extra_words).nonzero()[0]):
                break
            heads = keys[extra_words:].take(places.take(ends - 1))
        if opening_words:
            keys[edge_places] = edges

    def hash_into(self, bits: int) -> None:
        """Give each occurrence the key of its bucket. It can still be spelled."""
        self.keys = bucketed(self.keys, bits)

    @property
    def sizes(self) -> np.ndarray:
        """How many occurrences each document has."""
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def totals(self) -> np.ndarray:
        """The same, counting the `repeats` of a long text."""
        return self.sizes if self.repeats is None else self.repeats.sum(keepdims=True)

    def named_after(self, words: int) -> np.ndarray:
        """Return the occurrences of the words and n-grams that end after the first so many words."""
        if self._places is None:
            return np.arange(words, len(self.keys))
        return ranges(self._places[words:-1], self.reach[words:] + 1)

    def fields_of(self, occurrences: np.ndarray) -> np.ndarray:
        """Return the field of each of these occurrences, counted from 1; 0 for the text itself."""
        if len(self._tags) == 1:
            return np.zeros(len(occurrences), dtype=np.intp)
        fields = self._tag_numbers if self._places is None else self._tag_numbers.repeat(np.diff(self._places))
        return fields.take(occurrences)

    def heads(self, occurrences: np.ndarray) -> np.ndarray:
        """Return the key of all but the last word of these n-grams: 0 for an edge term."""
        assert self._places is not None
        last, extra_words = self.last_words(occurrences)
        return self._unhashed.take(self._places.take(last - 1) + extra_words - 1, mode="clip") * (extra_words > 0)

    def last_words(self, occurrences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the word that each occurrence ends with, and how many words before it are in its name."""
        if self._places is None:
            return occurrences, np.zeros(len(occurrences), dtype=np.intp)
        last = self._places.searchsorted(occurrences, side="right") - 1
        extra_words = occurrences - self._places.take(last)
        return last, extra_words * (extra_words <= self.reach.take(last))

    def name_keys(self, occurrences: np.ndarray) -> np.ndarray:
        """Return the key of each occurrence's name, never hashed into a bucket. An edge term has its last word's."""
        last, extra_words = self.last_words(occurrences)
        return self._unhashed.take(occurrences if self._places is None else self._places.take(last) + extra_words)

    def names(self, occurrences: np.ndarray) -> list[str]:
        """Spell these occurrences."""
        last, extra_words = self.last_words(occurrences)
        words = self.spell_words(ranges(last - extra_words, extra_words + 1)).words()
        return [" ".join(words[start:end]) for start, end in pairwise(offsets(extra_words + 1).tolist())]

    def spell_words(self, words: np.ndarray) -> Spellings:
        """Take positions in `word_keys`."""
        data = self.words.data
        starts = self.words.starts[words]
        lengths = self.words.lengths[words]
        total = lengths
        if len(self._tags) > 1:
            tags = _spelled(self._tags)
            numbers = self._tag_numbers[words]
            total = lengths + tags.lengths[numbers]
            starts = np.column_stack([len(data) + tags.starts[numbers], starts]).ravel()
            lengths = np.column_stack([tags.lengths[numbers], lengths]).ravel()
            data = np.concatenate([data, tags.data])
        return Spellings(self.word_keys[words], total.astype(np.uint8), data[ranges(starts, lengths)])


class _Tags(NamedTuple):
    data: np.ndarray  # their UTF-8, end to end
    starts: np.ndarray
    lengths: np.ndarray
    keys: np.ndarray


@lru_cache(maxsize=16)
def _spelled(tags: tuple[str, ...]) -> _Tags:
    encoded = [tag.encode()[: scanner.MAX_WORD_BYTES] for tag in tags]
    data = np.frombuffer(b"".join([*encoded, bytes(8)]), dtype=np.uint8)
    lengths = np.array(list(map(len, encoded)))
    starts = offsets(lengths)[:-1]
    return _Tags(data, starts, lengths, word_keys(data, starts, lengths))
