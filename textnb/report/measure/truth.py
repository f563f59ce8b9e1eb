"""The labels that records came with, as numbered classes. `multilabel.py` has the variant for any number of labels."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from textnb.data.labels import ClassNumbers, Labels, class_key, commonest_spellings, listed, spelling_notes
from textnb.decide.curves import probability_of
from textnb.decide.metrics import ConfusionCounts, Reliability
from textnb.report import Results
from textnb.report.measure.verdicts import ModelVerdicts, SingleLabelVerdicts

_ROWS_NAMED = 5
_ROWS_PER_VALUE = 5  # A column with nearly a value for each row would fit any labels.
_USUAL_POSITIVES = ("spam", "yes", "true", "1", "positive", "pos")
# A label is suspect if another is this many times as likely: in all, and with the classes' sizes set aside, because
# being rare is no ground for suspicion.
_FIRMLY = math.log(4)
ON_THE_EVIDENCE = math.log(2)


class Truth:
    """Classes are sorted by name. They are named as in `known`, or else by their commonest spelling."""

    multi: ClassVar[bool] = False

    def __init__(self, given: Sequence[Any], exact: bool, source: str, known: Sequence[Any] = ()) -> None:
        self.exact = exact
        numbers = ClassNumbers(exact, source)
        found = numbers.encode(self._flattened(given))
        self._spellings: Counter[Any] = numbers.spellings()
        names = {key: str(label) for key, label in commonest_spellings(self._spellings, exact).items()}
        names.update((class_key(label, exact), str(label)) for label in known)
        self.labels = sorted(names.values())
        self.names = Labels(self.labels, exact)
        classes = np.array([*(self.names.find(names[key]) for key in numbers.classes), -1], dtype=np.intp)[found]
        # `kept` has the positions of the records that have a label, and `values` each one's class.
        self.kept, self.values = self._by_record(given, classes)
        self.counts = self.tally(self.values)
        self._skipped = np.setdiff1d(np.arange(len(given)), self.kept, assume_unique=True)

    def __len__(self) -> int:
        return len(self.kept)

    def take(self, rows: np.ndarray | slice) -> Self:
        part = copy.copy(self)
        part.kept = self.kept[rows]
        part.values = self.values[rows]
        part.counts = self.tally(part.values)
        return part

    def notes(self) -> list[str]:
        notes = spelling_notes(self._spellings, self.exact)
        if count := len(self._skipped):
            records = "record" if count == 1 else "records"
            numbers = (self._skipped + 1).tolist()
            notes.append(f"skipped {count:,} {records} with no label: {records} {listed(numbers, _ROWS_NAMED)}")
        return notes

    # The variant overrides all that follows.

    def _flattened(self, given: Sequence[Any]) -> Sequence[Any]:
        return given

    def _by_record(self, given: Sequence[Any], classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        kept = (classes >= 0).nonzero()[0]
        return kept, classes[kept]

    @property
    def strata(self) -> np.ndarray:
        """What folds should share out evenly: each record's class, numbered from the rarest."""
        return self.counts.argsort(kind="stable").argsort()[self.values]

    def tally(self, values: np.ndarray) -> np.ndarray:
        """Count each class among some `values` or decisions."""
        return np.bincount(values, minlength=len(self.labels))[: len(self.labels)]

    def has(self, number: int) -> np.ndarray:
        """Say which records are of this class."""
        return self.values == number

    def named(self, value: Any) -> Any:
        """Spell one of `values`."""
        return self.labels[value]

    def spelled(self) -> list[Any]:
        """Return every record's label, as a batch holds it."""
        return np.array(self.labels, dtype=object)[self.values].tolist()

    def distinct_pairs(self, copies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take a number that copies share. Return a row and a class for each distinct record of each class."""
        rows = np.sort(np.unique(copies * len(self.labels) + self.values, return_index=True)[1])
        return rows, self.values[rows]

    def follows_from(self, codes: np.ndarray) -> bool:
        """Whether knowing each record's code removes all but a hundredth of the baseline's errors."""
        cells, counts = np.unique(codes * len(self.labels) + self.values, return_counts=True)
        commonest = np.zeros(codes.max() + 1, dtype=np.int64)
        np.maximum.at(commonest, cells // len(self.labels), counts)
        errors = len(self) - commonest.sum()
        return bool(codes.max() * _ROWS_PER_VALUE <= len(self) and errors < (len(self) - self.counts.max()) / 100)

    def usual_positive(self) -> int | None:
        """Of two classes, return the one with a name such as "spam", or else the rarer."""
        if len(self.labels) != 2:
            return None
        return max((1, 0), key=lambda at: (self.labels[at].casefold() in _USUAL_POSITIVES, -self.counts[at]))

    def baseline(self) -> Results:
        """Return what always giving the commonest answer gets."""
        return {"label": self.labels[self.counts.argmax()], "accuracy": self.counts.max() / len(self)}

    def hits(self, choices: np.ndarray, rows: Any = slice(None)) -> ConfusionCounts:
        """Count the right and wrong decisions for each class, among some rows."""
        values = self.values[rows]
        said = choices[rows]
        return ConfusionCounts(self.tally(values[values == said]), self.tally(said), self.tally(values), len(values))

    def reliability(self, verdicts: Any) -> Reliability:
        """Compare the likeliest label's probability with how often that label is right."""
        return Reliability.of(probability_of(verdicts.best_odds), verdicts.best == self.values)

    def constant_verdicts(self, present: np.ndarray, rows: np.ndarray) -> ModelVerdicts:
        """Return the verdicts on these rows of a model that has learned only the one class that is `present`."""
        odds = np.tile(np.where(present, np.inf, -np.inf).astype(np.float32), (len(rows), 1))
        best = odds.argmax(axis=1)
        own = odds[0, self.values[rows]]
        zeros = np.zeros(len(rows), dtype=np.uint8)
        return SingleLabelVerdicts(zeros, best, best, odds.max(axis=1), own, zeros, zeros, zeros == 0, odds)

    def doubts(self, verdicts: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return how suspect each label is (0 or less if it is not), a suggestion, and the log odds of that."""
        ratio = np.logaddexp(0, -verdicts.label_odds) - np.logaddexp(0, -verdicts.best_odds.clip(0))
        by_priors = np.log(np.maximum(self.counts[verdicts.best], 1) / self.counts[self.values])
        doubted = (verdicts.best_odds > 0) & (ratio - by_priors > ON_THE_EVIDENCE)
        return np.where(doubted, ratio - _FIRMLY, 0), verdicts.best, verdicts.best_odds
