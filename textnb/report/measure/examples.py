"""Records to show: excerpts, and the most confident mistakes with the evidence that led to them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.features.text.unicode import UNSPACED, pattern
from textnb.report import Results
from textnb.report.measure.plain import whole_characters
from textnb.report.measure.truth import tags_of
from textnb.report.measure.verdicts import Judge, Verdicts

MOST_MISTAKES = 10
_EVIDENCE_TERMS = 12
# characters
_EXCERPT = 240
_PASSAGE = 480
_SEARCHED = 20_000
# Normalising turns a lone Hangul letter, as in ㅋㅋ, into a piece of a syllable that fonts draw badly.
_LONE_LETTERS = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0x3131, 0x3164)}
_INNER_SPACE = f"(?<={UNSPACED}) (?={UNSPACED})"
_WORD = f"{UNSPACED}|[^ {UNSPACED}]+"
_TWO_LETTERS = rf"[\w--{UNSPACED}]{{2}}"


class Mistakes(NamedTuple):
    """The most confident first."""

    batch: Batch
    rows: np.ndarray  # their positions among all the records
    stakes: np.ndarray  # the log odds that were put on the wrong answer

    @classmethod
    def among(cls, judge: Judge, batch: Batch, verdicts: Verdicts) -> Mistakes:
        return cls(batch, np.arange(len(batch)), judge.wrongness(verdicts, batch.labels or ())).worst()

    def plus(self, other: Mistakes) -> Mistakes:
        rows = np.concatenate([self.rows, other.rows])
        stakes = np.concatenate([self.stakes, other.stakes])
        return Mistakes(Batch.join([self.batch, other.batch]), rows, stakes).worst()

    def worst(self) -> Mistakes:
        wrong = (self.stakes > -np.inf).nonzero()[0]
        # Copies have equal stakes, and one of them is enough to show.
        order = wrong[np.unique(-self.stakes[wrong], return_index=True)[1][:MOST_MISTAKES]]
        return Mistakes(self.batch.take(order), self.rows[order], self.stakes[order])

    def explained(self, judge: Judge) -> list[Results]:
        _, explanations = judge.predictor.explain(self.batch, _EVIDENCE_TERMS)
        return [self._example(at, why, judge) for at, why in enumerate(explanations)]

    def _example(self, at: int, why: Any, judge: Judge) -> Results:
        label = (self.batch.labels or ())[at]
        if judge.multi:  # Explain the likeliest of the labels that it should not have got.
            had = set(map(judge.model.state.names.position, tags_of(label)))
            why = next(one for one in why.reasons if judge.model.state.names.position(one.label) not in had)
        evidence = [{"term": as_written(item.term), "share": item.share} for item in why.evidence]
        return {
            "id": id_of(self.batch, at, self.rows[at]),
            "label": sorted(str(tag) for tag in tags_of(label) if tag not in (None, "")) if judge.multi else str(label),
            "decision": str(why.label),
            "probability": why.probability,
            "log_odds": why.log_odds,
            "text": _passage(_content(self.batch, at, _SEARCHED), evidence),
            "evidence": evidence,
        }


def id_of(batch: Batch, at: int, position: int) -> str:
    return str(position + 1) if batch.ids is None else whole_characters(str(batch.ids[at]))


def excerpt(batch: Batch, at: int) -> str:
    text = _content(batch, at, 4 * _EXCERPT)
    return text if len(text) <= _EXCERPT else text[:_EXCERPT].rstrip() + "…"


def as_written(term: str) -> str:
    """Close up a run of letters from a script that the scanner takes one by one."""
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


def _passage(text: str, evidence: Sequence[Results]) -> str:
    """Cut a long text down to the stretch with the most evidence."""
    if len(text) <= _PASSAGE:
        return text
    so_far = np.concatenate([[0], np.abs(shares_by_character(text, evidence)).cumsum()])
    weights = so_far[_PASSAGE:] - so_far[:-_PASSAGE]
    best = (weights >= weights.max() * 0.999).nonzero()[0]
    start = 0 if best[0] == 0 else int(best[len(best) // 2])
    start = max(text.rfind(" ", max(start - 20, 0), start) + 1, start - 20, 0)
    end = max(text.find(" ", start + _PASSAGE, start + _PASSAGE + 20), start + _PASSAGE)
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def _content(batch: Batch, at: int, most: int) -> str:
    cells = ", ".join(f"{name}={_cell(column[at])}" for name, column in batch.features.items())
    text = "" if batch.texts is None else batch.texts[at][:most]
    return whole_characters(" ".join(f"{cells} {text}".split()))


def _cell(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)
