"""The 64-bit keys that stand for terms. A change here needs a new `TOKENIZER_VERSION`.

A word's key is even. An n-gram's is odd, and is its last word's key plus a function of the key of the rest, its
head; so an n-gram can be spelled from its key and its head alone. Where there are edge terms, which are odd too,
the next bit is set for them and cleared for n-grams.
"""

import numpy as np

from textnb.util.scramble import scrambled

# As arrays, not scalars, which NumPy would convert on every use: on one short text that doubles an operation's time.
_HEAD = np.array(0xA0761D6478BD642F, np.uint64)
_ONE = np.array(1, np.uint64)
EDGE_BIT = np.array(2, np.uint64)
_HALF = np.array(32, np.uint64)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], dtype=np.uint64)


def word_keys(
    data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, so_far: np.ndarray | None = None
) -> np.ndarray:
    """Return the key of each stretch of `data`, which must go on for eight bytes past the last.

    Bytes are mixed in eight at a time; `so_far` has the keys of any that came before.
    """
    eights = np.ndarray((len(data) - 7,), dtype="<u8", buffer=data, strides=(1,))
    keys = eights[starts]
    keys &= _FIRST_BYTES.take(lengths, mode="clip")
    if so_far is not None:
        keys ^= so_far
    scrambled(keys)
    longer = (lengths > 8).nonzero()[0]
    if len(longer):
        keys[longer] = word_keys(data, starts.take(longer) + 8, lengths.take(longer) - 8, keys.take(longer))
    return keys


def head_share(heads: np.ndarray) -> np.ndarray:
    """Return what each head adds to a word's key to make the n-gram's."""
    shares = heads >> _HALF
    shares ^= heads
    shares *= _HEAD
    shares |= _ONE
    return shares


def is_ngram(keys: np.ndarray) -> np.ndarray:
    return (keys.astype(np.uint8) & 1).view(bool)


def bucketed(keys: np.ndarray, bits: int) -> np.ndarray:
    """Map keys onto 2**bits evenly spaced ones: half for words and half for n-grams."""
    spacing = 2 ** (64 - bits)
    # An n-gram takes the second of its pair of buckets, and stays odd.
    return (keys & np.uint64(2**64 - 2 * spacing)) | ((keys & _ONE) * np.uint64(spacing + 1))
