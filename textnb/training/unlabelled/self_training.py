"""Improve guesses in rounds: count the surest, and score every text by the counts of all the others.

Leaving each text out of its own score is what lets a wrong guess be undone. `benchmarks/few_labels.py constants`
varies the constants.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from textnb.training.unlabelled.clusters import k_means, margins, standardized, sums_by
from textnb.training.unlabelled.features import Features
from textnb.training.unlabelled.texts import UNKNOWN
from textnb.util.arrays import offsets, ranks_within, run_numbers

_SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)  # of the guesses that each round counts
_LABELLED_WEIGHT = 10
_ALPHA = 0.5
_SPLITTING_STEPS = 4
# A pretrained embedding knows what the pool cannot teach, so it has a say in each round. Naive Bayes has 1.
_CENTROID_SAY = 0.5
_FIRST_GUESS_SAY = 0.25


def self_train(features: Features, known: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Return the likeliest class of each text, from the `first` scores on. The `known` classes are not guesses."""
    scores = first = standardized(first)
    for share in _SHARES:
        classes = np.where(known == UNKNOWN, scores.argmax(axis=1), known)
        parts, bounds = _split(features.vectors, classes, scores.shape[1])
        weights = np.where(known == UNKNOWN, _surest(scores, parts, share), _LABELLED_WEIGHT).astype(np.float32)
        scores = _by_class(_naive_bayes(features.terms, parts, weights, bounds[-1]), bounds)
        if pretrained := features.pretrained:
            scores += _CENTROID_SAY * _by_class(_centroids(pretrained.vectors, parts, weights, bounds[-1]), bounds)
            scores = _smoothed(scores + _FIRST_GUESS_SAY * first, pretrained.neighbours)
    return scores.argmax(axis=1)


def _smoothed(scores: np.ndarray, neighbours: Any) -> np.ndarray:
    """Average each text's scores with its neighbours', two steps deep."""
    return (scores + neighbours @ (scores + neighbours @ scores) / 2) / 2


def _split(vectors: np.ndarray, classes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut large classes into parts of about the mean size. Return each text's part, and where each class's parts start.

    A large class has several topics, each of which is a small share of its counts. Left whole, it would lose them to
    any small class that had a few of their texts by mistake.
    """
    sizes = np.bincount(classes, minlength=count)
    pieces = np.round(sizes / sizes.mean()).astype(np.intp).clip(1, sizes.clip(1))
    bounds = offsets(pieces)
    parts = bounds[classes]
    for number in np.flatnonzero(pieces > 1):
        members = vectors[classes == number]
        starts = members[np.linspace(0, len(members) - 1, pieces[number] + 2, dtype=np.intp)[1:-1]]
        parts[classes == number] += k_means(members, starts, _SPLITTING_STEPS).argmax(axis=1)
    return parts, bounds


def _surest(scores: np.ndarray, parts: np.ndarray, share: float) -> np.ndarray:
    """Say which texts are among the surest of their part. Each part gives the same share, so their sizes are kept."""
    order = np.argsort(-margins(scores), kind="stable")
    chosen = np.empty(len(parts), dtype=bool)
    chosen[order] = ranks_within(parts[order]) < share * np.bincount(parts)[parts[order]]
    return chosen


def _by_class(scores: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return standardized(np.maximum.reduceat(scores, bounds[:-1], axis=1) if bounds[-1] >= len(bounds) else scores)


def _naive_bayes(terms: Any, parts: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Return leave-one-out scores. A term counts for more the fewer parts it is spread over."""
    counted = np.flatnonzero(weights)
    rows = terms[counted]
    owners = run_numbers(np.diff(rows.indptr))
    cells = rows.indices * count + parts[counted].take(owners)
    own = rows.data * weights[counted].take(owners)
    counts = np.bincount(cells, own, terms.shape[1] * count).reshape(-1, count).astype(np.float32)
    masses = np.einsum("ij->j", counts) + 1
    scales = masses @ masses / masses.sum() / masses / _ALPHA  # as if all parts were of one size
    rates = counts * scales
    purity = np.sqrt(np.einsum("ij,ij->i", rates, rates)) / np.einsum("ij->i", rates).clip(1e-9)
    scores = terms @ (np.log1p(rates) * purity[:, None])
    shares = own * scales[parts[counted]].take(owners) / (1 + rates.take(cells))
    lost = np.log1p(-shares) * rows.data * purity.take(rows.indices)
    scores[counted, parts[counted]] += np.bincount(owners, lost, len(counted))
    return scores


def _centroids(vectors: np.ndarray, parts: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Return leave-one-out cosines to the mean of each part. The vectors have unit length."""
    sums = sums_by(parts, count, vectors, weights)
    squares = np.einsum("ij,ij->i", sums, sums)
    products = vectors @ sums.T
    own = products[np.arange(len(parts)), parts]
    scores = products / np.sqrt(squares.clip(1e-6))
    without = squares[parts] - 2 * weights * own + weights**2
    scores[np.arange(len(parts)), parts] = (own - weights) / np.sqrt(without.clip(1e-2))
    return scores
