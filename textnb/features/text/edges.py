"""Edge terms: how a text opens and closes, which says much about a question, a request or a headline.

They are the first word and pair, each later word of the opening, the opening's pairs with one or two words between,
and the last word and pair. They are counted but never spelled: an explanation credits each to its last word.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from textnb.features.text.hashing import EDGE_BIT, head_share

# The head of a term's key is its first word's key, or 0 if it has only one word, XOR one of these.
_AT_START = 0x243F6A8885A308D3
_EARLY = 0x13198A2E03707344
_GAP = 0xA4093822299F31D0
_AT_END = 0x082EFA98EC4E6C89
_CLOSING = 2  # The last word and the last pair come last among the patterns.


class _Patterns(NamedTuple):
    """An entry for each edge term of a text that is long enough, in the order of their last words."""

    last: np.ndarray  # the position of its last word; -1 is the text's last
    distance: np.ndarray  # back from there to its first word
    salt: np.ndarray
    mask: np.ndarray  # all ones, or 0 for a term of one word
    shortest: np.ndarray  # the fewest words that a text needs to have it


@cache
def _patterns(opening_words: int) -> _Patterns:
    rows = [(0, 0, _AT_START), (1, 1, _AT_START)]
    for position in range(1, opening_words):
        rows += [(position, 0, _EARLY), *((position, distance, _GAP) for distance in (2, 3) if distance <= position)]
    rows += [(-1, 0, _AT_END), (-1, 1, _AT_END)]
    last, distance = np.array([row[:2] for row in rows]).T
    salt = np.array([row[2] for row in rows], dtype=np.uint64)
    return _Patterns(last, distance, salt, (distance > 0) * ~np.uint64(0), np.maximum(last, distance) + 1)


def edge_terms(
    word_keys: np.ndarray, starts: np.ndarray, stops: np.ndarray, opening_words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys of the edge terms of the texts between these words, and each one's last word, ascending."""
    patterns = _patterns(opening_words)
    last = starts[:, None] + patterns.last
    last[:, -_CLOSING:] = stops[:, None] - 1
    heads = word_keys.take(last - patterns.distance, mode="clip")
    heads &= patterns.mask
    heads ^= patterns.salt
    keys = head_share(heads)
    keys += word_keys.take(last, mode="clip")
    keys |= EDGE_BIT
    exists = (stops - starts)[:, None] >= patterns.shortest
    return keys[exists], last[exists]
