"""Each member's scores for counted documents, as if they and their relatives had been left out, in closed form.

Leaving documents out changes only the cells of their own terms and classes. So a document is scored with the whole
table, and then corrected for those few cells. The sizes of the classes stay as they are: a class that is one short
would give the label away to whatever is fitted to these scores.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from textnb.classifiers.naive_bayes.members import Members, weightings
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.engine.folds import Holdout
from textnb.stats.sparse_counts import SparseCounts
from textnb.util.arrays import offsets, ranges, run_numbers, run_offsets, run_sizes, selected, spans

_TERMS_AT_ONCE = 40_000  # so that the arrays stay in the cache
_WEIGHTS_AT_ONCE = 4_000_000


class Documents(NamedTuple):
    """The distinct terms of one kind in each row of a `Holdout`."""

    terms: np.ndarray  # rows of a table of counts
    bounds: np.ndarray  # (documents + 1,)
    counts: np.ndarray  # what the document and its copies added to each
    amounts: np.ndarray | None = None  # how much of each it has, if not 1


class _Removals(NamedTuple):
    """What leaves the table when documents are scored: an amount from one class, for one of their terms."""

    places: np.ndarray  # in the documents' terms
    classes: np.ndarray
    counts: np.ndarray


class LeftOut:
    def __init__(self, members: Members, cells: SparseCounts, documents: Documents, holdout: Holdout) -> None:
        self._members = members
        self._cells = cells
        self._documents = documents
        self._holdout = holdout
        self._per_count = members.per_count(are_pieces=documents.amounts is not None)
        rates = cells.values * self._per_count.take(cells.classes)
        self._counts, self._rates, self._squares = (cells.term_sums(each) for each in (cells.values, rates, rates**2))
        rates = rates.astype(np.float32)
        no_base = np.zeros((1, cells.width))
        self._weights = [Weights(cells, np.log1p(rates / alpha), no_base) for alpha in members.alphas]
        self._has_relatives = np.bincount(holdout.groups)[holdout.groups] > 1
        self._shared_keys, self._shared_counts = self._counts_by_group()

    def score(self, sums: np.ndarray, growth: np.ndarray) -> np.ndarray:
        """Fill in `MemberScores.sums` and `.growth` for one kind. Return which terms occur outside the group."""
        bounds = self._documents.bounds[: self._holdout.scored + 1]
        known = np.zeros(bounds[-1], dtype=bool)
        for rows in spans(run_sizes(bounds), min(_TERMS_AT_ONCE, _WEIGHTS_AT_ONCE // self._cells.width)):
            known[bounds[rows.start] : bounds[rows.stop]] = self._score(rows, sums[:, :, rows], growth)
        return known

    def _score(self, rows: slice, sums: np.ndarray, growth: np.ndarray) -> np.ndarray:
        bounds = self._documents.bounds[rows.start : rows.stop + 1]
        some = slice(bounds[0], bounds[-1])
        bounds = bounds - bounds[0]
        terms = self._documents.terms[some]
        row_of = run_numbers(run_sizes(bounds))
        removals = self._removals(terms, row_of + rows.start, self._documents.counts[some])
        before, after, amounts = self._without(terms, removals)
        known = amounts[0] > 0
        if self._documents.amounts is not None:
            amounts *= self._documents.amounts[some]
        changed = row_of.take(removals.places) * self._cells.width + removals.classes
        changed_amounts = amounts.take(removals.places, axis=1)
        for member, (alpha, weights) in enumerate(zip(self._members.alphas, self._weights, strict=True)):
            sums[:, member] = weights.weighted_sums(terms + 1, bounds, amounts)
            for table, change in zip(
                sums[:, member], changed_amounts * np.log((after + alpha) / (before + alpha)), strict=True
            ):
                np.add.at(table.reshape(-1), changed, change)
            growth[:, member] += changed_amounts @ _growth(after, alpha)
        sums[0, -1] = np.bincount(row_of, amounts[0], len(bounds) - 1)[:, None] * self._members.size_correction
        return known

    def _without(self, terms: np.ndarray, removals: _Removals) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each changed cell's rate before and after, and the terms' weightings after: 0 for a lost term."""
        places, classes, removed = removals
        counts = self._cells.values.take(self._cells.find(terms.take(places), classes))
        per_count = self._per_count.take(classes)
        before = counts * per_count
        after = np.maximum(counts - removed, 0) * per_count
        known = self._counts.take(terms) > np.bincount(places, removed, len(terms))
        totals = self._rates.take(terms) - np.bincount(places, before - after, len(terms))
        squares = self._squares.take(terms) - np.bincount(places, before**2 - after**2, len(terms))
        amounts = np.array([known, *weightings(np.where(known, totals, 1), squares * known)], dtype=np.float32)
        return before.astype(np.float32), after.astype(np.float32), amounts

    def _removals(self, terms: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> _Removals:
        """Most documents leave alone, and take just their own counts. The others take their group's."""
        has_relatives = self._has_relatives.take(rows)
        alone = (~has_relatives & (counts > 0)).nonzero()[0]
        together = has_relatives.nonzero()[0]
        keys = self._group_keys(terms.take(together), rows.take(together))
        starts = self._shared_keys.searchsorted(keys)
        sizes = self._shared_keys.searchsorted(keys + self._cells.width) - starts
        shared = ranges(starts, sizes)
        return _Removals(
            np.concatenate([alone, together.repeat(sizes)]),
            np.concatenate(
                [self._holdout.classes.take(rows.take(alone)), self._shared_keys[shared] - keys.repeat(sizes)]
            ),
            np.concatenate([counts.take(alone), self._shared_counts.take(shared)]),
        )

    def _counts_by_group(self) -> tuple[np.ndarray, np.ndarray]:
        """Sum what related documents added, by group, term and class. Return a key for each, ascending, and the sum."""
        terms, bounds, counts, _ = self._documents
        places, bounds = selected(self._has_relatives.repeat(run_sizes(bounds)), bounds)
        rows = run_numbers(run_sizes(bounds))
        keys = self._group_keys(terms.take(places), rows) + self._holdout.classes.take(rows)
        order = keys.argsort()
        keys = keys.take(order)
        runs = run_offsets(keys)
        return keys.take(runs[:-1]), run_sizes(offsets(counts.take(places.take(order))).take(runs))

    def _group_keys(self, terms: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Number the pairs of a group and a term, leaving room to add a class."""
        return (self._holdout.groups.take(rows) * len(self._cells) + terms) * self._cells.width


def _growth(rates: np.ndarray, alpha: np.float32) -> np.ndarray:
    """Return the slope of a term's weight in the log of its class's size.

    A rate is about a number of documents, so this is that number times the weight gained from the last of them.
    """
    return np.maximum(rates, 1) * np.log((rates + alpha) / (np.maximum(rates - 1, 0) + alpha))
