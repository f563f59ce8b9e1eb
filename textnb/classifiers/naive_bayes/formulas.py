"""The textbook Naive Bayes models for terms. Each is a linear model of the log-likelihood.

Smoothing gives every term some weight in every class, but `log(count + alpha) = log(alpha) + log1p(count / alpha)`.
So a term's weight is a base that all terms share, plus a part of its own in just the classes that it was seen in.
"""

from typing import Protocol

import numpy as np

from textnb.stats.sparse_counts import SparseCounts

SMALLEST_ALPHA = 1e-10  # With none at all, one word from each of two classes would make both impossible.


class Formula(Protocol):
    def own_weights(self, counts: SparseCounts) -> np.ndarray:
        """Return each cell's part. Any of the terms may be left out."""

    def base_and_bias(self, counts: SparseCounts) -> np.ndarray:
        """Return those two rows, (2, classes), from the counts of all the terms."""


class Multinomial:
    """Each occurrence is a draw from the class's distribution over terms."""

    def __init__(self, alpha: float) -> None:
        self._alpha = alpha

    def own_weights(self, counts: SparseCounts) -> np.ndarray:
        return np.log1p(counts.values / self._alpha)

    def base_and_bias(self, counts: SparseCounts) -> np.ndarray:
        totals = counts.class_sums(counts.values) + self._alpha * max(len(counts), 1)
        return np.array([np.log(self._alpha / totals), np.zeros(counts.width)])


class Complement:
    """A term speaks for a class by being unlikely in all the others (Rennie et al., 2003)."""

    def __init__(self, alpha: float) -> None:
        self._alpha = alpha

    def own_weights(self, counts: SparseCounts) -> np.ndarray:
        everywhere = counts.term_sums(counts.values)[counts.terms]
        # Each term's -log(everywhere + alpha) is the same in all classes, and is left out.
        return np.log((everywhere + self._alpha) / (everywhere - counts.values + self._alpha))

    def base_and_bias(self, counts: SparseCounts) -> np.ndarray:
        totals = counts.class_sums(counts.values)
        others = totals.sum() - totals + self._alpha * max(len(counts), 1)
        return np.array([np.log(others / others.mean()), np.zeros(counts.width)])


class Bernoulli:
    """Each term is present or absent. The bias is the likelihood of a document with none."""

    def __init__(self, alpha: float, documents: np.ndarray) -> None:
        self._alpha = alpha
        self._smoothed = documents + alpha
        self._documents = documents

    def own_weights(self, counts: SparseCounts) -> np.ndarray:
        return np.log1p(counts.values / self._alpha) - self._lacking(counts)

    def base_and_bias(self, counts: SparseCounts) -> np.ndarray:
        never_seen = np.log(self._smoothed / (self._smoothed + self._alpha))
        bias = len(counts) * never_seen + counts.class_sums(self._lacking(counts))
        return np.array([np.log(self._alpha / self._smoothed), bias])

    def _lacking(self, counts: SparseCounts) -> np.ndarray:
        return np.log((self._documents[counts.classes] - counts.values + self._alpha) / self._smoothed[counts.classes])


def formula(variant: str, documents: np.ndarray, alpha: float) -> Formula:
    alpha = max(float(alpha), SMALLEST_ALPHA)
    if variant == "bernoulli":
        return Bernoulli(alpha, documents)
    return Multinomial(alpha) if variant == "multinomial" else Complement(alpha)
