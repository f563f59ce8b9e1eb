"""`multinomial`, `bernoulli` and `complement`: Naive Bayes as the textbook has it."""

from functools import cached_property
from typing import Literal

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.cross_validation import cross_validate
from textnb.classifiers.naive_bayes.familiarity import familiarity
from textnb.classifiers.naive_bayes.formulas import Formula, formula
from textnb.classifiers.naive_bayes.scoring import LinearNaiveBayes
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.data.records import Batch
from textnb.decide.scores import Scores
from textnb.engine.folds import Fold, Holdout
from textnb.engine.job import Job
from textnb.engine.sampling import Sample
from textnb.features.text.tokenizer import analyzer_for
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import commonest, offsets, run_positions, run_sizes
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value


class NaiveBayes(Value, LinearNaiveBayes, frozen=True, tag="textbook"):
    variant: Literal["multinomial", "bernoulli", "complement"]
    alpha: float
    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    saved_totals: np.ndarray | None = None  # (2, classes): the weight that all terms share, and the bias
    usual_coverage: float = 1.0  # the share of a new text's terms that it can expect to know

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

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        """Read the sample once, and subtract each fold from the cells, which is quicker than from the statistic."""
        holdout = Holdout.of(sample, copies)
        keys, cells = self.statistic.live()
        terms, bounds, repeats = self._terms_of(holdout.batch, KeyTable(keys))
        counted = self.counting.summed(terms, bounds, repeats)
        sizes = run_sizes(counted.bounds)
        own_cells = cells.find(counted.numbers - 1, holdout.classes.repeat(sizes))
        own_counts = holdout.copies.repeat(sizes) * (1 if counted.amounts is None else counted.amounts)

        def score(fold: Fold) -> Scores:
            own, _ = run_positions(counted.bounds, fold.leaving)
            counts = cells.values - np.bincount(own_cells[own], own_counts[own], len(cells.values))
            leaving = np.bincount(holdout.classes[fold.leaving], holdout.copies[fold.leaving], cells.width)
            places, scored_bounds = run_positions(bounds, fold.scored)
            scored = terms[places], scored_bounds, repeats[places]
            return self._score_with(cells, counts, self.statistic.documents - leaving, *scored)

        return cross_validate(holdout, class_counts, score)

    def headline(self) -> str:
        return f"{self.variant} Naive Bayes on {len(self.tally.keys):,} terms, alpha {self.alpha:g}"

    @property
    def _formula(self) -> Formula:
        return formula(self.variant, self.statistic.documents, self.alpha)

    def _terms_of(self, batch: Batch, table: KeyTable) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the number of the term at each occurrence, the documents' offsets, and the occurrences' repeats."""
        chunks = [
            (table.find(terms.keys), terms.sizes, np.ones(len(terms.keys)) if terms.repeats is None else terms.repeats)
            for _, terms in self.counting.chunks(batch)
        ]
        numbers, sizes, repeats = map(np.concatenate, zip(*chunks, strict=True))
        return numbers, offsets(sizes), repeats

    def _score_with(
        self,
        cells: SparseCounts,
        counts: np.ndarray,
        documents: np.ndarray,
        terms: np.ndarray,
        bounds: np.ndarray,
        repeats: np.ndarray,
    ) -> Scores:
        """Score numbered terms as if the cells had these counts."""
        live = commonest(cells.term_sums(counts), self.min_count, self.max_features)
        renumbered = np.zeros(len(cells) + 1, dtype=np.int32)
        renumbered[live + 1] = np.arange(1, len(live) + 1)
        cells = cells.of_terms(live, counts)
        variant = formula(self.variant, documents, self.alpha)
        base, bias = variant.base_and_bias(cells)
        summed = self.counting.summed(renumbered.take(terms), bounds, repeats)
        sums = Weights(cells, variant.own_weights(cells), base[None]).sums(
            summed.numbers, summed.bounds, summed.amounts
        )
        return Scores(
            sums + bias, summed.known > 0, familiarity(sums, summed.known, run_sizes(bounds), self.usual_coverage)
        )


def train(job: Job) -> Fit:
    settings = job.settings
    weighting: Literal["presence", "occurrences"] = "presence" if settings.method == "bernoulli" else "occurrences"
    counting = Counting(analyzer_for(settings), weighting, fields=job.data.mail)
    summary = job.summarize(counting, NaiveBayes.budget)
    alpha = 1.0 if settings.alpha is None else settings.alpha
    limits = settings.min_count, settings.max_features
    classifier = NaiveBayes(settings.method, alpha, counting, summary.statistic, *limits)  # type: ignore[arg-type]
    return Fit.of(classifier.with_statistic(summary.statistic), summary)
