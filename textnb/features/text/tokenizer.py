"""Texts to terms: words and word n-grams, as keys, with no Python object made per term."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from textnb.errors import SettingError
from textnb.features.text import scanner
from textnb.features.text.folding import FIRST_RELEASE, STANDARD, Folding, pattern
from textnb.features.text.hashing import word_keys
from textnb.features.text.terms import Terms
from textnb.settings import Settings
from textnb.util.arrays import locate, selected, spans
from textnb.util.utf8 import Encoded, sizes_of, utf8
from textnb.util.value import Value

# Pairs further into a long text add size and time but no accuracy.
NGRAMS: dict[str, Any] = {"ngrams": 2, "ngram_words": 60, "character_ngrams": 4}
OPENING_WORDS = 6

KINDS = ("words", "n-grams", "edge terms")
MAX_NGRAMS = 8
CHUNK_CHARACTERS = 300_000  # Arrays for about this much text stay in the processor's cache.
LONG_TEXT = 4_000_000  # Scanned at once, a text takes twenty times its size in memory.


def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones instead of faulting them in for each chunk."""
    np.empty(30 * 2**20, dtype=np.uint8)


_keep_freed_memory()


class Analyzer(Value, frozen=True, tag="Analyzer"):
    """The settings that decide which terms a document has.

    The defaults are those of the oldest saved models. Make a new one with `analyzer_for`, or start from `WORDS`.
    """

    ngrams: int = 1
    ngram_words: int | None = None  # n-grams are taken from this many of a text's first words
    character_ngrams: int = 1  # n-grams up to this long are taken wherever Han, kana, Hangul or Thai letters meet
    stop_words: tuple[str, ...] = ()
    token_pattern: str | None = None
    hash_bits: int | None = None
    folding: Folding = FIRST_RELEASE
    opening_words: int = 0  # how many of a text's first words make edge terms; 0 for no such terms

    def __post_init__(self) -> None:
        if self.ngrams < 1 or max(self.ngrams, self.character_ngrams) > MAX_NGRAMS:
            raise SettingError(f"--ngrams must be from 1 to {MAX_NGRAMS}, not {self.ngrams}")
        if self.hash_bits is not None and not 4 <= self.hash_bits <= 32:
            raise SettingError(f"--hash-bits must be from 4 to 32, not {self.hash_bits}")
        if self.token_pattern is not None:
            _check_pattern(self.token_pattern)

    def terms(self, texts: Sequence[str], fields: Mapping[str, Sequence[str]] | None = None) -> Terms:
        """Return the documents' terms. Words of `fields` are tagged, as in "from:example", and make no n-grams."""
        tags = ("", *(f"{tag}:" for tag in fields or ()))
        texts = list(chain.from_iterable(zip(texts, *fields.values(), strict=True))) if fields else texts
        words, keys = self._words(texts)
        terms = Terms(words, keys, tags)
        if max(self.ngrams, self.character_ngrams) > 1:
            terms.add_ngrams(self._reach(words), self.opening_words)
        return self._hashed(terms)

    def chunks(self, texts: Sequence[str], fields: Mapping[str, Sequence[str]]) -> Iterator[tuple[slice, Terms]]:
        """Yield the terms of a few documents at a time, with the rows that they come from.

        A very long text comes by itself and condensed: whoever counts occurrences must look at `Terms.repeats`.
        """
        sizes = sizes_of(texts)
        can_condense = not fields and self.token_pattern is None
        for rows in self.chunk_rows(sizes):
            last = rows.stop - 1  # A text that fills a chunk is its last.
            if last >= 0 and sizes[last] > LONG_TEXT and can_condense:
                if last > rows.start:
                    yield slice(rows.start, last), self.terms(texts[rows.start : last])
                yield slice(last, last + 1), self._condensed(texts[last : last + 1])
            else:
                yield rows, self.terms(texts[rows], {tag: column[rows] for tag, column in fields.items()})

    def chunk_rows(self, sizes: np.ndarray) -> Iterable[slice]:
        return spans(sizes + 8, CHUNK_CHARACTERS // self.ngrams) if len(sizes) > 1 else [slice(0, len(sizes))]

    def kinds(self, keys: np.ndarray) -> np.ndarray:
        """Return the kind of each term, from its key before any hashing: a position in `KINDS`."""
        bits = keys.astype(np.uint8)
        return (bits & 1) + (bits & 3 == 3) if self.opening_words else bits & 1

    def has_name(self, keys: np.ndarray) -> np.ndarray:
        """Say which terms are words or n-grams, and so can be shown to the user."""
        return self.kinds(keys) != KINDS.index("edge terms")

    def _words(self, texts: Sequence[str]) -> tuple[scanner.Words, np.ndarray]:
        """Return the words that are not stop words, and their keys."""
        words = self._scan(texts)
        keys = word_keys(words.data, words.starts, words.lengths)
        if not self.stop_words:
            return words, keys
        kept, bounds = selected(~locate(self._stop_keys, keys)[1], words.bounds)
        return scanner.Words(words.data, words.starts[kept], words.lengths[kept], bounds), keys[kept]

    def _condensed(self, one_text: Sequence[str]) -> Terms:
        from textnb.features.text.long_texts import condensed

        def terms_of(stretch: bytes, skipped: int) -> Terms:
            words, keys = self._words(Encoded([stretch]))
            terms = Terms(words, keys, ("",))
            terms.add_ngrams(self._reach(words, skipped), self.opening_words)
            return terms

        return self._hashed(condensed(utf8(one_text)[0], terms_of, self.opening_words))

    def _hashed(self, terms: Terms) -> Terms:
        if self.hash_bits:
            terms.hash_into(self.hash_bits)
        return terms

    def _reach(self, words: scanner.Words, skipped: int = 0) -> np.ndarray:
        """Return how many words before it each word makes n-grams with, when so many of the text's were `skipped`."""
        number = np.arange(len(words.starts), dtype=np.int32)
        position = number - words.bounds[:-1].astype(np.int32).repeat(words.bounds[1:] - words.bounds[:-1])
        reach = np.minimum(position, self.ngrams - 1)
        if self.ngram_words:
            reach *= position < self.ngram_words - skipped
        if self.character_ngrams > 1 and words.data.max() >= 0xE0:
            letter = (words.lengths == 3) & (words.data[words.starts] >= 0xE0)  # one three-byte character
            letters_before = number - np.maximum.accumulate(np.where(letter, -1, number)) - 1
            reach = np.maximum(reach, np.minimum(np.minimum(letters_before, position), self.character_ngrams - 1))
        return reach

    def _scan(self, texts: Sequence[str]) -> scanner.Words:
        if self.token_pattern is None:
            return scanner.scan(texts, self.folding)
        return scanner.scan_matches(texts, self.folding, self.token_pattern)

    @cached_property
    def _stop_keys(self) -> np.ndarray:
        return np.sort(word_keys(*self._scan(self.stop_words)[:3]))


WORDS = Analyzer(folding=STANDARD)  # single words, by today's rules


def analyzer_for(settings: Settings, folding: Folding = STANDARD, **defaults: Any) -> Analyzer:
    """Return the analyzer asked for. `defaults` are the method's n-gram settings, for when none is given."""
    ngrams = defaults if settings.ngrams is None else {"ngrams": settings.ngrams}
    return Analyzer(
        stop_words=settings.stop_words,
        token_pattern=settings.token_pattern,
        hash_bits=settings.hash_bits,
        folding=folding,
        **ngrams,
    )


def richest_analyzer(settings: Settings) -> Analyzer:
    """Return the analyzer of the tuned methods. It has edge terms unless the user limits the terms."""
    is_limited = settings.hash_bits or limits_terms(settings)
    return analyzer_for(settings, **NGRAMS, opening_words=0 if is_limited else OPENING_WORDS)


def limits_terms(settings: Settings) -> bool:
    return (settings.min_count or 1) > 1 or bool(settings.max_features)


def _check_pattern(token_pattern: str) -> None:
    import regex

    try:
        groups = pattern(token_pattern).groups
    except regex.error as error:
        raise SettingError(f"the token pattern is not a regular expression: {error}") from None
    if groups > 1:
        raise SettingError("the token pattern has more than one group; write the others as (?:...)")
