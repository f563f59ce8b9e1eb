"""Find the words of many texts at once, as stretches of one array of UTF-8 bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textnb.features.text import unicode
from textnb.features.text.folding import Folding, pattern
from textnb.util.arrays import offsets
from textnb.util.utf8 import Encoded

MAX_WORD_BYTES = 64
_PADDING = bytes(8)  # Words are read eight bytes at a time, so the last may read past its end.


class Words(NamedTuple):
    data: np.ndarray  # folded UTF-8, with zeros between words
    starts: np.ndarray  # (words,), into data
    lengths: np.ndarray  # (words,), in bytes
    bounds: np.ndarray  # (texts + 1,), into the words


def scan(texts: Sequence[str], folding: Folding) -> Words:
    """Fold texts, and split them by the rules in `unicode.py`."""
    texts = Encoded.of(texts)
    buffer, bounds = _join(texts)
    cuts = None
    if not buffer.isascii():
        buffer, bounds, cuts = _fold_beyond_ascii(texts, buffer, bounds, folding)
    data = np.frombuffer(buffer.translate(unicode.ASCII_FOLDING), dtype=np.uint8)
    return _words(data, bounds, unicode.can_join(data), cuts)


def scan_matches(texts: Sequence[str], folding: Folding, token_pattern: str) -> Words:
    """Take the matches of a regular expression in the folded texts, or its one group, as the words."""
    find = pattern(token_pattern).findall
    matches = ["\0".join(find(folding(text).replace("\0", " "))) for text in texts]
    buffer, bounds = _join(Encoded.of(matches))
    data = np.frombuffer(buffer, dtype=np.uint8)
    return _words(data, bounds, data != 0)


def _join(texts: Encoded) -> tuple[bytearray, np.ndarray]:
    """Return the texts with a zero before each, and where those zeros are."""
    return bytearray(1).join([b"", *texts.encoded, _PADDING]), offsets(texts.sizes + 1)


def _words(data: np.ndarray, text_bounds: np.ndarray, can_join: np.ndarray, cuts: np.ndarray | None = None) -> Words:
    """Find the words in folded bytes. A word also ends after each of the positions in `cuts`."""
    joined = can_join[1:] & can_join[:-1]  # whether each byte is in one word with the next
    if cuts is not None:
        joined[cuts] = False
    inside = data != 0
    # On booleans, `a > b` is `a & ~b` in one pass.
    starts = (inside[1:] > joined).nonzero()[0]
    lengths = (inside[:-1] > joined).nonzero()[0]
    lengths -= starts
    starts += 1
    overlong = (lengths > MAX_WORD_BYTES).nonzero()[0]
    if len(overlong):
        lengths[overlong] = MAX_WORD_BYTES
        for _ in range(3):  # Back off over continuation bytes, to the start of a character.
            lengths[overlong] -= data[starts[overlong] + lengths[overlong]] >> 6 == 0b10
    return Words(data, starts, lengths, starts.searchsorted(text_bounds))


def _fold_beyond_ascii(
    texts: Encoded, buffer: bytearray, bounds: np.ndarray, folding: Folding
) -> tuple[bytearray, np.ndarray, np.ndarray]:
    """Return the folded buffer, its texts' bounds, and the bytes just before and at the end of lone characters."""
    starts, traits, masks = _characters(buffer, folding)
    awkward = set((bounds.searchsorted(starts[traits & unicode.NEEDS_CONTEXT != 0]) - 1).tolist())
    if awkward:
        encoded = texts.encoded.copy()
        for number in awkward:
            encoded[number] = folding(texts[number]).encode(errors="surrogatepass")
        buffer, bounds = _join(Encoded(encoded))
        starts, traits, masks = _characters(buffer, folding)
    data = np.frombuffer(buffer, dtype=np.uint8)
    _apply_masks(data, starts, masks)
    widths = traits & unicode.LONE_WIDTH
    lone = (widths != 0).nonzero()[0]
    starts = starts[lone]
    if (traits & unicode.SHRINKS).any():
        fillers = (data == ord(unicode.FILLER)).nonzero()[0]
        buffer = buffer.replace(unicode.FILLER, b"")
        bounds = bounds - fillers.searchsorted(bounds)
        starts -= fillers.searchsorted(starts)
    return buffer, bounds, np.concatenate([starts - 1, starts - 1 + widths[lone]])


def _characters(buffer: bytearray, folding: Folding) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where each non-ASCII character starts, with its traits and the mask that folds it."""
    data = np.frombuffer(buffer, dtype=np.uint8)
    starts = (data >= 0xC0).nonzero()[0]
    wide = str(data[data >= 0x80].data, "utf-8", "surrogatepass").encode("utf-32-le", "surrogatepass")
    return starts, *unicode.character_table(folding).describe(np.frombuffer(wide, dtype="<u4").astype(np.intp))


def _apply_masks(data: np.ndarray, starts: np.ndarray, masks: np.ndarray) -> None:
    changed = (masks != 0).nonzero()[0]
    places = starts[changed]
    for byte, byte_masks in enumerate(masks[changed].view(np.uint8).reshape(-1, 4).T):
        data[places + byte] ^= byte_masks
