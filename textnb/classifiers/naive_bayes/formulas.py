"""The textbook Naive Bayes models for terms.

Each returns a linear model of the log-likelihood. Smoothing gives every term some weight in every class, but
`log(count + alpha) = log(alpha) + log1p(count / alpha)`, so only the counted cells differ from a shared base.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.stats.sparse_counts import SparseCounts

SMALLEST_ALPHA = 1e-10  # With none at all, one word from each of two classes would make both impossible.


class Coefficients(NamedTuple):
    weights: Weights
    bias: np.ndarray  # (classes,)


def multinomial(occurrences: SparseCounts, documents: np.ndarray, alpha: float) -> Coefficients:
    """Each occurrence is a draw from the class's distribution over terms."""
    totals = occurrences.class_sums(occurrences.values) + alpha * max(len(occurrences), 1)
    weights = Weights(occurrences, np.log1p(occurrences.values / alpha), np.log(alpha / totals)[None])
    return Coefficients(weights, np.zeros(occurrences.width))


def complement(occurrences: SparseCounts, documents: np.ndarray, alpha: float) -> Coefficients:
    """A term speaks for a class by being unlikely in all the others (Rennie et al., 2003)."""
    everywhere = occurrences.term_sums(occurrences.values)[occurrences.terms]
    totals = occurrences.class_sums(occurrences.values)
    others = totals.sum() - totals + alpha * max(len(occurrences), 1)
    # Each term's -log(everywhere + alpha) is the same in all classes, and is left out.
    cells = np.log((everywhere + alpha) / (everywhere - occurrences.values + alpha))
    return Coefficients(Weights(occurrences, cells, np.log(others / others.mean())[None]), np.zeros(occurrences.width))


def bernoulli(having: SparseCounts, documents: np.ndarray, alpha: float) -> Coefficients:
    """Each term is present or absent; the bias is the likelihood of a document with none."""
    lacking = np.log((documents[having.classes] - having.values + alpha) / (documents + alpha)[having.classes])
    weights = Weights(having, np.log1p(having.values / alpha) - lacking, np.log(alpha / (documents + alpha))[None])
    never_seen = np.log((documents + alpha) / (documents + 2 * alpha))
    return Coefficients(weights, len(having) * never_seen + having.class_sums(lacking))


_VARIANTS: dict[str, Callable[[SparseCounts, np.ndarray, float], Coefficients]] = {
    "multinomial": multinomial,
    "complement": complement,
    "bernoulli": bernoulli,
}


def estimate(variant: str, counts: SparseCounts, documents: np.ndarray, alpha: float) -> Coefficients:
    return _VARIANTS[variant](counts, documents, max(float(alpha), SMALLEST_ALPHA))
