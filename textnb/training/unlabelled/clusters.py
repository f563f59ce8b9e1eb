"""Spherical k-means, and the small pieces of arithmetic that the steps of guessing share."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csc_matrix

from textnb.util.arrays import unit_length


def sums_by(groups: np.ndarray, count: int, rows: Any, weights: np.ndarray | None = None) -> Any:
    """Return the sum of each group's rows."""
    weights = np.ones(len(groups), dtype=np.float32) if weights is None else weights
    return csc_matrix((weights, groups, np.arange(len(groups) + 1)), shape=(count, len(groups))) @ rows


def k_means(vectors: np.ndarray, centres: np.ndarray, steps: int, pull: np.ndarray | float = 0) -> np.ndarray:
    """Return each vector's cosine to each centre, once those have moved. `pull` is added to the centres every step."""
    for _ in range(steps):
        nearest = (vectors @ centres.T).argmax(axis=1)
        centres = unit_length(unit_length(sums_by(nearest, len(centres), vectors)) + pull)
    return vectors @ centres.T


def margins(scores: np.ndarray) -> np.ndarray:
    """Return how far each row's best score is ahead of its second."""
    rows = np.arange(len(scores))
    best = scores.argmax(axis=1)
    others = scores.copy()
    others[rows, best] = -np.inf
    return scores[rows, best] - others[rows, others.argmax(axis=1)]


def standardized(scores: np.ndarray) -> np.ndarray:
    """Give scores a mean margin of 1, so that those of different models can be added."""
    return scores / (margins(scores).mean() or 1)
