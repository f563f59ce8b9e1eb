"""`auto` on mail. Nothing is tuned, so a model grown a message at a time is the model trained at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from textnb.arrays import distinct, owners, ranges
from textnb.decide.scores import Scores
from textnb.methods.base import Contributions
from textnb.methods.job import Fit, Job
from textnb.methods.term_counter import Counting
from textnb.methods.term_counts import TermCounts
from textnb.methods.term_scorer import TermScorer
from textnb.models import clues
from textnb.records import Batch
from textnb.sampling import Sample
from textnb.settings import Settings
from textnb.text.terms import Terms
from textnb.value import Value

_NEW_TERM_BITS = 22  # A message's new terms are told apart by this many bits of their keys.


class Mail(Value, TermScorer, frozen=True, tag="mail"):
    """Weights are worked out from the counts as terms are met, so a changed model is ready as soon as it is read."""

    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    alpha: float

    calibrates = False
    even_priors = True  # People keep their ham and delete their spam, or the reverse.

    def score(self, batch: Batch) -> Scores:
        return self._score(batch, None)

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        own = np.zeros((len(class_counts), len(copies)), dtype=np.float32)
        own[sample.classes, np.arange(len(copies))] = copies
        return self._score(sample.batch, own)

    def explain(self, batch: Batch) -> Iterator[Contributions]:
        for row in range(len(batch)):
            ((_, terms),) = self.counting.chunks(batch.take([row]))
            numbers, firsts = np.unique(self._numbers(terms), return_index=True)
            weights, strong, seen = self._recipe.clues(self._having(numbers))
            multiplier = clues.multipliers(strong.sum(), (~seen).sum())
            yield Contributions(terms.names(firsts[strong]), weights.T[strong] * multiplier)

    def headline(self) -> str:
        return f"Naive Bayes for mail on {len(self.live[0]):,} terms, by the mean of the strong clues"

    def _score(self, batch: Batch, own: np.ndarray | None) -> Scores:
        """Score each message without what it gave each class: `own` is (classes, messages)."""
        values, evidence = np.zeros((len(batch), len(self.statistic.documents))), np.zeros(len(batch), dtype=bool)
        for rows, terms in self.counting.chunks(batch):
            numbers, bounds = distinct(self._numbers(terms), terms.bounds)
            having, sizes = self._having(numbers), bounds[1:] - bounds[:-1]
            if own is not None:
                having = np.maximum(having - own[:, rows].repeat(sizes, axis=1), 0)
            weights, strong, seen = self._recipe.clues(having)
            filled = sizes.nonzero()[0]
            sums, strong, seen = (np.add.reduceat(each, bounds[filled], axis=-1) for each in (weights, strong, seen))
            values[rows][filled] = (sums * clues.multipliers(strong, sizes[filled] - seen)).T
            evidence[rows][filled] = seen
        return Scores(values, evidence)

    def _numbers(self, terms: Terms) -> np.ndarray:
        """Number each occurrence's term: from 0 if the model has it, and past all those if it is new."""
        numbers = self.table.find(terms.keys)
        new = (terms.keys >> np.uint64(64 - _NEW_TERM_BITS)).astype(numbers.dtype)
        return np.where(numbers, numbers - 1, new + len(self.table))

    def _having(self, numbers: np.ndarray) -> np.ndarray:
        """Return how many messages of each class have each term, (classes, terms)."""
        cells = self.live[1]
        starts = cells.bounds.take(numbers, mode="clip")
        sizes = cells.bounds.take(numbers + 1, mode="clip") - starts
        places = ranges(starts, sizes)
        having = np.zeros((cells.width, len(numbers)), dtype=np.float32)
        spots = np.multiply(cells.classes.take(places), len(numbers), dtype=np.intp) + owners(sizes)
        having.ravel()[spots] = cells.values.take(places).astype(np.float32)
        return having

    @cached_property
    def _recipe(self) -> clues.Recipe:
        return clues.Recipe(self.statistic.documents, self.alpha)


def counting_for(settings: Settings) -> Counting:
    return Counting(settings.analyzer(ngrams=2), "presence", fields=True)


def train(job: Job) -> Fit:
    settings = job.settings
    counting, alpha = counting_for(settings), clues.ALPHA if settings.alpha is None else settings.alpha
    summary = job.summarize(counting, Mail.budget)
    return Fit.of(Mail(counting, summary.statistic, settings.min_count, settings.max_features, alpha), summary)
