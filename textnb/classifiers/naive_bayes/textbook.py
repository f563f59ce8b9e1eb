"""`multinomial`, `bernoulli` and `complement`: Naive Bayes as the textbook has it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.naive_bayes.formulas import Formula, formula
from textnb.classifiers.naive_bayes.scoring import LinearNaiveBayes
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.features.text.tokenizer import analyzer_for
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.value import Value

if TYPE_CHECKING:
    from textnb.engine.job import Job


class NaiveBayes(Value, LinearNaiveBayes, frozen=True, tag="textbook"):
    variant: Literal["multinomial", "bernoulli", "complement"]
    alpha: float
    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    saved_totals: np.ndarray | None = None  # (2, classes): the weight that all terms share, and the bias

    calibrates = False

    @property
    def exact_likelihoods(self) -> bool:
        return self.variant == "multinomial"

    @cached_property
    def bias(self) -> np.ndarray:
        return self.totals[1]

    def sum_up(self) -> np.ndarray:
        return self._formula.base_and_bias(self.live[1])

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> Weights:
        return Weights(cells, self._formula.own_weights(cells), self.totals[:1])

    def headline(self) -> str:
        return f"{self.variant} Naive Bayes on {len(self.tally.keys):,} terms, alpha {self.alpha:g}"

    @property
    def _formula(self) -> Formula:
        return formula(self.variant, self.statistic.documents, self.alpha)


def train(job: Job) -> Fit:
    settings = job.settings
    weighting: Literal["presence", "occurrences"] = "presence" if settings.method == "bernoulli" else "occurrences"
    counting = Counting(analyzer_for(settings), weighting, fields=job.data.mail)
    summary = job.summarize(counting, NaiveBayes.budget)
    alpha = 1.0 if settings.alpha is None else settings.alpha
    limits = settings.min_count, settings.max_features
    classifier = NaiveBayes(settings.method, alpha, counting, summary.statistic, *limits)  # type: ignore[arg-type]
    return Fit.of(classifier.with_statistic(summary.statistic), summary)
