"""Distances from queries to many points. A query may hold NaN, and those dimensions are left out."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from textnb.util.threads import blas_threads, in_threads, one_blas_thread

_BLOCK_CELLS = 4_000_000  # of the distances held at once
_CACHE_CELLS = 100_000
_FEWEST_QUERIES = 32  # in a block, if memory allows; a product with fewer mostly waits for memory
_FEW_DIMENSIONS = 8  # above this a k-d tree visits most of its points
_TREE_PAIRS = 100_000_000  # Comparing this many costs about as much as importing and building SciPy's tree.
_WORTH_THREADS = 2_000  # neighbours to find
_GROUP = 16  # values that one maximum stands for


class Search:
    def __init__(self, points: np.ndarray) -> None:
        self._points = points
        self._pairs_asked = 0
        self._few_dimensions = points.shape[1] <= _FEW_DIMENSIONS
        # In few dimensions, as on a map, neighbours can be closer than single precision could tell.
        self._precision: type[np.floating] = np.float64 if self._few_dimensions else np.float32

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the nearest points and their squared distances, (queries, count) each, the nearest first."""
        count = min(count, len(self._points))
        found = np.empty((len(queries), count), np.intp)
        self._pairs_asked += len(queries) * len(self._points)
        in_tree = ~np.isnan(queries).any(axis=1) & (self._few_dimensions and self._pairs_asked > _TREE_PAIRS)
        if in_tree.any():
            threads = -1 if len(queries) * count > _WORTH_THREADS else 1
            found[in_tree] = self._tree.query(queries[in_tree], count, workers=threads)[1].reshape(-1, count)

        def compare_all(rows: np.ndarray) -> None:
            found[rows] = _largest(self.closeness(queries[rows]), count)

        self.in_blocks(compare_all, np.flatnonzero(~in_tree))
        distances = self._distances(queries, found)
        order = np.arange(len(found))[:, None], distances.argsort(axis=1, kind="stable")
        return found[order], distances[order]

    def closeness(self, queries: np.ndarray) -> np.ndarray:
        """Return minus half the squared distances to all points, but for a constant a query."""
        gaps = np.isnan(queries)
        lifted = np.column_stack([np.where(gaps, 0, queries), np.ones(len(queries))]).astype(self._precision)
        closeness = lifted @ self._lifted
        if gaps.any():
            closeness += gaps.astype(self._precision) @ self._half_squares
        return closeness

    def in_blocks(self, work: Callable[[np.ndarray], None], rows: np.ndarray) -> None:
        """Share out blocks of queries among as many threads as BLAS has, so that all the work is shared."""
        fitting = _BLOCK_CELLS // len(self._points) // (1 + self._few_dimensions)
        step = max(1, fitting, min(8 * fitting, _FEWEST_QUERIES))
        if len(rows) <= step:
            if len(rows):
                work(rows)
            return
        threads = blas_threads()
        with one_blas_thread():
            in_threads(threads, work, [rows[start : start + step] for start in range(0, len(rows), step)])

    def _distances(self, queries: np.ndarray, found: np.ndarray) -> np.ndarray:
        distances = np.empty(found.shape, np.float32)
        step = max(1, _CACHE_CELLS // (found.shape[1] * queries.shape[1]))
        for block in (slice(start, start + step) for start in range(0, len(found), step)):
            gaps = self._points.take(found[block], axis=0) - queries[block, None]
            gaps[np.isnan(gaps)] = 0
            distances[block] = np.einsum("ijk,ijk->ij", gaps, gaps)
        return distances

    @cached_property
    def _lifted(self) -> np.ndarray:
        """The points as columns, which BLAS multiplies faster, each over minus half its squared length."""
        lifted = np.empty((self._points.shape[1] + 1, len(self._points)), self._precision)
        lifted[:-1] = self._points.T
        lifted[-1] = -0.5 * np.einsum("ij,ij->j", lifted[:-1], lifted[:-1])
        return lifted

    @cached_property
    def _half_squares(self) -> np.ndarray:
        return 0.5 * np.square(self._lifted[:-1])

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._points, leafsize=32, balanced_tree=False)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the columns of each row's largest values."""
    groups = values.shape[1] // _GROUP
    if groups <= 2 * count:
        return values.argpartition(-count, axis=1)[:, -count:]
    # They lie in the groups whose maxima are largest, and maxima cost a tenth of a partition.
    best = _largest(values[:, : groups * _GROUP].reshape(len(values), _GROUP, groups).max(axis=1), count)
    members = (best[:, :, None] + groups * np.arange(_GROUP)).reshape(len(values), -1)
    columns = np.hstack([members, np.tile(np.arange(groups * _GROUP, values.shape[1]), (len(values), 1))])
    return np.take_along_axis(columns, _largest(np.take_along_axis(values, columns, axis=1), count), axis=1)
