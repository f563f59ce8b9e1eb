"""Classifiers that keep their training rows: nearest neighbours and Parzen windows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from textnb.classifiers.neighbours.search import Search
from textnb.stats.moments import Moments, ratio
from textnb.util.arrays import run_offsets
from textnb.util.value import Value

_TIE = 1 + 1e-5  # Equal distances differ by rounding.
_MOST_TIED = 256
_TIED_AT_ONCE = 10_000  # queries


class Points(Value, frozen=True, tag="Points"):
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

    @cached_property
    def search(self) -> Search:
        return Search(self.rows)

    def typical_distance(self, rank: int) -> float:
        """Return the median distance from a point to its neighbour of this rank."""
        distances = self.search.nearest(self.rows[:: len(self.rows) // 200 + 1], rank + 1)[1][:, -1]
        return float(np.sqrt(np.sort(distances)[len(distances) // 2])) or 1.0

    def without(self, points: np.ndarray, copies: np.ndarray) -> Points:
        """Return these with so many copies of some points taken out, unless that would leave none at all."""
        left = self.copies - np.bincount(points, copies, len(self.copies)).astype(self.copies.dtype)
        kept = (left > 0).nonzero()[0]
        return Points(self.rows[kept], self.labels[kept], left[kept]) if len(kept) else self

    def votes(self, queries: np.ndarray, ks: Sequence[int], classes: int, spare: int = 1) -> np.ndarray:
        """Count the classes of the k nearest rows, as (ks, queries, classes).

        The `ks` ascend. All that tie for the last place vote, so if even the `spare` candidates do, more are sought.
        """
        found, distances = self.search.nearest(queries, max(ks) + spare)
        copies = self.copies[found]
        reached = copies.cumsum(axis=1)
        rows = np.arange(len(queries))
        cells = (rows[:, None] * classes + self.labels[found]).ravel()
        within = [distances <= _TIE * distances[rows, (reached[:, :-1] < k).sum(axis=1), None] for k in ks]
        tallies = [np.bincount(cells, (copies * chosen).ravel(), len(rows) * classes) for chosen in within]
        votes = np.reshape(tallies, (len(ks), len(rows), classes))
        tied = np.flatnonzero(within[-1][:, -1])
        if spare < _MOST_TIED and found.shape[1] < len(self.rows):
            for again in (tied[start : start + _TIED_AT_ONCE] for start in range(0, len(tied), _TIED_AT_ONCE)):
                votes[:, again] = self.votes(queries[again], ks, classes, 16 * spare)
        return votes

    def log_densities(self, queries: np.ndarray, bandwidths: Sequence[float], classes: int) -> np.ndarray:
        """Return each class's Gaussian kernel density as (bandwidths, queries, classes), but for a constant a query."""
        result = np.full((len(bandwidths), len(queries), classes), -np.inf)
        bounds = run_offsets(self.labels)
        present = self.labels[bounds[:-1]]
        copies = self.copies.astype(np.float32)

        def estimate(block: np.ndarray) -> None:
            closeness = self.search.closeness(queries[block])
            tops = np.maximum.reduceat(closeness, bounds[:-1], axis=1)
            closeness -= tops.repeat(np.diff(bounds), axis=1)
            for densities, bandwidth in zip(result, bandwidths, strict=True):
                heights = np.multiply(closeness, bandwidth**-2, dtype=np.float32)
                np.exp(np.maximum(heights, -60, out=heights), out=heights)  # exp is slow on what underflows
                sums = np.add.reduceat(np.multiply(heights, copies, out=heights), bounds[:-1], axis=1)
                densities[block[:, None], present] = np.log(np.maximum(sums, 1e-30)) + tops / np.float64(bandwidth**2)

        self.search.in_blocks(estimate, np.arange(len(queries)))
        return result - np.log(np.maximum(self.class_sizes(classes), 1))


def standardizing(rows: np.ndarray, in_units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each dimension's mean, and what to divide it by: its standard deviation if it is in units of its own."""
    moments = Moments.of(rows, np.zeros(len(rows), np.intp), 1, "diagonal")
    spread = np.sqrt(ratio(moments.scatter, moments.present))[0]
    return moments.means[0], np.where(in_units & (spread > 1e-12 * np.abs(moments.means[0])), spread, 1.0)


def vote_scores(votes: np.ndarray, class_sizes: np.ndarray) -> np.ndarray:
    """Return log-likelihoods whose posterior is the share of the votes, with one more vote cast as the prior."""
    return np.log(votes / np.maximum(class_sizes, 1) + 1 / class_sizes.sum())
