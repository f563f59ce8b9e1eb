"""What a method is given to train with, and its pass over the data."""

from __future__ import annotations

import copy
import math
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from textnb.data.labels import Counted
from textnb.data.records import Dataset, Part
from textnb.engine.relatives import with_groups
from textnb.engine.sampling import Budget
from textnb.engine.summary import Counter, PassPlan, Summary, summarize
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.readers.columns.names import LABEL, ends_among
from textnb.settings import Settings

_FEWEST_IDS = 10
_PIPE_BYTES_KEPT = 32_000_000  # in case the sample's relatives have to be looked for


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
        held_out: bool = True,
    ) -> Summary:
        """Count the data and sample it. With no budget, the sample is every distinct record.

        Say if the data will be read `again`, and if the sample will not be `held_out`, as it then needs no groups.
        """
        rereadable = self._keep_pipe(math.inf if again or self.data.columns.group else _PIPE_BYTES_KEPT)
        column = self.data.columns.label
        source = self.data.name if column is None else f'{self.data.name}: the column "{column}"'
        plan = PassPlan(counter, budget, self.settings.exact_labels, source)
        workers = self.workers if in_workers else self.workers.alone()
        summary = workers.fold(partial(summarize, plan), self.data).in_order()
        self._check_classes(summary, source)
        if held_out:
            summary.sample, summary.notes = with_groups(summary, self.data if rereadable else None, workers)
        return summary

    def _keep_pipe(self, most_bytes: float) -> bool:
        """Keep a pipe's parts in memory unless it is longer than this, and say whether the data can be read twice."""
        if self.data.size is not None:
            return True
        rest = iter(self.data.parts())
        kept: deque[Part] = deque()
        size = 0
        while size <= most_bytes and (part := next(rest, None)) is not None:
            kept.append(part)
            size += part.size
        self.data = copy.copy(self.data)
        if size <= most_bytes:
            self.data.parts = kept.copy
        else:
            self.data.parts = lambda: chain((kept.popleft() for _ in range(len(kept))), rest)
        return size <= most_bytes

    def _check_classes(self, summary: Summary, source: str) -> None:
        is_label = np.array([label is not Counted.EVERY_RECORD for label in summary.labels], dtype=bool)
        classes = is_label.sum()
        records = summary.class_counts[is_label].sum()
        if not len(is_label) or (not classes and self.fewest_classes > 1):
            raise InputError(f"{self.data.name} has no labelled records")
        if len(is_label) < self.fewest_classes:
            raise InputError(f"{source} has only one class, {summary.labels[0]!r}; a classifier needs at least two")
        # Under a usual name for labels, one example of each class is what the user meant.
        column = self.data.columns.label
        may_be_ids = self.fewest_classes > 1 and column is not None and not ends_among(column, LABEL)
        if may_be_ids and classes >= max(_FEWEST_IDS, 0.9 * records):
            raise InputError(
                f"{source} has {classes:,} different values in {records:,.0f} records, so it holds ids rather than "
                'labels; choose another with --label. For one example of each class, call the column "label"'
            )
