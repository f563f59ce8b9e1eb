"""`auto` on mail. Nothing is tuned, so a model grown a message at a time is the model trained at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.naive_bayes import mail_formulas
from textnb.classifiers.naive_bayes.scoring import TermClassifier
from textnb.data.records import Batch
from textnb.decide.scores import Contributions, Scores
from textnb.engine.job import Job
from textnb.engine.sampling import Sample
from textnb.features.text.tokenizer import analyzer_for
from textnb.settings import Settings
from textnb.stats.directory import Directory, prefixes_of
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import distinct
from textnb.util.value import Value


class MailNaiveBayes(Value, TermClassifier, frozen=True, tag="mail"):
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
            prefixes, firsts = np.unique(prefixes_of(terms.keys), return_index=True)
            weights, strong, seen = self._recipe.clues(self._directory.counts(prefixes))
            multiplier = mail_formulas.multipliers(strong.sum(), (~seen).sum())
            yield Contributions(terms.names(firsts[strong]), weights.T[strong] * multiplier)

    def headline(self) -> str:
        return f"Naive Bayes for mail on {len(self.live[0]):,} terms, by the mean of the strong clues"

    def _score(self, batch: Batch, own: np.ndarray | None) -> Scores:
        """Score each message without what it gave each class: `own` is (classes, messages)."""
        values = np.zeros((len(batch), len(self.statistic.documents)))
        evidence = np.zeros(len(batch), dtype=bool)
        for rows, terms in self.counting.chunks(batch):
            prefixes, bounds = distinct(prefixes_of(terms.keys), terms.bounds)
            having = self._directory.counts(prefixes)
            sizes = bounds[1:] - bounds[:-1]
            if own is not None:
                having = np.maximum(having - own[:, rows].repeat(sizes, axis=1), 0)
            filled = sizes.nonzero()[0]
            starts = bounds[filled]
            sums, strong, seen = [np.add.reduceat(each, starts, axis=-1) for each in self._recipe.clues(having)]
            values[rows][filled] = (sums * mail_formulas.multipliers(strong, sizes[filled] - seen)).T
            evidence[rows][filled] = seen
        return Scores(values, evidence)

    @cached_property
    def _directory(self) -> Directory:
        tally = self.statistic.tally
        if self.min_count or self.max_features:
            tally = tally.take(tally.find(self.live[0])[0])
        return Directory(tally, len(self.statistic.documents))

    @cached_property
    def _recipe(self) -> mail_formulas.Recipe:
        return mail_formulas.Recipe(self.statistic.documents, self.alpha)


def counting_for(settings: Settings) -> Counting:
    return Counting(analyzer_for(settings, ngrams=2), "presence", fields=True)


def train(job: Job) -> Fit:
    settings = job.settings
    counting = counting_for(settings)
    alpha = mail_formulas.ALPHA if settings.alpha is None else settings.alpha
    summary = job.summarize(counting, MailNaiveBayes.budget)
    return Fit.of(
        MailNaiveBayes(counting, summary.statistic, settings.min_count, settings.max_features, alpha), summary
    )
