"""Which spellings count as one word. A model saves its own rules, so changing `STANDARD` leaves old models alone."""

import re
import unicodedata
from functools import cache, cached_property
from typing import Any

from textnb.util.value import Value


@cache
def pattern(source: str) -> Any:
    import regex

    return regex.compile(source, regex.VERSION1)


class Folding(Value, frozen=True, eq=True, tag="Folding"):
    """What is done to a text besides NFKC and case folding. ASCII is only ever lower-cased."""

    invisible: str  # a regular expression for one character that is dropped
    marks: str = ""  # the same, for a combining mark that is dropped unless it composes with its letter
    letters: tuple[tuple[str, str], ...] = ()  # a non-ASCII character, and what is read in its place

    def __call__(self, text: str) -> str:
        # Replace before as well as after, because NFKC would turn "™" into letters and join them to the word.
        text = unicodedata.normalize("NFKC", self._replaced(text)).casefold()
        text = unicodedata.normalize("NFKC", pattern(self.invisible).sub("", text))
        return self._replaced(pattern(self.marks).sub("", text) if self.marks else text)

    def spellings(self, text: str) -> dict[str, str]:
        """Return how a text spells those of its words whose letters are replaced, by their folded form."""
        if text.isascii() or self._replaced(lowered := text.replace("İ", "i").lower()) == lowered:
            return {}
        words = dict.fromkeys(pattern(r"[\p{L}\p{N}\p{M}]+").findall(lowered))
        return {self(word): word for word in reversed(words) if self._replaced(word) != word}

    def _replaced(self, text: str) -> str:
        # Few characters are replaced, so searching for them is far quicker than `str.translate`.
        return self._variants.sub(lambda match: self._table[match[0]], text) if self.letters else text

    @cached_property
    def _table(self) -> dict[str, str]:
        return dict(self.letters)

    @cached_property
    def _variants(self) -> re.Pattern[str]:
        return re.compile(f"[{re.escape(''.join(self._table))}]")


# Tokenizer 1, in which a zero-width space parts words.
FIRST_RELEASE = Folding(r"[\p{Default_Ignorable_Code_Point}--\u200b]")

_STRETCHERS = r"\u0640\u07fa\u180a"  # the Arabic tatweel and its kin, which only make a word wider
_LOOSE_ACCENTS = r"\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"  # stress, underlining, İ's dot
_HEBREW_POINTS = r"[\u0591-\u05c7&&\p{Mn}]"
_ARABIC_VOWELS = r"[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed&&\p{Mn}]"
_ZEROS = "\u0660\u06f0\u0966\u09e6\u0e50"  # Arabic, Persian, Devanagari, Bengali and Thai
_VARIANTS = {
    "ı": "i",  # Turkish: its capital is I
    "άέήίϊΐόύϋΰώ": "αεηιιιουυυω",  # Greek capitals are written without accents
    "ё": "е",  # Russian
    "șț": "şţ",  # Romanian, whose letters were long typed with a cedilla
    "أإآٱىیکةۀ": "ااااييكهه",  # Arabic and Persian keyboards and habits
    "ʼʻʹʽꞌ": "'''''",  # apostrophes that Unicode counts as letters
    "™℠": "  ",
}

# Latin accents stay: in Vietnamese and many other languages they tell words apart.
STANDARD = Folding(
    invisible=rf"[\p{{Default_Ignorable_Code_Point}}{_STRETCHERS}]",
    marks=f"[{_LOOSE_ACCENTS}{_HEBREW_POINTS}{_ARABIC_VOWELS}]",
    letters=(
        *(pair for variants, letters in _VARIANTS.items() for pair in zip(variants, letters, strict=True)),
        *((chr(ord(zero) + digit), str(digit)) for zero in _ZEROS for digit in range(10)),
        ("œ", "oe"),
        ("æ", "ae"),
    ),
)
