"""What a method is given to train with, and its pass over the data."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial

import numpy as np

from textnb.data.labels import Counted
from textnb.data.records import Dataset
from textnb.engine.sampling import Budget
from textnb.engine.summary import Counter, PassPlan, Summary, summarize
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.settings import Settings

_FEWEST_IDS = 10


class Job:
    def __init__(self, data: Dataset, settings: Settings, workers: Workers, fewest_classes: int = 2) -> None:
        self.data = data
        self.settings = settings
        self.workers = workers
        self.fewest_classes = fewest_classes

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
            parts = list(self.data.parts())
            self.data = copy.copy(self.data)
            self.data.parts = lambda: parts
        column = self.data.columns.label
        source = self.data.name if column is None else f'{self.data.name}: the column "{column}"'
        plan = PassPlan(counter, budget, self.settings.exact_labels, source)
        workers = self.workers if in_workers else self.workers.alone()
        summary = workers.fold(partial(summarize, plan), self.data).in_order()
        self._check_classes(summary, source)
        return summary

    def _check_classes(self, summary: Summary, source: str) -> None:
        is_label = np.array([label is not Counted.EVERY_RECORD for label in summary.labels], dtype=bool)
        classes = is_label.sum()
        records = summary.class_counts[is_label].sum()
        if not len(is_label) or (not classes and self.fewest_classes > 1):
            raise InputError(f"{self.data.name} has no labelled records")
        if len(is_label) < self.fewest_classes:
            raise InputError(f"{source} has only one class, {summary.labels[0]!r}; a classifier needs at least two")
        if self.fewest_classes > 1 and self.data.columns.label and classes >= max(_FEWEST_IDS, 0.9 * records):
            raise InputError(
                f"{source} has {classes:,} different values in {records:,.0f} records, so it holds ids rather than "
                "labels; choose another with --label"
            )
