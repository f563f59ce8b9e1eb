"""The structure of tree-augmented Naive Bayes (Friedman, Geiger and Goldszmidt 1997)."""

from __future__ import annotations

import numpy as np

from textnb.util.arrays import offsets

_BLOCK_CELLS = 8_000_000


def conditional_information(codes: np.ndarray, sizes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return I(a; b | class) for every pair of variables. `codes` is (variables, rows), negative if unobserved."""
    starts = offsets(sizes)[:-1]
    total = np.zeros((len(sizes), len(sizes)))
    for label in np.unique(labels):
        pairs = _pair_counts(codes[:, labels == label], sizes)
        # The margins differ from pair to pair, as each pair counts the rows that have both.
        margins = np.add.reduceat(pairs, starts, axis=0)
        one_way = np.add.reduceat(_n_log_n(margins), starts, axis=1)
        total += np.add.reduceat(np.add.reduceat(_n_log_n(pairs), starts, axis=1), starts, axis=0)
        total += _n_log_n(np.add.reduceat(margins, starts, axis=1)) - one_way - one_way.T
    return total / len(labels)


def information_gain(terms: np.ndarray, classes: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return I(term; class), given that `counts[i]` of the `sizes[classes[i]]` documents of a class have `terms[i]`."""
    within = np.bincount(terms, _spread(counts, sizes[classes]))
    return (_spread(np.bincount(terms, counts), sizes.sum()) - within) / sizes.sum()


def _spread(some: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Return the entropy of `some` out of `total`, times the total."""
    return _n_log_n(total) - _n_log_n(some) - _n_log_n(total - some)


def heaviest_tree(weights: np.ndarray) -> np.ndarray:
    """Return each node's parent in the spanning tree of greatest weight. Node 0 is the root, with parent -1."""
    parents = np.full(len(weights), -1)
    best = np.full(len(weights), -np.inf)
    outside = np.ones(len(weights), dtype=bool)
    for _ in weights:
        node = np.where(outside, best, -np.inf).argmax()
        outside[node] = False
        closer = outside & (weights[node] > best)
        parents[closer] = node
        best[closer] = weights[node, closer]
    return parents


def _pair_counts(codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    variables = np.arange(len(sizes)).repeat(sizes)
    values = (np.arange(len(variables)) - offsets(sizes)[variables])[:, None]
    pairs = np.zeros((len(variables), len(variables)))
    step = max(1, _BLOCK_CELLS // len(variables))
    for row in range(0, codes.shape[1], step):
        one_hot = (codes[variables, row : row + step] == values).astype(np.float32)
        pairs += one_hot @ one_hot.T
    return pairs


def _n_log_n(counts: np.ndarray) -> np.ndarray:
    return counts * np.log(np.maximum(counts, 1), dtype=np.float64)
