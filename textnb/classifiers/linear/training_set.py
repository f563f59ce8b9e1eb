"""Every distinct training record with its targets, for the methods that hold them all in memory."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.engine.job import Job
from textnb.engine.multilabel import EVERY, tag_matrix
from textnb.engine.sampling import Budget, Sample, sample_positions
from textnb.errors import InputError
from textnb.stats.tally import cells_of

MOST_TARGETS = 200_000_000  # records times labels; the solver keeps several arrays of this size
JUDGED = Budget(rows=12_000, characters=8_000_000)  # for held-out scores
_JUDGED_SCORES = 100_000
_FEWEST_JUDGED = 4_000


class TrainingSet:
    """The records are in the order of their digests, so nothing that follows depends on the order of the input.

    With two classes, or in multi-label data, class 0 always scores 0 and has no output of its own.
    """

    def __init__(self, job: Job, again: bool = False) -> None:
        self.summary = summary = job.summarize(again=again, in_workers=not job.data.vectors)
        self.multi_label = job.settings.multi_label
        self.classes = len(summary.keys)
        self.sample = summary.sample.of_class(EVERY) if self.multi_label else summary.sample
        self.copies = summary.ledger.at(cells_of(self.sample.digests, self.sample.classes))
        self.exclusive = self.classes > 2 and not self.multi_label
        if self.multi_label and self.classes == 1:
            raise InputError(f"{job.data.name} has no labelled records")
        if len(self.copies) * self.classes > MOST_TARGETS:
            raise InputError(
                f"{job.data.name} has {len(self.copies):,} records and {self.classes:,} labels; --method "
                f"{job.settings.method} takes up to {MOST_TARGETS:,} records times labels. Use --method auto"
            )

    @cached_property
    def targets(self) -> np.ndarray:
        """(records, outputs) bool"""
        if self.multi_label:
            return tag_matrix(self.summary.ledger, self.sample.digests, self.classes)
        return self.sample.classes[:, None] == np.arange(0 if self.exclusive else 1, self.classes)

    @property
    def offsets(self) -> np.ndarray:
        """Each output's log prior, or its prior log odds if it is a yes or no."""
        counts = self.summary.class_counts
        if self.multi_label:
            return np.log((counts[1:] + 0.5) / (counts[EVERY] - counts[1:] + 0.5).clip(0.5))
        return np.log(counts) if self.exclusive else np.log(counts[1:] / counts[0])

    def to_judge(self) -> Sample:
        # Each further fold costs a fit for every class. Only the thresholds of rare labels repay that.
        rows = JUDGED.rows if self.multi_label else np.clip(_JUDGED_SCORES // self.classes, _FEWEST_JUDGED, JUDGED.rows)
        return self.sample.within(JUDGED._replace(rows=int(rows)), self.classes)

    def rows_of(self, sample: Sample) -> np.ndarray:
        return sample_positions(self.sample, sample)
