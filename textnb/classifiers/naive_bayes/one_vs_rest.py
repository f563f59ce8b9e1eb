"""`auto --multi-label` on text: Naive Bayes for each label against the rest, from one table of counts."""

from __future__ import annotations

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.naive_bayes.formulas import Coefficients
from textnb.classifiers.naive_bayes.one_vs_rest_formula import ALPHA, one_against_rest
from textnb.classifiers.naive_bayes.scoring import TermClassifier
from textnb.engine.job import Job
from textnb.engine.sampling import Budget
from textnb.features.text.tokenizer import NGRAMS, analyzer_for
from textnb.settings import Settings
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.value import Value


class OneVsRestNaiveBayes(Value, TermClassifier, frozen=True, tag="tag_bayes"):
    """Nothing is tuned, so any two such models can be merged."""

    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    alpha: float

    budget = Budget(rows=20_000, characters=12_000_000)  # A record counts once for each of its classes.

    @classmethod
    def untrained(cls, settings: Settings) -> OneVsRestNaiveBayes:
        counting = Counting(analyzer_for(settings, **NGRAMS), "unit", fields=True, frequencies=_prunes(settings))
        alpha = ALPHA if settings.alpha is None else settings.alpha
        return cls(counting, counting().result(0), settings.min_count, settings.max_features, alpha)

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> Coefficients:
        return one_against_rest(cells, self.alpha)

    def headline(self) -> str:
        return f"Naive Bayes on the presence of {len(self.live[0]):,} terms, alpha {self.alpha:g}"

    def usual_rates(self, cells: SparseCounts, rates: np.ndarray) -> np.ndarray:
        return rates[cells.bounds[cells.terms]]  # A term's first cell is that of the class of every record.


def train(job: Job) -> Fit:
    untrained = OneVsRestNaiveBayes.untrained(job.settings)
    summary = job.summarize(untrained.counter(), untrained.budget)
    return Fit.of(untrained.with_statistic(summary.statistic), summary)


def _prunes(settings: Settings) -> bool:
    return (settings.min_count or 1) > 1 or bool(settings.max_features)
