"""Choose how to read each message: with or without the text that may be hidden, and with its split words rejoined."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from textnb.classifiers.naive_bayes.mail_counts import CountedTerms
from textnb.classifiers.naive_bayes.mail_formulas import is_better_reading
from textnb.classifiers.naive_bayes.mail_splits import rejoined, split_messages
from textnb.data.records import Batch
from textnb.decide.scores import Scores
from textnb.stats.term_counter import Counting


class SectionJudge(Protocol):
    @property
    def counting(self) -> Counting: ...
    def look_up(self, batch: Batch) -> Iterator[tuple[slice, CountedTerms]]: ...
    def rates(self, keys: np.ndarray) -> np.ndarray: ...
    def judge_sections(self, found: CountedTerms) -> tuple[Scores, np.ndarray]: ...


class Readings:
    """Every reading of some messages, numbered and judged. Most messages have only one."""

    def __init__(self, batch: Batch, judge: SectionJudge) -> None:
        self._judge = judge
        self._batches: list[Batch] = []
        self._scores: list[Scores] = []
        self._sections: list[np.ndarray] = []
        doubted = {row: reading for row, reading in enumerate(batch.surely_shown or ()) if reading}
        numbers = self._add(Batch.join([batch, _surely_shown(batch, doubted)]) if doubted else batch)
        self._whole = self._best = numbers[: len(batch)]
        if doubted:
            self._best = self._with_better(list(doubted), numbers[len(batch) :])

    def chosen(self) -> Batch:
        return Batch.join(self._batches).take(self._best)

    def scores(self) -> Scores:
        """Text that may be hidden may also be shown, so whatever the whole message is suspected of still stands."""
        scores = Scores.join(self._scores)
        if len(scores.values) == len(self._best):
            return scores
        return scores.take(self._whole)._replace(values=scores.values[self._best])

    def _add(self, batch: Batch, may_be_split: bool = True) -> np.ndarray:
        """Judge a batch, and return the number of the reading that stands for each of its rows."""
        analyzer = self._judge.counting.analyzer
        numbers = np.arange(len(batch)) + sum(map(len, self._batches))
        self._batches.append(batch)
        split: list[int] = []
        for rows, found in self._judge.look_up(batch):
            scores, sections = self._judge.judge_sections(found)
            self._scores.append(scores)
            self._sections.append(sections)
            if may_be_split and not (analyzer.hash_bits or analyzer.token_pattern):
                split += [rows.start + row for row in split_messages(found, self._judge.rates)]
        if split:
            again = batch.take(split)
            again.texts = [rejoined(text, analyzer.folding, self._judge.rates) for text in again.texts or ()]
            numbers[split] = self._add(again, may_be_split=False)
        return numbers

    def _with_better(self, rows: list[int], parts: np.ndarray) -> np.ndarray:
        """Return the messages' readings, with these in place of the whole where they are better."""
        sections = np.concatenate(self._sections)
        best = self._whole.copy()
        best[rows] = np.where(is_better_reading(sections[parts], sections[best[rows]]), parts, best[rows])
        return best


def _surely_shown(batch: Batch, readings: dict[int, tuple[str, str]]) -> Batch:
    some = batch.take(list(readings))
    some.texts, some.fields["url"] = zip(*readings.values(), strict=True)
    return some
