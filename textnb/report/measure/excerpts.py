"""Records as short texts to show, and where in them the evidence lies."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from textnb.data.records import Batch
from textnb.features.text.folding import pattern
from textnb.features.text.unicode import UNSPACED
from textnb.report import Results
from textnb.report.measure.plain import whole_characters

# in characters
_EXCERPT = 240
_PASSAGE = 480
_SEARCHED = 20_000
# Normalising turns a lone Hangul letter, as in ㅋㅋ, into a piece of a syllable that fonts draw badly.
_LONE_LETTERS = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0x3131, 0x3164)}
_INNER_SPACE = f"(?<={UNSPACED}) (?={UNSPACED})"
_WORD = f"{UNSPACED}|[^ {UNSPACED}]+"
_TWO_LETTERS = rf"[\w--{UNSPACED}]{{2}}"


def excerpt(batch: Batch, at: int) -> str:
    text = content(batch, at, 4 * _EXCERPT)
    return text if len(text) <= _EXCERPT else text[:_EXCERPT].rstrip() + "…"


def as_written(term: str) -> str:
    """Remove the spaces that the tokenizer puts between Han, kana and Hangul letters."""
    return whole_characters(pattern(_INNER_SPACE).sub("", term.translate(_LONE_LETTERS)))


def shares_by_character(text: str, evidence: Sequence[Results]) -> np.ndarray:
    """Return how much the terms that cover each character weigh."""
    shares = np.zeros(len(text))
    for item in evidence:
        spaced = r"\W{0,8}".join(map(re.escape, pattern(_WORD).findall(item["term"])))
        for start, end in (match.span() for match in re.finditer(spaced, text, re.IGNORECASE)):
            if not (_splits_word(text, start) or _splits_word(text, end)):
                shares[start:end] += item["share"]
    return shares


def _splits_word(text: str, place: int) -> bool:
    return place > 0 and bool(pattern(_TWO_LETTERS).match(text, place - 1))


def passage(batch: Batch, at: int, evidence: Sequence[Results]) -> str:
    """Cut a long text down to the stretch with the most evidence."""
    text = content(batch, at, _SEARCHED)
    if len(text) <= _PASSAGE:
        return text
    so_far = np.concatenate([[0], np.abs(shares_by_character(text, evidence)).cumsum()])
    weights = so_far[_PASSAGE:] - so_far[:-_PASSAGE]
    best = (weights >= weights.max() * 0.999).nonzero()[0]
    start = 0 if best[0] == 0 else int(best[len(best) // 2])
    start = max(text.rfind(" ", max(start - 20, 0), start) + 1, start - 20, 0)
    end = max(text.find(" ", start + _PASSAGE, start + _PASSAGE + 20), start + _PASSAGE)
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def content(batch: Batch, at: int, most: int) -> str:
    """Return a record's cells, then this many characters of its text, on one line."""
    cells = ", ".join(f"{name}={_cell(column[at])}" for name, column in batch.features.items())
    text = "" if batch.texts is None else batch.texts[at][:most]
    return whole_characters(" ".join(f"{cells} {text}".split()))


def _cell(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)
