"""What the Naive Bayes models on text share: scoring, explaining and listing the strongest terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from textnb.classifiers.base import Classifier, Editable
from textnb.classifiers.naive_bayes.formulas import Coefficients
from textnb.data.records import Batch, Label
from textnb.decide.scores import Contributions, Scores
from textnb.engine.summary import Counter
from textnb.features.text.vocabulary import spelled
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import ranks_within, run_numbers, selected, spans
from textnb.util.hash_table import KeyTable

_MOST_WEIGHTS = 50_000  # looked up at once, to stay in the cache


class LinearTerms(Classifier):
    """A model that adds up a weight for each term."""

    if TYPE_CHECKING:

        @property
        def counting(self) -> Counting: ...
        @property
        def table(self) -> KeyTable: ...
        @property
        def linear(self) -> Coefficients: ...

    def score(self, batch: Batch) -> Scores:
        values = np.empty((len(batch), len(self.linear.bias)))
        evidence = np.empty(len(batch), dtype=bool)
        for rows, terms in self.counting.chunks(batch):
            numbers, bounds, sizes = self.counting.known(self.table, terms)
            values[rows] = self._scaled(self.linear.weights.sums(numbers, bounds), sizes) + self.linear.bias
            evidence[rows] = sizes
        return Scores(values, evidence)

    def explain(self, batch: Batch) -> Iterator[Contributions]:
        for _, terms in self.counting.chunks(batch):
            numbers = self.table.find(terms.keys)
            known, bounds = selected(numbers != 0, terms.bounds)
            _, firsts, repeats = np.unique(
                run_numbers(np.diff(bounds)) * (len(self.table) + 1) + numbers[known],
                return_index=True,
                return_counts=True,
            )
            bounds = np.sort(firsts).searchsorted(bounds)
            firsts = known[firsts]
            amounts = repeats if self.counting.weighting == "occurrences" else np.ones(len(firsts))
            yield from self._contributions(terms.lazy_names(firsts), numbers[firsts], amounts, bounds)

    def _contributions(
        self, names: Sequence[str], numbers: np.ndarray, amounts: np.ndarray, bounds: np.ndarray
    ) -> Iterator[Contributions]:
        """Look up the weights of several documents' terms at once."""
        sizes = np.diff(bounds)
        amounts = self._scaled(amounts[:, None], sizes.repeat(sizes))
        for rows in spans(sizes * len(self.linear.bias), _MOST_WEIGHTS):
            cuts = bounds[rows.start : rows.stop + 1].tolist()
            first = cuts[0]
            last = cuts[-1]
            values = self.linear.weights.of(numbers[first:last]) * amounts[first:last]
            for start, end in pairwise(cuts):
                yield Contributions(names[start:end], values[start - first : end - first])

    def _scaled(self, sums: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return sums / np.sqrt(np.maximum(terms, 1))[:, None] if self.counting.weighting == "unit" else sums


class TermClassifier(LinearTerms, Editable):
    """One that is estimated from `TermCounts`. Subclasses have the fields below, and say how to `estimate`."""

    if TYPE_CHECKING:

        @property
        def statistic(self) -> TermCounts: ...
        @property
        def min_count(self) -> int | None: ...
        @property
        def max_features(self) -> int | None: ...

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> Coefficients:
        raise NotImplementedError

    @cached_property
    def live(self) -> tuple[np.ndarray, SparseCounts]:
        return self.statistic.live(self.min_count, self.max_features)

    @cached_property
    def table(self) -> KeyTable:
        keys, cells = self.live
        totals = cells.term_sums(cells.values)
        return KeyTable(keys, common=totals * len(totals) > totals.sum())

    @cached_property
    def linear(self) -> Coefficients:
        return self.estimate(*self.live)

    def counter(self) -> Callable[[], Counter]:
        return self.counting

    def recipe(self) -> Counting:
        return self.counting

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        keys, cells = self.live
        rates = cells.values / cells.class_sums(cells.values)[cells.classes]
        # A term's part in the divergence of its class from the rest: it must be both telling and common.
        strength = rates * np.log(rates / self.usual_rates(cells, rates)) ** 3
        ranked = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > 0)]
        best = ranked[ranks_within(cells.classes[ranked]) < top]
        by_class: list[list[str]] = [[] for _ in range(cells.width)]
        names = spelled(self.statistic.vocabulary, keys[cells.terms[best]])
        for number, name in zip(cells.classes[best].tolist(), names, strict=True):
            by_class[number].append(name)
        strongest = dict(zip(map(str, labels), by_class[cells.width - len(labels) :], strict=True))
        return {"terms": len(keys), "strongest_terms": strongest}

    def usual_rates(self, cells: SparseCounts, rates: np.ndarray) -> np.ndarray:
        """Return what each cell's rate is to be compared with: that of its term in the other classes."""
        elsewhere = cells.term_sums(cells.values)[cells.terms] - cells.values + cells.values.min(initial=np.inf)
        return elsewhere / np.maximum(cells.values.sum() - cells.class_sums(cells.values)[cells.classes], 1)
