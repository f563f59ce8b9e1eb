"""`multinomial`, `bernoulli` and `complement`: Naive Bayes as the textbook has it."""

from typing import Literal

import numpy as np

from textnb.methods.job import Fit, Job
from textnb.methods.term_counter import Counting
from textnb.methods.term_counts import TermCounts
from textnb.methods.term_scorer import TermScorer
from textnb.models import naive_bayes
from textnb.models.weights import Cells
from textnb.value import Value


class Textbook(Value, TermScorer, frozen=True, tag="textbook"):
    variant: Literal["multinomial", "bernoulli", "complement"]
    alpha: float
    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None

    calibrates = False

    @property
    def exact_likelihoods(self) -> bool:
        return self.variant == "multinomial"

    def estimate(self, keys: np.ndarray, cells: Cells) -> naive_bayes.Linear:
        return naive_bayes.estimate(self.variant, cells, self.statistic.documents, self.alpha)

    def headline(self) -> str:
        return f"{self.variant} Naive Bayes on {len(self.live[0]):,} terms, alpha {self.alpha:g}"


def train(job: Job) -> Fit:
    settings = job.settings
    weighting: Literal["presence", "occurrences"] = "presence" if settings.method == "bernoulli" else "occurrences"
    counting = Counting(settings.analyzer(), weighting, fields=job.data.mail)
    summary = job.summarize(counting, Textbook.budget)
    alpha = 1.0 if settings.alpha is None else settings.alpha
    limits = settings.min_count, settings.max_features
    return Fit.of(Textbook(settings.method, alpha, counting, summary.statistic, *limits), summary)  # type: ignore[arg-type]
