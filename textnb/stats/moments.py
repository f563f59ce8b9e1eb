"""Count, mean and scatter of each class: all that a Gaussian model needs to know of its rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from textnb.stats import triangles
from textnb.stats.statistic import reindex_rows
from textnb.util.arrays import smallest_dtype
from textnb.util.value import Value

Form = Literal["full", "pooled", "diagonal"]

BLOCK_CELLS = 1 << 19  # rows are converted to float64 this many cells at a time
ROUNDING = 1e-13  # a difference this small beside its terms is zero


class Moments(Value, frozen=True, tag="Moments"):
    """Centred float64 moments. A NaN cell is missing, and counts toward nothing that involves its column."""

    form: Form
    counts: np.ndarray  # (classes,), the weight of the rows
    present: np.ndarray  # (classes, columns), the weight of the cells that are not missing
    means: np.ndarray  # (classes, columns)
    scatter: np.ndarray  # about the means: (classes or 1 if pooled, cells of a triangle), or (classes, columns)
    # (classes, 2, columns, columns), once a cell is missing. Moving a mean then takes, for each pair of columns,
    # the weight of the rows that lack either, and the sum of the first's deviations where the second is present.
    gaps: np.ndarray | None = None

    def __post_init__(self) -> None:
        classes, columns = self.means.shape
        expected = (classes,), (classes, columns), _scatter_shape(self.form, classes, columns)
        if (self.counts.shape, self.present.shape, self.scatter.shape) != expected:
            raise ValueError("the moments' arrays do not match")
        if self.gaps is not None and self.gaps.shape != (classes, 2, columns, columns):
            raise ValueError("the moments' record of missing cells does not match")

    @classmethod
    def of(
        cls, vectors: np.ndarray, labels: np.ndarray, classes: int, form: Form, weights: np.ndarray | None = None
    ) -> Moments:
        """Summarise rows whose labels are class numbers, in memory that does not grow with their number."""
        weights = np.ones(len(labels)) if weights is None else weights
        counts = np.bincount(labels, weights, classes).astype(float)
        columns = vectors.shape[1]
        size = max(BLOCK_CELLS // max(columns, 1), columns)
        blocks = list(_blocks(labels, size))
        present = np.zeros((classes, columns))
        sums = np.zeros((classes, columns))
        holed = False
        for label, rows in blocks:
            block = vectors[rows]
            weight = weights[rows]
            total = np.einsum("i,ij->j", weight, block)
            seen = weight.sum()
            if np.isnan(total).any():
                total = weight @ np.nan_to_num(block)
                seen = weight @ ~np.isnan(block)
                holed = True
            sums[label] += total
            present[label] += seen
        gaps = np.zeros((classes, 2, columns, columns)) if holed and form != "diagonal" else None
        moments = cls(form, counts, present, ratio(sums, present), np.zeros(_scatter_shape(form, *sums.shape)), gaps)
        shared = form == "pooled" and not holed  # One matrix takes every class, so the rows can go as they lie.
        runs: list[Any] = [(0, slice(start, start + size)) for start in range(0, len(labels), size)]
        for group, part in runs if shared else blocks:
            centres = moments.means[labels[part]]
            moments._gather(group, np.subtract(vectors[part], centres, out=centres), weights[part], holed)
        return moments

    def _gather(self, label: int, deviations: np.ndarray, weights: np.ndarray, holed: bool) -> None:
        if holed:
            seen = ~np.isnan(deviations)
            deviations[~seen] = 0
            if self.gaps is not None:
                weighted = seen * weights[:, None]
                self.gaps[label] += weights.sum() - seen.T @ weighted, deviations.T @ weighted
        if (weights != 1).any():
            deviations *= np.sqrt(weights)[:, None]
        if self.form == "diagonal":
            self.scatter[label] += np.einsum("ij,ij->j", deviations, deviations)
        else:
            self.scatter[0 if self.form == "pooled" else label] += triangles.packed(deviations.T @ deviations)

    @property
    def squares(self) -> np.ndarray:
        """The diagonal of each scatter matrix."""
        return self.scatter if self.form == "diagonal" else self.scatter[:, self._places.diagonal()]

    @property
    def _places(self) -> np.ndarray:
        return triangles.places(self.means.shape[1])

    def __add__(self, other: Moments) -> Moments:
        return self._joined(other, 1)

    def __sub__(self, other: Moments) -> Moments:
        rest = self._joined(other, -1)
        # Rounding noise left in a column that is now constant would be scaled up as if it were data.
        groups, columns = np.nonzero(rest.squares <= ROUNDING * self.squares)
        rest.scatter[groups[:, None], columns[:, None] if self.form == "diagonal" else self._places[columns]] = 0
        return rest

    def _joined(self, other: Moments, sign: int) -> Moments:
        present = _sum(self.present, sign * other.present)
        means = _sum(self.means, sign * ratio(other.present, present) * (other.means - self.means))
        scatter = self.scatter + other.scatter if sign > 0 else self.scatter - other.scatter
        ours = (self.means - means) * (self.present > 0)
        theirs = (other.means - means) * (other.present > 0)
        gaps = None
        if self.gaps is not None or other.gaps is not None:
            gaps = self._move_gaps(ours, scatter, 1) + other._move_gaps(theirs, scatter, sign)
        if self.form == "diagonal":
            scatter += self.present * ours**2 + sign * other.present * theirs**2
        else:
            shifts = np.stack([ours, theirs], axis=1)
            weighted = shifts * np.stack([self.counts, sign * other.counts], axis=1)[:, :, None]
            shape = len(scatter), -1, means.shape[1]
            for group in np.flatnonzero(weighted.reshape(shape).any(axis=(1, 2))) if len(means) else ():
                scatter[group] += triangles.packed(weighted.reshape(shape)[group].T @ shifts.reshape(shape)[group])
        return Moments(self.form, _sum(self.counts, sign * other.counts), present, means * (present > 0), scatter, gaps)

    def _move_gaps(self, shift: np.ndarray, scatter: np.ndarray, sign: int) -> np.ndarray:
        """Return the signed gaps about the means less `shift`, and correct `scatter` for the cells that do not move."""
        gaps = np.zeros((len(shift), 2, *self._places.shape)) if self.gaps is None else sign * self.gaps
        cross = gaps[:, 1] * shift[:, None, :]
        correction = triangles.packed(cross + cross.mT - gaps[:, 0] * shift[:, :, None] * shift[:, None, :])
        scatter += correction.sum(axis=0) if self.form == "pooled" else correction
        gaps[:, 1] += shift[:, :, None] * (sign * self.counts[:, None, None] - gaps[:, 0])
        return gaps

    def reindex_classes(self, positions: np.ndarray, classes: int) -> Moments:
        """Return the same moments among `classes` classes, with class i at positions[i]; -1 drops an empty one."""
        positions = np.asarray(positions, dtype=np.intp)
        if np.array_equal(positions, np.arange(classes)):
            return self
        moved = partial(reindex_rows, positions=positions, classes=classes)
        scatter = self.scatter if self.form == "pooled" else moved(self.scatter)
        gaps = None if self.gaps is None else moved(self.gaps)
        return Moments(self.form, moved(self.counts), moved(self.present), moved(self.means), scatter, gaps)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, giving zero where there was nothing to count."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def _sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    total = first + second
    return np.where(np.abs(total) > ROUNDING * np.abs(first), total, 0.0)


def _scatter_shape(form: Form, classes: int, columns: int) -> tuple[int, ...]:
    return (classes, columns) if form == "diagonal" else (1 if form == "pooled" else classes, triangles.cells(columns))


def _blocks(labels: np.ndarray, size: int) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each class with its rows' positions, at most `size` at a time."""
    order = smallest_dtype(labels).argsort(kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        for start in range(0, len(rows), size):
            yield int(labels[rows[0]]), rows[start : start + size]
