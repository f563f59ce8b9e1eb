"""What the Naive Bayes models that are estimated from `TermCounts` share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Editable
from textnb.classifiers.naive_bayes import familiarity
from textnb.classifiers.naive_bayes.linear_terms import LinearTerms
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.data.records import Label
from textnb.decide.held_out import HeldOut
from textnb.features.text.vocabulary import spelled
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.tally import Tally
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import ranks_within
from textnb.util.hash_table import KeyTable

if TYPE_CHECKING:
    from textnb.engine.summary import Counter


class TermClassifier(Editable):
    """An editable model of term counts. Subclasses have the fields below."""

    if TYPE_CHECKING:

        @property
        def counting(self) -> Counting: ...
        @property
        def statistic(self) -> TermCounts: ...
        @property
        def min_count(self) -> int | None: ...
        @property
        def max_features(self) -> int | None: ...

    @cached_property
    def tally(self) -> Tally:
        """The counts of the terms that are not pruned."""
        return self.statistic.pruned(self.min_count, self.max_features)

    @cached_property
    def live(self) -> tuple[np.ndarray, SparseCounts]:
        """The same, as the terms' keys and a table."""
        return self.tally.keys, self.tally.table(len(self.statistic.documents))

    def counter(self) -> Callable[[], Counter]:
        return self.counting

    def recipe(self) -> Counting:
        return self.counting

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        keys, cells = self.live
        rates = cells.values / cells.class_sums(cells.values)[cells.classes]
        # A term's part in the divergence of its class from the rest: it must be both telling and common.
        strength = rates * np.log(rates / self.usual_rates(cells, rates)) ** 3
        strength *= self.counting.analyzer.has_name(keys)[cells.terms]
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


class LinearNaiveBayes(LinearTerms, TermClassifier):
    """One in which a term's weights follow from its own counts and a few numbers that sum up all the others.

    Those numbers are saved, in the field `saved_totals`, so that scoring one text reads only its own terms' counts.
    """

    if TYPE_CHECKING:

        @property
        def saved_totals(self) -> np.ndarray | None: ...

    def sum_up(self) -> np.ndarray:
        """Return what `estimate` needs to know of all the counts."""
        raise NotImplementedError

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> Weights:
        """Return the weights of some terms."""
        raise NotImplementedError

    @cached_property
    def totals(self) -> np.ndarray:
        return self.sum_up() if self.saved_totals is None else self.saved_totals

    @cached_property
    def bias(self) -> np.ndarray:
        return np.zeros(len(self.statistic.documents))

    def with_statistic(self, statistic: TermCounts) -> Self:
        changed = replace(self, statistic=statistic, saved_totals=None)  # type: ignore[type-var]
        return replace(changed, saved_totals=changed.totals)  # type: ignore[type-var]

    def carried_over(self, rows: HeldOut, earlier: Self, positions: np.ndarray) -> HeldOut:
        now, then = ([model.statistic.documents.sum(), len(model.tally.keys)] for model in (self, earlier))
        if rows.gains is None or not all(now + then):
            return rows
        return replace(rows, gains=rows.gains * familiarity.gain(*np.divide(now, then)))

    def familiarity_after(self, signals: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return familiarity.after_gain(signals, gains)

    def cell_counts(self) -> tuple[int, int]:
        return len(self.tally.cells), 0

    def weigh_terms(self, keys: np.ndarray | None) -> tuple[KeyTable, Weights]:
        tally = self.tally if keys is None else self.tally.only(keys)
        cells = tally.table(len(self.bias))
        return key_table(tally.keys, cells), self.estimate(tally.keys, cells)


def key_table(keys: np.ndarray, cells: SparseCounts) -> KeyTable:
    totals = cells.term_sums(cells.values)
    return KeyTable(keys, common=totals * len(totals) > totals.sum())
