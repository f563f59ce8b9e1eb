"""The occurrences of terms in a few documents, and how to spell them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from textnb.features.text import scanner
from textnb.features.text.hashing import bucketed, head_share, word_keys
from textnb.features.text.spellings import Spellings
from textnb.util.arrays import offsets, ranges
from textnb.util.scramble import scrambled


class Terms:
    """Every occurrence of a term in some documents. A word comes just before the n-grams that end with it."""

    keys: np.ndarray  # (occurrences,) uint64
    bounds: np.ndarray  # (documents + 1,), into keys

    def __init__(self, words: scanner.Words, keys: np.ndarray, tags: tuple[str, ...]) -> None:
        """Take the words of a text per tag for each document. The first tag is empty: that of the text itself."""
        self._words = words
        self._tags = tags
        if len(tags) > 1:
            sizes = words.bounds[1:] - words.bounds[:-1]
            self._tag_numbers = (np.arange(len(sizes)) % len(tags)).repeat(sizes)
            self._tagged = tagged = (self._tag_numbers != 0).nonzero()[0]
            keys[tagged] = scrambled(keys.take(tagged) ^ _spelled(tags).keys.take(self._tag_numbers.take(tagged)))
        self.keys = keys
        self.bounds = words.bounds[:: len(tags)]
        self._grid = keys[:, None]  # (words, n): the keys of the n-grams that end at each word
        self._places: np.ndarray | None = None  # where the occurrences are in the grid, unless they fill it

    def add_ngrams(self, reach: np.ndarray) -> None:
        """Add the n-grams that end at each untagged word and go back up to `reach` words."""
        if len(self._tags) > 1:
            reach[self._tagged] = 0
        words = self.keys
        longest = int(reach.max(initial=0)) + 1
        self._grid = grid = np.empty((len(words), longest), dtype=np.uint64)
        exists = np.ones(grid.shape, dtype=bool)
        grid[:, 0] = words
        for extra_words in range(1, longest):
            grid[1:, extra_words] = head_share(grid[:-1, extra_words - 1]) + words[1:]
            exists[:, extra_words] = reach >= extra_words
        self._places = exists.ravel().nonzero()[0]
        self.keys, self.bounds = grid.take(self._places), self._places.searchsorted(self.bounds * longest)

    def hash_into(self, bits: int) -> None:
        """Give each occurrence the key of its bucket. It can still be spelled."""
        self.keys = bucketed(self.keys, bits)

    @property
    def sizes(self) -> np.ndarray:
        """How many occurrences each document has."""
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def tagged(self) -> np.ndarray:
        """Whether each occurrence is a word of a field, and not of the text itself."""
        if len(self._tags) == 1:
            return np.zeros(len(self.keys), dtype=bool)
        tagged = self._tag_numbers != 0
        return tagged if self._places is None else tagged.take(self._places // self._grid.shape[1])

    def heads(self, occurrences: np.ndarray) -> np.ndarray:
        """Return the key of all but the last word of these occurrences: 0 for single words."""
        word, extra_words = self._in_grid(occurrences)
        return np.where(extra_words > 0, self._grid[word - 1, extra_words - 1], np.uint64(0))

    def spellings(self, occurrences: np.ndarray) -> Spellings:
        """Return the last word of each of these occurrences."""
        return self._spell_words(self._in_grid(occurrences)[0])

    def names(self, occurrences: np.ndarray) -> list[str]:
        """Spell these occurrences."""
        return list(self.lazy_names(occurrences))

    def lazy_names(self, occurrences: np.ndarray) -> "Names":
        last, extra_words = self._in_grid(occurrences)
        bounds = offsets(extra_words + 1)
        return Names(self._spell_words(ranges(last - extra_words, extra_words + 1)).words(), bounds[:-1], bounds[1:])

    def _in_grid(self, occurrences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(occurrences if self._places is None else self._places[occurrences], self._grid.shape[1])

    def _spell_words(self, rows: np.ndarray) -> Spellings:
        data = self._words.data
        starts = self._words.starts[rows]
        lengths = self._words.lengths[rows]
        total = lengths
        if len(self._tags) > 1:
            tags = _spelled(self._tags)
            numbers = self._tag_numbers[rows]
            total = lengths + tags.lengths[numbers]
            starts = np.column_stack([len(data) + tags.starts[numbers], starts]).ravel()
            lengths = np.column_stack([tags.lengths[numbers], lengths]).ravel()
            data = np.concatenate([data, tags.data])
        return Spellings(self._grid[rows, 0], total.astype(np.uint8), data[ranges(starts, lengths)])


class _Tags(NamedTuple):
    data: np.ndarray  # their UTF-8, end to end
    starts: np.ndarray
    lengths: np.ndarray
    keys: np.ndarray


class Names(Sequence[str]):
    """Runs of words, joined only when asked for: an explanation shows few of a document's terms."""

    def __init__(self, words: list[str], starts: np.ndarray, stops: np.ndarray) -> None:
        self._words = words
        self._starts = starts
        self._stops = stops

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return Names(self._words, self._starts[at], self._stops[at])
        return " ".join(self._words[self._starts[at] : self._stops[at]])

    def __iter__(self) -> Iterator[str]:
        return map(" ".join, map(self._words.__getitem__, map(slice, self._starts.tolist(), self._stops.tolist())))


@lru_cache(maxsize=16)
def _spelled(tags: tuple[str, ...]) -> _Tags:
    encoded = [tag.encode()[: scanner.MAX_WORD_BYTES] for tag in tags]
    data = np.frombuffer(b"".join([*encoded, bytes(8)]), dtype=np.uint8)
    lengths = np.array(list(map(len, encoded)))
    starts = offsets(lengths)[:-1]
    return _Tags(data, starts, lengths, word_keys(data, starts, lengths))
