"""Every distinct training record with its targets, for the methods that hold them all in memory."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.engine.job import Job
from textnb.engine.multilabel import EVERY, tag_matrix
from textnb.engine.sampling import Budget, Sample, sample_positions
from textnb.engine.summary import Summary
from textnb.errors import InputError
from textnb.stats.tally import cells_of

MOST_TARGETS = 200_000_000  # records times labels; the solver keeps several arrays of this size
JUDGED = Budget(rows=12_000, characters=8_000_000)  # for held-out scores
_JUDGED_SCORES = 100_000
_FEWEST_JUDGED = 4_000


class TrainingSet:
    """Records with one label each, in the order of their digests, so that nothing depends on the order of the input.

    With two classes, class 0 always scores 0 and has no output of its own.
    """

    def __init__(self, summary: Summary, sample: Sample) -> None:
        self.summary = summary
        self.sample = sample
        self.classes = len(summary.keys)
        self.copies = summary.ledger.at(cells_of(sample.digests, sample.classes))

    @staticmethod
    def read(job: Job, again: bool = False) -> TrainingSet:
        summary = job.summarize(again=again, in_workers=not job.data.vectors)
        examples = MultiLabelTrainingSet(summary) if job.settings.multi_label else TrainingSet(summary, summary.sample)
        if job.settings.multi_label and examples.classes == 1:
            raise InputError(f"{job.data.name} has no labelled records")
        if len(examples.copies) * examples.classes > MOST_TARGETS:
            raise InputError(
                f"{job.data.name} has {len(examples.copies):,} records and {examples.classes:,} labels; --method "
                f"{job.settings.method} takes up to {MOST_TARGETS:,} records times labels. Use --method auto"
            )
        return examples

    @property
    def exclusive(self) -> bool:
        """Whether the outputs compete in a softmax. Otherwise each is a yes or no."""
        return self.classes > 2

    @property
    def record_classes(self) -> np.ndarray | None:
        """The class of each record, if it has just one."""
        return self.sample.classes

    @cached_property
    def targets(self) -> np.ndarray:
        """(records, outputs) bool"""
        return self.sample.classes[:, None] == np.arange(0 if self.exclusive else 1, self.classes)

    @property
    def offsets(self) -> np.ndarray:
        """Each output's log prior, or its prior log odds if it is a yes or no."""
        counts = self.summary.class_counts
        return np.log(counts) if self.exclusive else np.log(counts[1:] / counts[0])

    def to_judge(self) -> Sample:
        """Return the records to find held-out scores for. Each further fold of them costs a fit for every class."""
        rows = np.clip(_JUDGED_SCORES // self.classes, _FEWEST_JUDGED, JUDGED.rows)
        return self.sample.within(JUDGED._replace(rows=int(rows)), self.classes)

    def rows_of(self, sample: Sample) -> np.ndarray:
        return sample_positions(self.sample, sample)


class MultiLabelTrainingSet(TrainingSet):
    """Each label is a yes or no. Class 0, which every record has, always scores 0."""

    exclusive = False
    record_classes = None

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary, summary.sample.of_class(EVERY))

    @cached_property
    def targets(self) -> np.ndarray:
        return tag_matrix(self.summary.ledger, self.sample.digests, self.classes)

    @property
    def offsets(self) -> np.ndarray:
        counts = self.summary.class_counts
        return np.log((counts[1:] + 0.5) / (counts[EVERY] - counts[1:] + 0.5).clip(0.5))

    def to_judge(self) -> Sample:
        """The thresholds of rare labels repay more folds."""
        return self.sample.within(JUDGED, self.classes)
