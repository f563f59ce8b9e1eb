"""How familiar an embedded record is: how near it lies to the mean of any class. Every dense family uses this."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from textnb.engine.folds import Holdout
from textnb.features.embeddings.embedding import Embedding

_TINY = 1e-30


def embedded_width(embedding: Embedding, columns: int) -> int:
    """Return how many leading columns of a row embed its record. A table's columns have no common scale."""
    return embedding.given or embedding.text_width(columns)


def familiarity_by(centroids: np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
    return partial(familiarity, centroids=centroids) if centroids.size else None


def familiarity(rows: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Compare the rows' leading columns with the nearest of the (classes, columns) centroids, in three ways.

    They are the cosine, the cosine as seen from the middle of the centroids, and minus the distance.
    """
    middle = centroids.mean(axis=0)
    means = centroids - middle
    centred = np.nan_to_num(rows[:, : len(middle)] - middle, copy=False)
    products = centred @ means.T
    squares = np.einsum("ij,ij->i", centred, centred)
    mean_squares = np.einsum("ij,ij->i", means, means)
    along = centred @ middle
    uncentred = products + along[:, None] + centroids @ middle
    return np.column_stack([
        _best_cosine(uncentred, squares + 2 * along + middle @ middle, np.einsum("ij,ij->i", centroids, centroids)),
        _best_cosine(products, squares, mean_squares),
        -np.sqrt((squares + (mean_squares - 2 * products).min(axis=1)).clip(0)),
    ]).clip(-1e15, 1)  # fmt: skip


def _best_cosine(products: np.ndarray, row_squares: np.ndarray, centroid_squares: np.ndarray) -> np.ndarray:
    return (products / np.sqrt(centroid_squares.clip(_TINY))).max(axis=1) / np.sqrt(row_squares.clip(_TINY))


def class_sums(rows: np.ndarray, classes: np.ndarray, copies: np.ndarray, count: int) -> np.ndarray:
    """Return the sum of each class's rows, (count, columns)."""
    sums = np.zeros((count, rows.shape[1]))
    for number in np.unique(classes).tolist():
        own = (classes == number).nonzero()[0]
        sums[number] = copies[own] @ np.nan_to_num(rows[own])
    return sums


def held_out_familiarity(
    centroids: np.ndarray, class_counts: np.ndarray, holdout: Holdout, rows: np.ndarray, unseen: np.ndarray
) -> np.ndarray | None:
    """Return each scored row's familiarity without its fold. `rows` are the holdout's, and `unseen` as scored."""
    if not centroids.size:
        return None
    signals = np.zeros((holdout.scored, 3))
    for scored, leaving in holdout.folds(holdout.fold_count(class_counts)):
        gone = holdout.classes[leaving], holdout.copies[leaving], len(class_counts)
        counts = class_counts - np.bincount(*gone)
        sums = centroids * class_counts[:, None] - class_sums(rows[leaving, : centroids.shape[1]], *gone)
        live = counts > 0
        signals[scored] = familiarity(unseen[scored], sums[live] / counts[live, None] if live.any() else centroids)
    return signals
