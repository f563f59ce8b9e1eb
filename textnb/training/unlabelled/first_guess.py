"""The first scores of every text: logistic regression on the labelled records and on seeds for each description."""

from __future__ import annotations

import numpy as np

from textnb.classifiers.linear.blocks import Blocks
from textnb.classifiers.linear.losses import Softmax
from textnb.classifiers.linear.solver import minimise
from textnb.training.unlabelled.clusters import standardized
from textnb.training.unlabelled.texts import UNKNOWN

_SEEDS = 300  # for a description, at most
_SUREST_SEEDS = 10  # After this many, a seed's weight has halved.
_SEEDS_WEIGHT = 5  # They count as this many labelled records in all.
_PENALTY = 0.1
_TOLERANCE = 1e-2


def examples(vectors: np.ndarray, known: np.ndarray, descriptions: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows to start from, their classes and their weights. The last rows of all are `descriptions`.

    A description is too short to resemble a text. The unlabelled texts that are nearest to it stand in for it.
    """
    records = len(known) - descriptions
    labelled = np.flatnonzero(known[:records] != UNKNOWN)
    parts = [(labelled, known[labelled], np.ones(len(labelled)))]
    pool = np.flatnonzero(known == UNKNOWN)
    # The nearest count most, because a rare class has few texts at all.
    decay = 1 / (np.arange(min(_SEEDS, -(-len(pool) // (2 * known.max() + 2)))) + _SUREST_SEEDS)
    for number, description in zip(known[records:], vectors[records:], strict=True):
        seeds = pool[np.argsort(-(vectors @ description)[pool], kind="stable")[: len(decay)]]
        parts.append((seeds, np.full(len(seeds), number), _SEEDS_WEIGHT * decay / decay.sum()))
    rows, classes, weights = map(np.concatenate, zip(*parts, strict=True))
    return rows, classes, weights.astype(np.float32)


def first_scores(vectors: np.ndarray, known: np.ndarray, descriptions: int) -> np.ndarray:
    """Return a score for each text and class.

    A description's seeds can all be of the wrong class, as "world" finds the World Cup. So the texts' cosines to the
    descriptions themselves count too, unless there are enough labels to go by.
    """
    rows, classes, weights = examples(vectors, known, descriptions)
    scores = standardized(_logistic(vectors, rows, classes, weights))
    if descriptions:
        cosines = np.zeros_like(scores)
        cosines[:, known[-descriptions:]] = _cosines(vectors, vectors[-descriptions:])
        scores += standardized(cosines) * float(descriptions * _SEEDS_WEIGHT / weights.sum())
    return scores


def _cosines(vectors: np.ndarray, descriptions: np.ndarray) -> np.ndarray:
    """Standardize them, as some descriptions are nearer than others to every text."""
    cosines = vectors @ descriptions.T
    return (cosines - cosines.mean(axis=0)) / cosines.std(axis=0).clip(1e-6)


def _logistic(vectors: np.ndarray, rows: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centre = np.average(vectors[rows], axis=0, weights=weights)
    count = classes.max() + 1
    loss = Softmax(classes[:, None] == np.arange(count), weights, np.zeros(count, dtype=np.float32))
    coefficients = minimise(Blocks(vectors[rows] - centre), loss, _PENALTY, _TOLERANCE)
    return vectors @ coefficients - centre @ coefficients
