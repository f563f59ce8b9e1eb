"""`auto --multi-label` on text: Naive Bayes for each label against the rest, from one table of counts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.naive_bayes.one_vs_rest_formula import ALPHA, one_against_rest, sum_up
from textnb.classifiers.naive_bayes.scoring import LinearNaiveBayes
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.engine.sampling import Budget
from textnb.errors import SettingError
from textnb.features.text.tokenizer import NGRAMS, analyzer_for, limits_terms
from textnb.settings import Settings
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.value import Value

if TYPE_CHECKING:
    from textnb.engine.job import Job

_NGRAMS: dict[str, Any] = {**NGRAMS, "ngram_words": 120}  # A text's second or third topic may come late in it.


class OneVsRestNaiveBayes(Value, LinearNaiveBayes, frozen=True, tag="tag_bayes"):
    """Nothing is tuned, so any two such models can be merged."""

    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    alpha: float
    saved_totals: np.ndarray | None = None

    budget = Budget(rows=20_000, characters=12_000_000)  # A record counts once for each of its classes.

    @classmethod
    def untrained(cls, settings: Settings) -> OneVsRestNaiveBayes:
        analyzer = analyzer_for(settings, **_NGRAMS)
        counting = Counting(analyzer, "unit", fields=True, frequencies=limits_terms(settings))
        alpha = ALPHA if settings.alpha is None else settings.alpha
        return cls(counting, counting().result(0), settings.min_count, settings.max_features, alpha)

    def sum_up(self) -> np.ndarray:
        return sum_up(self.live[1])

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> Weights:
        return one_against_rest(cells, self.totals, self.alpha)

    def headline(self) -> str:
        return f"Naive Bayes on the presence of {len(self.live[0]):,} terms, alpha {self.alpha:g}"

    def usual_rates(self, cells: SparseCounts, rates: np.ndarray) -> np.ndarray:
        return rates[cells.bounds[cells.terms]]  # A term's first cell is that of the class of every record.


def train(job: Job) -> Fit:
    if job.settings.subwords:
        raise SettingError("with --multi-label, --subwords needs --method logistic or blend")
    untrained = OneVsRestNaiveBayes.untrained(job.settings)
    summary = job.summarize(untrained.counter(), untrained.budget)
    return Fit.of(untrained.with_statistic(summary.statistic), summary)
