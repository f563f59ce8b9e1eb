"""Gaussian classes from their moments: means, and covariances shrunk toward simpler ones."""

from __future__ import annotations

from functools import cached_property
from typing import Literal

import numpy as np

from textnb.classifiers.gaussian.densities import Correlated, Densities, Independent
from textnb.stats.moments import Form, Moments, ratio
from textnb.stats.triangles import symmetric
from textnb.util.value import Value

Family = Literal["lda", "qda", "gaussian", "centroid"]
FORMS: dict[str, Form] = {"lda": "pooled", "qda": "full", "gaussian": "diagonal", "centroid": "diagonal"}

FLOOR = 1e-10  # of a column's overall variance, added to every class's so that a singular one still has a density


class Shrinkage(Value, frozen=True, tag="Shrinkage"):
    """A class's covariance is (1 - sphere) * ((1 - pooled) * its own + pooled * the pooled one) + sphere * a sphere."""

    pooled: float = 0.0
    sphere: float = 0.0
    same_units: bool = False  # otherwise the sphere is round only once each column is divided by its pooled deviation
    unbiased: bool = False  # whether to make up for the noise in small classes' means, under a shared covariance

    def __post_init__(self) -> None:
        if not (0 <= self.pooled <= 1 and 0 <= self.sphere <= 1):
            raise ValueError("shrinkage lies between 0 and 1")


class Covariances:
    """What moments say before any shrinkage is applied. Only the classes that have rows appear."""

    def __init__(self, moments: Moments, family: Family) -> None:
        self.moments = moments
        self.family = family
        self.live = np.flatnonzero(moments.counts > 0)
        present = moments.present[self.live]
        cells = moments.present.sum(axis=0)
        self.centre = ratio((moments.present * moments.means).sum(axis=0), cells)
        self.means = np.where(present > 0, moments.means[self.live] - self.centre, 0)  # relative to the centre
        self.within = ratio(moments.squares.sum(axis=0), cells)
        overall = self.within + ratio((present * self.means**2).sum(axis=0), cells)
        self.varying = overall > np.maximum(1e-13 * np.abs(self.centre), 1e-25) ** 2
        self.overall = np.where(self.varying, overall, 1.0)
        # A column that no class varies in has no pooled variance. The more rows bear that out, the less it is given.
        guess = self.overall / np.clip(moments.counts.sum() / 2, 1, 100)
        self.units = np.where(self.varying & (self.within > FLOOR * overall), self.within, guess)

    def densities(self, shrinkage: Shrinkage) -> Densities:
        layout = len(self.moments.counts), self.live, self.centre, self.means, self.varying
        if self.moments.form == "diagonal":
            variances = self.variances(shrinkage)
            return Independent(*layout, self._biases(shrinkage, np.sum(self.within / variances[:1])), variances)
        separate = self.family == "qda" and shrinkage.pooled < 1 and shrinkage.sphere < 1
        groups = self.live.tolist() if separate else [None]
        common = np.diag(shrinkage.sphere * self._sphere(shrinkage.same_units) + FLOOR * self.overall)
        if shrinkage.sphere == 0:
            common += self._unused_directions
        whiteners = [whitener(self._covariance(group, shrinkage) + common) for group in groups]
        distance = np.vdot(whiteners[0] @ self.pooled, whiteners[0]) if shrinkage.unbiased else 0.0
        return Correlated(*layout, self._biases(shrinkage, distance), whiteners)

    def _biases(self, shrinkage: Shrinkage, distance: float) -> np.ndarray:
        """Return what to add to each class's score, so that a small class is not penalised for its noisy mean.

        A mean estimated from m rows adds about `distance / m` to every row's squared distance from it, where
        `distance` is the squared distance of a typical row from the true mean of its class.
        """
        counts = self.moments.counts[self.live]
        freedom = counts.sum() / max(counts.sum() - len(counts), 1)
        return shrinkage.unbiased * distance * freedom / (2 * np.maximum(counts, 1))

    def variances(self, shrinkage: Shrinkage) -> np.ndarray:
        """Return the diagonal families' variances, shape (live classes, columns)."""
        present = self.moments.present[self.live]
        if self.family == "centroid":
            own = np.broadcast_to(self._sphere(same_units=True), present.shape)
        else:
            share = np.where(present > 0, _pooled_share(present, shrinkage), 1)
            own = (1 - share) * ratio(self.moments.scatter[self.live], present) + share * self.within
        shrunk = (
            (1 - shrinkage.sphere) * own + shrinkage.sphere * self._sphere(shrinkage.same_units) + FLOOR * self.overall
        )
        return np.where(self.varying, shrunk, 1.0)

    def _sphere(self, same_units: bool) -> np.ndarray:
        if same_units and self.varying.any():
            return np.full(len(self.units), self.units[self.varying].mean())
        return self.units

    def _covariance(self, group: int | None, shrinkage: Shrinkage) -> np.ndarray:
        if group is None:
            return (1 - shrinkage.sphere) * self.pooled
        count = self.moments.counts[group]
        kept = 1 - shrinkage.sphere
        share = _pooled_share(count, shrinkage)
        scatter = self._matrix(self.moments.scatter[group]) if self.moments.gaps is None else self._completed[group]
        return kept * (1 - share) / count * scatter + kept * share * self.pooled

    @cached_property
    def pooled(self) -> np.ndarray:
        """The covariance within classes. With missing cells, each entry is from the rows that have both columns."""
        scatter = self._matrix(self.moments.scatter.sum(axis=0))
        count = self.moments.counts.sum()
        gaps = self.moments.gaps
        return scatter / count if gaps is None else self._valid(ratio(scatter, count - gaps[:, 0].sum(axis=0)))

    @cached_property
    def _completed(self) -> dict[int, np.ndarray]:
        """Each class's scatter as if no cell were missing. Pairs of columns that it never had take the pooled value."""
        assert self.moments.gaps is not None
        completed = {}
        for group in self.live.tolist():
            count = self.moments.counts[group]
            pairs = count - self.moments.gaps[group, 0]
            own = ratio(self._matrix(self.moments.scatter[group]), pairs)
            completed[group] = count * self._valid(np.where(pairs > 1e-9 * count, own, self.pooled))
        return completed

    def _matrix(self, triangle: np.ndarray) -> np.ndarray:
        return symmetric(triangle, len(self.centre))

    def _valid(self, covariance: np.ndarray) -> np.ndarray:
        return _without_negative_variance(covariance, np.sqrt(self.units))

    @cached_property
    def _unused_directions(self) -> np.ndarray:
        """Unit variance along the directions in which no row differs from another, as collinear columns leave.

        It is the same for every class, so it cancels, where the floor alone would magnify rounding errors.
        """
        shares = self.moments.counts[self.live] / self.moments.counts.sum()
        scale = np.sqrt(self.overall)
        values, vectors = np.linalg.eigh((self.pooled + self.means.T * shares @ self.means) / np.outer(scale, scale))
        unused = vectors[:, values < FLOOR] * scale[:, None]
        return unused @ unused.T

    def fisher(self, densities: Densities) -> tuple[np.ndarray, np.ndarray]:
        """Return the axes that best part the classes, shape (columns, axes), and each one's share of that parting.

        Along them the covariance that the `densities` share is the identity.
        """
        assert isinstance(densities, Correlated)
        whiten = densities.whiteners[0] * self.varying
        weighted = np.sqrt(self.moments.counts[self.live])[:, None] * self.means @ whiten.T
        _, spreads, directions = np.linalg.svd(weighted, full_matrices=False)
        axes = whiten.T @ directions[: len(self.live) - 1].T
        projected = self.means @ axes
        # An axis and its opposite are equally good; the class farthest out is put on the positive side.
        signs = np.where(projected.max(axis=0) >= -projected.min(axis=0) * (1 + 1e-9), 1, -1)
        return axes * signs, ratio(spreads**2, np.sum(spreads**2))[: axes.shape[1]]


def _pooled_share(rows: np.ndarray, shrinkage: Shrinkage) -> np.ndarray:
    """Return the weight of the pooled covariance in that of a class with so many rows.

    m rows give only m - 1 rows' worth of spread. With any shrinkage, the pooled covariance supplies the missing one.
    """
    lent = 1 / np.maximum(rows, 1) if shrinkage.pooled or shrinkage.sphere else np.zeros_like(rows)
    return shrinkage.pooled + (1 - shrinkage.pooled) * lent


def _without_negative_variance(covariance: np.ndarray, scale: np.ndarray) -> np.ndarray:
    # A negative eigenvalue is an error of estimation, and its size is the best guess of what lies under it.
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    vectors = vectors * scale[:, None]
    return vectors * np.abs(values) @ vectors.T


def whitener(covariance: np.ndarray) -> np.ndarray:
    """Return the lower triangular W that makes W @ covariance @ W.T the identity: the inverse Cholesky factor."""
    try:
        factor = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:  # rounding, when far larger values have been subtracted from the moments
        scale = np.sqrt(np.abs(covariance.diagonal()))
        factor = np.linalg.cholesky(_without_negative_variance(covariance, scale) + np.diag(FLOOR * scale**2))
    return _invert_lower(factor)


def _invert_lower(factor: np.ndarray) -> np.ndarray:
    """Invert in place, by halves. NumPy has no triangular solver, and importing SciPy's takes longer than this."""
    half = len(factor) // 2
    if half < 16:
        rows = factor.diagonal().copy()
        factor[:] = np.tril(np.linalg.inv(factor / rows[:, None])) / rows
    else:
        upper = _invert_lower(factor[:half, :half])
        lower = _invert_lower(factor[half:, half:])
        factor[half:, :half] = -lower @ factor[half:, :half] @ upper
    return factor
