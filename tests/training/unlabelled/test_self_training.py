"""The closed forms that leave a text out, against really leaving it out."""

import numpy as np
from scipy.sparse import csr_matrix

from textnb.training.unlabelled.self_training import _ALPHA, _centroids, _naive_bayes

RANDOM = np.random.default_rng(0)
ROWS = (RANDOM.random((30, 12)) * (RANDOM.random((30, 12)) < 0.6)).astype(np.float32)
ROWS /= np.linalg.norm(ROWS, axis=1, keepdims=True)
PARTS = np.arange(30) % 3
WEIGHTS = RANDOM.choice([0, 1, 10], 30).astype(np.float32)
MEMBERS = np.eye(3)[PARTS] * WEIGHTS[:, None]


def sums_without(row):
    return np.delete(MEMBERS, row, axis=0).T @ np.delete(ROWS, row, axis=0)


def test_a_text_is_not_in_the_centroid_that_scores_it():
    expected = [sums_without(row) @ ROWS[row] / np.linalg.norm(sums_without(row), axis=1) for row in range(30)]

    np.testing.assert_allclose(_centroids(ROWS, PARTS, WEIGHTS, 3), expected, atol=1e-4)


def test_a_text_is_not_in_the_counts_that_score_it():
    counts = MEMBERS.T @ ROWS
    masses = counts.sum(axis=1, keepdims=True) + 1
    scales = (masses**2).sum() / masses.sum() / masses / _ALPHA
    purity = np.linalg.norm(counts * scales, axis=0) / (counts * scales).sum(axis=0)
    expected = [np.log1p(sums_without(row) * scales) @ (ROWS[row] * purity) for row in range(30)]

    np.testing.assert_allclose(_naive_bayes(csr_matrix(ROWS), PARTS, WEIGHTS, 3), expected, atol=1e-4)
