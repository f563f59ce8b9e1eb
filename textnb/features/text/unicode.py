"""What each character is to the tokenizer. A change here needs a new `TOKENIZER_VERSION`."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np

TOKENIZER_VERSION = 1

_WORD = r"[\p{L}\p{N}\p{M}_]"
# Scripts written without spaces go by character, so that n-grams stand in for their words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー\p{Line_Break=Complex_Context}]"
_LONE = rf"[!?%\p{{Sc}}\p{{Extended_Pictographic}}\p{{Emoji_Presentation}}[{UNSPACED}&&{_WORD}]]"
_INVISIBLE = r"[\p{Default_Ignorable_Code_Point}--\u200b]"  # The zero-width space does part words.
_NEEDS_NEIGHBOURS = rf"[\p{{M}}\p{{NFC_QC=M}}{_INVISIBLE}]"

# The same rules for ASCII, spelled out so that ASCII text need not wait for `regex` to load.
# A separator becomes zero, and the lone signs stay as they are.
ASCII_FOLDING = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() or chr(byte) in "_!?%$" else 0
    for byte in range(256)
)

# bits of a character's traits
LONE_WIDTH = 0b111
NEEDS_NORMALIZING = 0b1000
_KNOWN = 0b10000
_traits = np.zeros(0x110000, dtype=np.uint8)
_changes = np.zeros(0x110000, dtype="<u4")


def can_join(folded: np.ndarray) -> np.ndarray:
    """Say which folded bytes are neither separators nor lone ASCII signs."""
    return (folded > ord("%")) & (folded != ord("?"))  # Zero, "!", "$" and "%" come before all digits and letters.


@cache
def pattern(source: str) -> Any:
    import regex

    return regex.compile(source, regex.VERSION1)


def normalize(text: str) -> str:
    """Fold compatibility forms and case, and drop invisible characters such as soft hyphens."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFKC", pattern(_INVISIBLE).sub("", folded))


def describe(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the traits of non-ASCII code points, and the XOR mask that folds the UTF-8 bytes of each."""
    traits = _traits.take(points)
    if not traits.all():
        for point in set(points[traits == 0].tolist()):
            _changes[point], _traits[point] = _describe(chr(point))  # Traits last: other threads go by them.
        traits = _traits.take(points)
    return traits, _changes.take(points)


def _describe(character: str) -> tuple[int, int]:
    original = character.encode(errors="surrogatepass")
    independent = not pattern(_NEEDS_NEIGHBOURS).search(unicodedata.normalize("NFKC", character))
    in_place = _in_place(normalize(character), len(original)) if independent else None
    # A document with any other character is normalized as a string; what is left of it then stands for itself.
    folded, lone_width = in_place or _in_place(character, len(original)) or (original, 0)
    change = int.from_bytes(original, "little") ^ int.from_bytes(folded, "little")
    return change, _KNOWN | lone_width | (0 if in_place else NEEDS_NORMALIZING)


def _in_place(normal: str, width: int) -> tuple[bytes, int] | None:
    """Return `width` bytes that scan as `normal` does, if there are any, and their width if they stand alone."""
    encoded = normal.encode(errors="surrogatepass")
    if pattern(_LONE).search(normal):
        return (encoded.ljust(width, b"\0"), len(encoded)) if len(normal) == 1 and len(encoded) <= width else None
    if not pattern(_WORD).search(normal):
        return bytes(width), 0
    return (encoded, 0) if len(encoded) == width and pattern(f"{_WORD}+").fullmatch(normal) else None
