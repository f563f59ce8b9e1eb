"""Classifiers that keep their training rows: nearest neighbours and Parzen windows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from textnb.arrays import run_offsets
from textnb.stats.moments import Moments, ratio
from textnb.value import Value

_BLOCK_CELLS = 4_000_000  # of the distances held at once
_CACHE_CELLS = 100_000
_FEWEST_QUERIES = 32  # in a block, if memory allows; a product with fewer mostly waits for memory
_TREE_DIMENSIONS = 8  # above this a k-d tree visits most of its points
_TREE_PAIRS = 100_000_000
_WORTH_THREADS = 2_000  # neighbours to find
_TIE, _MOST_TIED = 1 + 1e-5, 256  # Equal distances differ by rounding.
_GROUP = 16  # values that one maximum stands for


class Points(Value, frozen=True):
    """Distinct labelled rows in the order of their classes. Queries may hold NaN, and those dimensions are left out."""

    rows: np.ndarray  # (points, dimensions), float32, centred
    labels: np.ndarray  # (points,)
    copies: np.ndarray  # (points,)

    def __post_init__(self) -> None:
        if self.rows.ndim != 2 or not self.rows.size or not self.labels.shape == self.copies.shape == (len(self.rows),):
            raise ValueError("the stored rows do not match their labels")
        if self.labels.dtype.kind not in "iu" or self.labels.min() < 0 or self.copies.min() < 1:
            raise ValueError("the stored rows have impossible labels or counts")

    @classmethod
    def of(cls, rows: np.ndarray, labels: np.ndarray) -> tuple[Points, np.ndarray]:
        """Return the points, and which of them each row became."""
        keyed = np.empty((len(rows), rows.shape[1] + 1), np.float32)
        keyed[:, 1:] = rows
        keyed.view(">u4")[:, 0] = labels  # Big-endian, so that bytes sort as the classes do.
        keys = keyed.view(f"V{keyed.strides[0]}")[:, 0]
        _, first, own, copies = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        return cls(keyed[first, 1:], labels[first], copies), own

    def class_sizes(self, classes: int) -> np.ndarray:
        return np.bincount(self.labels, self.copies, classes)

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the nearest points and their squared distances, (queries, count) each, the nearest first."""
        count = min(count, len(self.rows))
        found = np.empty((len(queries), count), np.intp)
        in_tree = ~np.isnan(queries).any(axis=1) & self._wants_tree(len(queries))
        if in_tree.any():
            threads = -1 if len(queries) * count > _WORTH_THREADS else 1
            found[in_tree] = self._tree.query(queries[in_tree], count, workers=threads)[1].reshape(-1, count)

        def search(rows: np.ndarray) -> None:
            found[rows] = _largest(self._closeness(queries[rows]), count)

        self._in_blocks(search, np.flatnonzero(~in_tree))
        distances, step = np.empty(found.shape, np.float32), max(1, _CACHE_CELLS // (count * self.rows.shape[1]))
        for start in range(0, len(found), step):
            gaps = self.rows.take(found[start : start + step], axis=0) - queries[start : start + step, None]
            gaps[np.isnan(gaps)] = 0
            distances[start : start + step] = np.einsum("ijk,ijk->ij", gaps, gaps)
        order = np.arange(len(found))[:, None], distances.argsort(axis=1, kind="stable")
        return found[order], distances[order]

    def _wants_tree(self, queries: int) -> bool:
        """Compare all pairs until that has cost as much as importing and building SciPy's tree would."""
        self._usage["pairs"] += queries * len(self.rows)
        return self.rows.shape[1] <= _TREE_DIMENSIONS and self._usage["pairs"] > _TREE_PAIRS

    @cached_property
    def _usage(self) -> Counter[str]:
        return Counter()

    def typical_distance(self, rank: int) -> float:
        """Return the median distance from a point to its neighbour of this rank."""
        distances = self.nearest(self.rows[:: len(self.rows) // 200 + 1], rank + 1)[1][:, -1]
        return float(np.sqrt(np.sort(distances)[len(distances) // 2])) or 1.0

    def votes(
        self, queries: np.ndarray, ks: Sequence[int], classes: int, own: np.ndarray | None = None, spare: int = 1
    ) -> np.ndarray:
        """Count the classes of the k nearest rows, as (ks, queries, classes), without one copy of each `own` point.

        The `ks` ascend. All that tie for the last place vote, so if even the `spare` candidates do, more are sought.
        """
        found, distances = self.nearest(queries, max(ks) + spare + (own is not None))
        copies = self.copies[found] - (0 if own is None else found == own[:, None])
        reached, rows = copies.cumsum(axis=1), np.arange(len(queries))
        cells = (rows[:, None] * classes + self.labels[found]).ravel()
        within = [distances <= _TIE * distances[rows, (reached[:, :-1] < k).sum(axis=1), None] for k in ks]
        tallies = [np.bincount(cells, (copies * chosen).ravel(), len(rows) * classes) for chosen in within]
        votes, tied = np.reshape(tallies, (len(ks), len(rows), classes)), np.flatnonzero(within[-1][:, -1])
        if spare < _MOST_TIED and found.shape[1] < len(self.rows):
            for start in range(0, len(tied), step := _BLOCK_CELLS // (max(ks) + _MOST_TIED) + 1):
                again = tied[start : start + step]
                votes[:, again] = self.votes(
                    queries[again], ks, classes, own if own is None else own[again], 16 * spare
                )
        return votes

    def log_densities(
        self, queries: np.ndarray, bandwidths: Sequence[float], classes: int, own: np.ndarray | None = None
    ) -> np.ndarray:
        """Return each class's Gaussian kernel density as (bandwidths, queries, classes), but for a constant a query."""
        result = np.full((len(bandwidths), len(queries), classes), -np.inf)
        bounds = run_offsets(self.labels)
        present, copies = self.labels[bounds[:-1]], self.copies.astype(np.float32)

        def estimate(block: np.ndarray) -> None:
            closeness = self._closeness(queries[block])
            weights = copies if own is None else _without(own[block], copies, closeness)
            tops = np.maximum.reduceat(closeness, bounds[:-1], axis=1)
            closeness -= tops.repeat(np.diff(bounds), axis=1)
            for densities, bandwidth in zip(result, bandwidths, strict=True):
                heights = closeness * np.float32(bandwidth**-2)
                np.exp(np.maximum(heights, -60, out=heights), out=heights)  # exp is slow on what underflows
                sums = np.add.reduceat(np.multiply(heights, weights, out=heights), bounds[:-1], axis=1)
                densities[block[:, None], present] = np.log(np.maximum(sums, 1e-30)) + tops / np.float64(bandwidth**2)

        self._in_blocks(estimate, np.arange(len(queries)))
        sizes = self.class_sizes(classes) - (0 if own is None else self.labels[own, None] == np.arange(classes))
        return result - np.log(np.maximum(sizes, 1))

    def _in_blocks(self, work: Callable[[np.ndarray], None], rows: np.ndarray) -> None:
        """Give each of BLAS's threads whole blocks instead, so that the work besides the products is shared too."""
        fitting = _BLOCK_CELLS // len(self.rows)
        step = max(1, fitting, min(8 * fitting, _FEWEST_QUERIES))
        if len(rows) <= step:
            if len(rows):
                work(rows)
            return
        from threadpoolctl import ThreadpoolController

        blas = ThreadpoolController().select(user_api="blas")
        threads = max((library["num_threads"] for library in blas.info()), default=1)
        with blas.limit(limits=1), ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, (rows[start : start + step] for start in range(0, len(rows), step))))

    def _closeness(self, queries: np.ndarray) -> np.ndarray:
        """Return minus half the squared distances to all points, but for a constant a query."""
        gaps = np.isnan(queries)
        lifted = np.column_stack([np.where(gaps, 0, queries), np.ones(len(queries))]).astype(np.float32)
        closeness = lifted @ self._lifted
        if gaps.any():
            closeness += (gaps * np.float32(0.5)) @ self._squares.T
        return closeness

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.square(self.rows)

    @cached_property
    def _lifted(self) -> np.ndarray:
        """The points as columns, which BLAS multiplies faster, each over minus half its squared length."""
        return np.ascontiguousarray(np.vstack([self.rows.T, -0.5 * np.square(self.rows).sum(axis=1)]))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.rows, leafsize=32, balanced_tree=False)


def standardizing(rows: np.ndarray, in_units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each dimension's mean, and what to divide it by: its standard deviation if it is in units of its own."""
    moments = Moments.of(rows, np.zeros(len(rows), np.intp), 1, "diagonal")
    spread = np.sqrt(ratio(moments.scatter, moments.present))[0]
    return moments.means[0], np.where(in_units & (spread > 1e-12 * np.abs(moments.means[0])), spread, 1.0)


def vote_scores(votes: np.ndarray, class_sizes: np.ndarray) -> np.ndarray:
    """Return log-likelihoods whose posterior is the share of the votes, with one more vote cast as the prior."""
    return np.log(votes / np.maximum(class_sizes, 1) + 1 / class_sizes.sum())


def _without(own: np.ndarray, copies: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    rows = np.arange(len(own))
    weights = np.tile(copies, (len(own), 1))
    weights[rows, own] -= 1
    alone = copies[own] == 1
    closeness[rows[alone], own[alone]] = closeness[alone].min(axis=1, initial=np.inf)
    return weights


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
