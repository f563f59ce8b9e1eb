"""The terms of a text that is too long to scan at once, in memory that follows its vocabulary.

It is read a stretch at a time, and only the words around each term's first occurrence are kept. They make a short
text with the very same terms. How often each occurred goes in `Terms.repeats`.
"""

import re
from collections.abc import Callable, Iterator

import numpy as np

from textnb.features.text.scanner import Words
from textnb.features.text.spellings import Spellings
from textnb.features.text.terms import Terms
from textnb.util.arrays import grown_to, offsets
from textnb.util.hash_table import KeyTable

STRETCH_BYTES = 1_000_000
_CONTEXT = 8  # words: enough for the longest n-gram, and for the edge terms
# No word goes on across one of these, nor does folding join it to what came before. The last are Han characters.
_BREAK = rb"[\x00-\x2f\xe5-\xe9]"

# Gives the terms of a stretch of text, and is told how many of the text's words came before it.
TermsOf = Callable[[bytes, int], Terms]


def condensed(text: bytes, terms_of: TermsOf, opening_words: int) -> Terms:
    table = KeyTable()
    counts = np.zeros(0, dtype=np.int64)
    kept: list[tuple[Spellings, np.ndarray]] = []
    for terms, carried, skipped in _overlapping(text, terms_of):
        fresh = terms.named_after(carried)
        numbers, firsts = table.add(terms.keys.take(fresh))
        counts = grown_to(counts, len(table) + 1)
        np.add.at(counts, numbers, 1)
        is_new = np.zeros(len(terms.word_keys), dtype=bool)
        is_new[terms.last_words(fresh.take(firsts))[0]] = True
        # A stretch that repeats the text's first words also repeats all that was kept before it.
        kept = [*(kept if skipped else []), _excerpts(terms, is_new)]
    terms = _joined(kept, opening_words)
    numbers = table.find(terms.keys)
    terms.repeats = (numbers == 0).astype(np.int64)  # Edge terms occur once, and were not counted.
    distinct, firsts = np.unique(numbers, return_index=True)
    terms.repeats[firsts[distinct != 0]] = counts[distinct[distinct != 0]]
    return terms


def _overlapping(text: bytes, terms_of: TermsOf) -> Iterator[tuple[Terms, int, int]]:
    """Yield each stretch's terms, how many words it carries over from the last, and how many came before those."""
    carried: list[str] = []
    start = 0
    skipped = 0
    while start < len(text):
        found = re.compile(_BREAK).search(text, start + STRETCH_BYTES)
        end = found.start() if found else len(text)
        terms = terms_of(" ".join([*carried, ""]).encode() + text[start:end], skipped)
        yield terms, len(carried), skipped
        words = np.arange(len(terms.word_keys))
        carried = terms.spell_words(words[-_CONTEXT:]).words()
        skipped += len(words) - len(carried)
        start = end


def _excerpts(terms: Terms, is_new: np.ndarray) -> tuple[Spellings, np.ndarray]:
    """Return the words at either end or that lead up to a new term, and how far back each still makes n-grams."""
    is_kept = is_new.copy()
    for back in range(1, int(terms.reach.max(initial=0)) + 1):
        is_kept[:-back] |= is_new[back:]
    is_kept[:_CONTEXT] = is_kept[-_CONTEXT:] = True
    number = np.arange(len(is_kept))
    kept_before = number - np.maximum.accumulate(np.where(is_kept, -1, number)) - 1
    return terms.spell_words(is_kept.nonzero()[0]), np.minimum(terms.reach, kept_before)[is_kept]


def _joined(excerpts: list[tuple[Spellings, np.ndarray]], opening_words: int) -> Terms:
    spellings, reaches = zip(*excerpts, strict=True)
    lengths = np.concatenate([each.lengths for each in spellings]).astype(np.intp)
    data = np.concatenate([each.utf8 for each in spellings])
    words = Words(data, offsets(lengths)[:-1], lengths, np.array([0, len(lengths)]))
    terms = Terms(words, np.concatenate([each.keys for each in spellings]), ("",))
    terms.add_ngrams(np.concatenate(reaches), opening_words)
    return terms
