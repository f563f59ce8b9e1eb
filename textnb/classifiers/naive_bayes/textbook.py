"""`multinomial`, `bernoulli` and `complement`: Naive Bayes as the textbook has it."""

from typing import Literal

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.cross_validation import scored_by_folds
from textnb.classifiers.naive_bayes import formulas
from textnb.classifiers.naive_bayes.scoring import TermClassifier
from textnb.data.records import Batch
from textnb.decide.scores import Scores
from textnb.engine.job import Job
from textnb.engine.sampling import Sample
from textnb.features.text.tokenizer import analyzer_for
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import commonest, offsets, ranges, selected
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value


class NaiveBayes(Value, TermClassifier, frozen=True, tag="textbook"):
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

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> formulas.Coefficients:
        return formulas.estimate(self.variant, cells, self.statistic.documents, self.alpha)

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        """Read the sample once, and subtract each fold from the cells, which is quicker than from the statistic."""
        keys, cells = self.statistic.live()
        terms, sizes = self._terms_of(sample.batch, KeyTable(keys))
        starts = offsets(sizes)
        own_cells = cells.find(terms, sample.classes.repeat(sizes))

        def score(rows: np.ndarray, leaving: np.ndarray) -> Scores:
            own = ranges(starts[rows], sizes[rows])
            bounds = offsets(sizes[rows])
            counts = cells.values - np.bincount(own_cells[own], leaving.repeat(sizes[rows]), len(cells.values))
            documents = self.statistic.documents - np.bincount(sample.classes[rows], leaving, cells.width)
            live = commonest(cells.term_sums(counts), self.min_count, self.max_features)
            weights, bias = formulas.estimate(self.variant, cells.of_terms(live, counts), documents, self.alpha)
            numbers = np.zeros(len(cells), dtype=np.intp)
            numbers[live] = np.arange(1, len(live) + 1)
            known = numbers[terms[own]]
            return Scores(weights.sums(known, bounds) + bias, np.diff(selected(known != 0, bounds)[1]) > 0)

        return scored_by_folds(score, sample, copies, class_counts)

    def _terms_of(self, batch: Batch, table: KeyTable) -> tuple[np.ndarray, np.ndarray]:
        """Return what counted documents added to, as term numbers from 0, and how many each has."""
        numbers = [np.zeros(0, dtype=np.intp)]
        sizes = [np.zeros(0, dtype=np.intp)]
        for _, terms in self.counting.chunks(batch):
            found, _, known = self.counting.known(table, terms)
            numbers.append(found - 1)
            sizes.append(known)
        return np.concatenate(numbers), np.concatenate(sizes)

    def headline(self) -> str:
        return f"{self.variant} Naive Bayes on {len(self.live[0]):,} terms, alpha {self.alpha:g}"


def train(job: Job) -> Fit:
    settings = job.settings
    weighting: Literal["presence", "occurrences"] = "presence" if settings.method == "bernoulli" else "occurrences"
    counting = Counting(analyzer_for(settings), weighting, fields=job.data.mail)
    summary = job.summarize(counting, NaiveBayes.budget)
    alpha = 1.0 if settings.alpha is None else settings.alpha
    limits = settings.min_count, settings.max_features
    return Fit.of(NaiveBayes(settings.method, alpha, counting, summary.statistic, *limits), summary)  # type: ignore[arg-type]
