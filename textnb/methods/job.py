"""What a method is given to train with, and what it gives back."""

from __future__ import annotations

import copy
import importlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from textnb.decide.scores import Scores
from textnb.errors import InputError
from textnb.methodnames import METHODS
from textnb.methods.base import Editable, Scorer
from textnb.records import Dataset
from textnb.sampling import Budget, Sample
from textnb.settings import Settings
from textnb.summary import Counter, Plan, Summary, summarize
from textnb.workers import Workers

_FEWEST_IDS = 10


class Fit(NamedTuple):
    scorer: Scorer
    summary: Summary
    held_out: Scores  # for the rows of the sample
    sample: Sample | None = None  # the rows that were scored, if not all of the summary's
    calibrate: bool | None = None  # overrides the scorer's default
    notes: Sequence[str] = ()  # for the user

    @classmethod
    def of(cls, scorer: Editable, summary: Summary) -> Fit:
        return cls(scorer, summary, scorer.held_out(summary.sample, summary.copies, summary.class_counts))


class Job:
    def __init__(self, data: Dataset, settings: Settings, workers: Workers, fewest_classes: int = 2) -> None:
        self.data, self.settings, self.workers, self.fewest_classes = data, settings, workers, fewest_classes

    def train(self) -> Fit:
        """Run the method that the settings name."""
        return importlib.import_module(f"{__package__}.{METHODS[self.settings.method].module}").train(self)

    def summarize(
        self,
        counter: Callable[[], Counter] | None = None,
        budget: Budget | None = None,
        *,
        again: bool = False,
        in_workers: bool = True,
    ) -> Summary:
        """Read the data once. With no budget, the sample is every distinct record. Say if it will be read `again`."""
        if again and self.data.size is None:
            parts, self.data = list(self.data.parts()), copy.copy(self.data)
            self.data.parts = lambda: parts
        column = self.data.columns.label
        source = self.data.name if column is None else f'{self.data.name}: the column "{column}"'
        plan = Plan(counter, budget, self.settings.exact_labels, source)
        workers = self.workers if in_workers else self.workers.alone()
        summary = workers.fold(partial(summarize, plan), self.data).in_order()
        self._check_classes(summary, source)
        return summary

    def _check_classes(self, summary: Summary, source: str) -> None:
        classes, records = len(summary.labels), summary.class_counts.sum()
        if not classes:
            raise InputError(f"{self.data.name} has no labelled records")
        if classes < self.fewest_classes:
            raise InputError(f"{source} has only one class, {summary.labels[0]!r}; a classifier needs at least two")
        if self.fewest_classes > 1 and self.data.columns.label and classes >= max(_FEWEST_IDS, 0.9 * records):
            raise InputError(
                f"{source} has {classes:,} different values in {records:,.0f} records, so it holds ids rather than "
                "labels; choose another with --label"
            )
