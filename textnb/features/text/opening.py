"""Terms for how a text opens, which says much about a question, a request or a headline.

They are: the first word, the first pair, each later word of the opening, and its pairs with one or two words between.
They are counted and scored, but never spelled. An explanation credits each to its last word.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from textnb.features.text.hashing import OPENING_BIT, head_share
from textnb.util.arrays import ranks_within

# What stands before the last word in a term's key is another word's key, or nothing, XOR one of these.
_AT_START = 0x243F6A8885A308D3
_EARLY = 0x13198A2E03707344
_GAP = 0xA4093822299F31D0
_NONE = -1


class Patterns(NamedTuple):
    """A column for each term of a full opening."""

    first: np.ndarray  # the position of its first word
    last: np.ndarray
    has_first: np.ndarray  # all ones, or 0 for a term of one word
    salt: np.ndarray
    rank: np.ndarray  # from 1, among the terms with the same last word


@cache
def patterns(words: int) -> Patterns:
    rows = [(_NONE, 0, _AT_START), (0, 1, _AT_START)]
    rows += [(_NONE, last, _EARLY) for last in range(1, words)]
    rows += [(last - distance, last, _GAP) for distance in (2, 3) for last in range(distance, words)]
    first, last = np.array([row[:2] for row in rows]).T
    has_first = np.where(first == _NONE, np.uint64(0), ~np.uint64(0))
    salt = np.array([row[2] for row in rows], dtype=np.uint64)
    return Patterns(first.clip(0), last, has_first, salt, ranks_within(last) + 1)


def opening_terms(
    word_keys: np.ndarray, starts: np.ndarray, sizes: np.ndarray, words: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the keys of the texts' opening terms, each one's last word, and its rank among those that end there."""
    table = patterns(words)
    starts = starts[:, None]
    keys = word_keys.take(starts + table.first, mode="clip")
    keys &= table.has_first
    keys ^= table.salt
    last = starts + table.last
    keys = head_share(keys) + word_keys.take(last, mode="clip")
    keys |= OPENING_BIT
    exists = sizes[:, None] > table.last
    return keys[exists], last[exists], np.broadcast_to(table.rank, exists.shape)[exists]
