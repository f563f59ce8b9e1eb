"""What a method is given to train with, and its pass over the data."""

from __future__ import annotations

import copy
import re
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from textnb.data.labels import Counted, listed
from textnb.data.records import Dataset, Part
from textnb.engine.folds import Holdout
from textnb.engine.related.group_sample import with_groups
from textnb.engine.sampling import Budget
from textnb.engine.summary import Counter, PassPlan, Summary, summarize
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.readers.columns.names import LABEL, ends_among
from textnb.settings import Settings

_FEWEST_IDS = 10
_MOST_NAMES = 500
_MOST_WORDS_IN_A_NAME = 5
_PIPE_BYTES_KEPT = 32_000_000  # in case the sample's relatives have to be looked for


class Job:
    def __init__(self, data: Dataset, settings: Settings, workers: Workers, fewest_classes: int = 2) -> None:
        self.data = data.repeatable() if data.columns.group or data.columns.time else data
        self.settings = settings
        self.workers = workers
        self.fewest_classes = fewest_classes
        self._rereadable = True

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
        if again:
            self.data = self.data.repeatable()
        elif self.data.size is None:
            self._keep_short_pipe()
        column = self.data.columns.label
        source = self.data.name if column is None else f'{self.data.name}: the column "{column}"'
        plan = PassPlan(counter, budget, self.settings.exact_labels, source)
        workers = self.workers if in_workers else self.workers.alone()
        summary = workers.map_reduce(partial(summarize, plan), self.data).in_order()
        self._check_classes(summary, source)
        if held_out:
            self.group(summary, in_workers=in_workers)
        return summary

    def group(self, summary: Summary, *, in_workers: bool = True) -> None:
        """Put the related records of a summary's sample in groups."""
        workers = self.workers if in_workers else self.workers.alone()
        summary.sample, summary.notes = with_groups(summary, self.data if self._rereadable else None, workers)
        if summary.sample.batch.groups is not None and self.fewest_classes > 1:
            summary.notes += _check_groups(summary)

    def _keep_short_pipe(self) -> None:
        """Keep a pipe's parts in memory, so that it can be read twice, unless it is too long."""
        parts = self.data.parts()
        if isinstance(parts, Sequence):  # They are in memory already.
            return
        rest = iter(parts)
        kept: deque[Part] = deque()
        size = 0
        while size <= _PIPE_BYTES_KEPT and (part := next(rest, None)) is not None:
            kept.append(part)
            size += part.size
        self._rereadable = size <= _PIPE_BYTES_KEPT
        self.data = copy.copy(self.data)
        if self._rereadable:
            self.data.parts = kept.copy
        else:
            self.data.parts = lambda: chain((kept.popleft() for _ in range(len(kept))), rest)

    def _check_classes(self, summary: Summary, source: str) -> None:
        is_label = np.array([label is not Counted.EVERY_RECORD for label in summary.labels], dtype=bool)
        classes = is_label.sum()
        records = summary.class_counts[is_label].sum()
        if not len(is_label) or (not classes and self.fewest_classes > 1):
            raise InputError(f"{self.data.name} has no labelled records")
        if len(is_label) < self.fewest_classes:
            raise InputError(f"{source} has only one class, {summary.labels[0]!r}; a classifier needs at least two")
        # Under a usual column name, or with labels that read as names, one example of each class is what was meant.
        column = self.data.columns.label
        may_be_ids = self.fewest_classes > 1 and column is not None and not ends_among(column, LABEL)
        if may_be_ids and classes >= max(_FEWEST_IDS, 0.9 * records) and not _are_names(summary.labels):
            raise InputError(
                f"{source} has {classes:,} different values in {records:,.0f} records, so it holds ids rather than "
                'labels; choose another with --label. For one example of each class, call the column "label"'
            )


def _are_names(labels: Sequence[object]) -> bool:
    """Whether these are a few words each, and no numbers, addresses or sentences."""
    return len(labels) <= _MOST_NAMES and all(
        isinstance(label, str) and len(label.split()) <= _MOST_WORDS_IN_A_NAME and not re.search(r"\d|@|://", label)
        for label in labels
        if label is not Counted.EVERY_RECORD
    )


def _check_groups(summary: Summary) -> list[str]:
    """Refuse the user's groups if no class can be tested under them, and return a note if some cannot."""
    counts = summary.class_counts
    has_peers = Holdout.of(summary.sample, summary.copies).has_peers(counts)
    is_label = np.array([label is not Counted.EVERY_RECORD for label in summary.labels])
    scored = np.bincount(summary.sample.classes, minlength=len(counts)) > 0
    confined = is_label & scored & (np.bincount(summary.sample.classes, has_peers, len(counts)) == 0)
    if (confined == is_label).all():
        raise InputError(
            "--group puts all the records of each class in one group, so none is left to learn from when it is held "
            "out; the column has one value or follows the labels. Name one with several groups in a class, or none"
        )
    labels = [summary.labels[number] for number in (confined & (counts > 1)).nonzero()[0]]
    note = (
        f"each of these classes lies in one --group and cannot be tested, so the accuracy is too low: {listed(labels)}"
    )
    return [note] if labels else []
