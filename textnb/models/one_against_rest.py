"""Naive Bayes for each label against the records that lack it."""

import numpy as np

from textnb.models.naive_bayes import SMALLEST_ALPHA, Linear
from textnb.models.weights import Cells, Weights

ALPHA = 1.0
P = dict(ng=0.5, pw=1.0, base=0.0)


def one_against_rest(cells: Cells, is_ngram: np.ndarray, documents: np.ndarray, alpha: float) -> Linear:
    """Take counts in which class 0 has every record. A label's score less class 0's is its log-likelihood ratio.

    Smoothing is in proportion to each side's size, so a term that a label lacks weighs the same against every label.
    Class 0 carries that shared weight, and the labels stay sparse.
    """
    masses = cells.class_sums(cells.values)
    everywhere = cells.values[cells.bounds[:-1]].repeat(cells.sizes)
    floor = max(alpha, SMALLEST_ALPHA) * np.median(cells.values) / masses[0] if len(cells) else 1
    inside = cells.values / masses[cells.classes] / floor
    outside = (everywhere - cells.values).clip(0) / (masses[0] - masses).clip(1)[cells.classes] / floor
    values = np.log1p(inside) - np.log1p(outside) + np.log1p(everywhere / masses[:1] / floor) * (cells.classes != 0)
    shares = cells.values / everywhere * (cells.classes != 0)
    purity = np.maximum.reduceat(shares * (1 - masses / masses[:1])[cells.classes], cells.bounds[:-1])
    values *= (np.where(is_ngram, P["ng"], 1) * purity ** P["pw"]).repeat(cells.sizes)
    return Linear(Weights(cells, values.astype(np.float32), np.zeros((1, cells.width))), np.zeros(cells.width))
