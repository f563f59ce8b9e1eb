"""Naive Bayes for each label against the records that lack it."""

import numpy as np

from textnb.classifiers.naive_bayes.formulas import SMALLEST_ALPHA
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.stats.sparse_counts import SparseCounts

ALPHA = 1.0


def sum_up(cells: SparseCounts) -> np.ndarray:
    """Return each class's total count, and then what one record adds to a term: most cells have no more."""
    return np.append(cells.class_sums(cells.values), np.median(cells.values) if len(cells) else 1.0)


def one_against_rest(cells: SparseCounts, summed_up: np.ndarray, alpha: float) -> Weights:
    """Take counts in which class 0 has every record. A label's score less class 0's is its log-likelihood ratio.

    Smoothing is in proportion to each side's size, so a term that a label lacks weighs the same against every label.
    Class 0 carries that shared weight, and the labels stay sparse.
    """
    masses = summed_up[:-1]
    one_record = summed_up[-1]
    totals = cells.values[cells.bounds[:-1]]
    everywhere = totals.repeat(cells.sizes)
    floor = max(alpha, SMALLEST_ALPHA) * one_record / masses[:1].clip(1)
    inside = cells.values / masses[cells.classes]
    outside = (everywhere - cells.values) / (masses[:1] - masses).clip(1)[cells.classes]
    shared = np.log1p(everywhere / masses[:1] / floor) * (cells.classes != 0)
    values = np.log1p(inside / floor) - np.log1p(outside.clip(0) / floor) + shared
    gaps = _widest_gaps(cells, cells.values / everywhere, masses / masses[:1].clip(1))
    # Otherwise the many words that merely lean toward a label, or were seen once, would outvote the few that name it.
    values *= np.square(gaps * totals / (totals + one_record)).repeat(cells.sizes)
    return Weights(cells, values.astype(np.float32), np.zeros((1, cells.width)))


def _widest_gaps(cells: SparseCounts, of_term: np.ndarray, of_all: np.ndarray) -> np.ndarray:
    """Return how far any label's share of each term is from that label's share of all terms."""
    gaps = np.maximum.reduceat(np.abs(of_term - of_all[cells.classes]), cells.bounds[:-1])
    return np.where(cells.sizes > 1, gaps, of_all[1:].max(initial=0))
