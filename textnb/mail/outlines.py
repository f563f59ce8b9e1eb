"""Count what stands between the letters of many texts at once. Only the few odd ones are searched for disguises."""

import string
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from textnb.util.arrays import spans

_CHARACTERS_AT_ONCE = 100_000  # The arrays for so many stay in the processor's cache.
_OTHER, _LETTER, _DIGIT, _SPACE, _SIGN = range(5)
_MEMBERS = {_LETTER: string.ascii_letters, _DIGIT: "134@$!", _OTHER: "0256789", _SPACE: string.whitespace}
_KINDS = bytes(next((kind for kind in _MEMBERS if chr(byte) in _MEMBERS[kind]), _SIGN) for byte in range(256))
_GAP = b" " * 16  # before each text, so that no pattern, and no group of eight places, spans two


def outlines(texts: Sequence[str]) -> np.ndarray:
    """Return five counts for each text, (5, texts): its ASCII letters, and then what stands between two of them.

    Those are: spaces or signs that start three in a row, as the first dot in "f.r.e.e" does; digits or symbols that
    often stand for a letter; signs; and spaces.
    """
    runs = spans(np.array(list(map(len, texts))), _CHARACTERS_AT_ONCE) if len(texts) > 2 else [slice(None)]
    return np.hstack([_counts(texts[rows]) for rows in runs])


def _counts(texts: Sequence[str]) -> np.ndarray:
    encoded = [_GAP + text.encode("ascii", "replace") for text in texts]
    kinds = np.frombuffer(b"".join([*encoded, _GAP]).translate(_KINDS), np.uint8)
    is_letter = kinds == _LETTER
    inner = kinds[1:-1] * (is_letter[:-2] & is_letter[2:])
    is_split = inner >= _SPACE
    is_spelled_out = is_split[:-4] & is_split[2:-2] & is_split[4:]
    masks = (is_letter, is_spelled_out, inner == _DIGIT, inner == _SIGN, inner == _SPACE)
    starts = np.array([0, *accumulate(map(len, encoded))])[:-1] // 8
    # Adding up a mask itself is far slower than counting its bits.
    eights = np.bitwise_count([np.packbits(mask[: len(is_spelled_out)]) for mask in masks])
    return np.add.reduceat(eights, starts, axis=1, dtype=np.int32)
