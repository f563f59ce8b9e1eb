"""What each character is to the tokenizer. A change here needs a new `TOKENIZER_VERSION`."""

import unicodedata
from functools import cache

import numpy as np

from textnb.features.text.folding import Folding, pattern

TOKENIZER_VERSION = 2

_WORD = r"[\p{L}\p{N}\p{M}_]"
# Scripts written without spaces go by character, so that n-grams stand in for their words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー\p{Line_Break=Complex_Context}]"
_LONE = rf"[!?%\p{{Sc}}\p{{Extended_Pictographic}}\p{{Emoji_Presentation}}[{UNSPACED}&&{_WORD}]]"

# The same rules for ASCII, spelled out so that ASCII text need not wait for `regex` to load.
# A separator becomes zero, and the signs that are words by themselves stay as they are.
ASCII_FOLDING = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() or chr(byte) in "_!?%$" else 0
    for byte in range(256)
)
FILLER = b"\xff"  # No UTF-8 has this byte. It pads a character that folds to fewer bytes, and is then deleted.

# The bits of a character's traits.
LONE_WIDTH = 0b111  # its folded length in bytes, if it is a word by itself
NEEDS_CONTEXT = 0b1000  # It grows, or may combine with a neighbour, so its text must be folded as a string.
SHRINKS = 0b10000
_KNOWN = 0b100000


def can_join(folded: np.ndarray) -> np.ndarray:
    """Say which folded bytes are neither separators nor ASCII signs that are words by themselves."""
    return (folded > ord("%")) & (folded != ord("?"))  # Zero, "!", "$" and "%" come before all digits and letters.


class CharacterTable:
    """How each non-ASCII code point folds. Entries are worked out as the characters are met."""

    def __init__(self, folding: Folding) -> None:
        self._folding = folding
        self._traits = np.zeros(0x110000, dtype=np.uint8)
        self._masks = np.zeros(0x110000, dtype="<u4")

    def describe(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the traits of these code points, and the XOR mask that folds the UTF-8 bytes of each."""
        traits = self._traits.take(points)
        if not traits.all():
            for point in set(points[traits == 0].tolist()):
                # The traits are set last, because other threads take them as the sign that the entry is ready.
                self._masks[point], self._traits[point] = self._entry(chr(point))
            traits = self._traits.take(points)
        return traits, self._masks.take(points)

    def _entry(self, character: str) -> tuple[int, int]:
        original = character.encode(errors="surrogatepass")
        normal = self._folding(character)
        in_place = None if _may_combine(character, normal) else _in_place(normal, len(original))
        # Any other character is met again once its text has been folded as a string, and then stands for itself.
        folded, lone_width = in_place or _in_place(character, len(original)) or (original, 0)
        mask = int.from_bytes(original, "little") ^ int.from_bytes(folded, "little")
        return mask, _KNOWN | lone_width | (0 if in_place else NEEDS_CONTEXT) | (SHRINKS if FILLER in folded else 0)


character_table = cache(CharacterTable)


def _may_combine(character: str, normal: str) -> bool:
    """A mark that is dropped matters only if it could have composed with its letter first."""
    combining = r"[\p{M}\p{NFC_QC=M}]" if normal else r"\p{NFC_QC=M}"
    return bool(pattern(combining).search(unicodedata.normalize("NFKC", character)))


def _in_place(normal: str, width: int) -> tuple[bytes, int] | None:
    """Return `width` bytes that scan as `normal` does, if there are any, and their length if they stand alone."""
    encoded = normal.encode(errors="surrogatepass")
    if pattern(_LONE).search(normal):
        return (encoded.ljust(width, b"\0"), len(encoded)) if len(normal) == 1 and len(encoded) <= width else None
    if normal and not pattern(_WORD).search(normal):
        return bytes(width), 0
    fits = len(encoded) <= width and pattern(f"{_WORD}*").fullmatch(normal)
    return (encoded.ljust(width, FILLER), 0) if fits else None
