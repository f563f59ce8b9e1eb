"""Scoring rows under Gaussian classes. A NaN cell is missing, and is integrated out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from textnb.util.arrays import row_blocks

BLOCK_CELLS = 1 << 18  # rows are scored this many cells at a time, which stay in the processor's cache
SMALL_SYSTEM = 32  # missing cells; more are mostly a one-hot column, which many rows lack alike
BAND = 96  # rows of a triangular matrix that are multiplied at once, so that most of its zeros are skipped


@dataclass(frozen=True, eq=False)
class Densities:
    classes: int
    live: np.ndarray  # the classes that have rows; the other arrays describe only these
    centre: np.ndarray  # (columns,)
    means: np.ndarray  # (live, columns), relative to the centre
    varying: np.ndarray  # (columns,); the others were constant in training, and are ignored
    biases: np.ndarray  # (live,)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """Return log-likelihoods, shape (rows, classes), up to a term that is the same across each row."""
        scores = np.full((len(vectors), self.classes), -np.inf)
        for block in row_blocks(vectors, BLOCK_CELLS):
            scores[block, self.live] = self._block_scores(vectors[block]) + self.biases
        return scores

    def draw(self, classes: np.ndarray) -> np.ndarray:
        """Return a random row of each of these live classes, the same at every call."""
        noise = np.random.default_rng(0).normal(size=(len(classes), len(self.centre)))
        return self.mean_rows(classes) + self._deviations(noise, self.live.searchsorted(classes))

    def mean_rows(self, classes: np.ndarray) -> np.ndarray:
        return self.centre + self.means[self.live.searchsorted(classes)]

    def _centred(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self.centre
        centred[:, ~self.varying] = 0
        return centred

    def _block_scores(self, vectors: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _deviations(self, noise: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Give each row of white noise the covariance of a live class."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Independent(Densities):
    variances: np.ndarray  # (live, columns)

    @cached_property
    def _coefficients(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of a cell's square, of the cell, and of its presence, each of shape (columns, live)."""
        constant = -0.5 * (self.means**2 / self.variances + np.log(self.variances))
        return -0.5 / self.variances.T, (self.means / self.variances).T, constant.T

    def _block_scores(self, vectors: np.ndarray) -> np.ndarray:
        square, linear, constant = self._coefficients
        centred = self._centred(vectors)
        missing = np.isnan(centred)
        scores = constant.sum(axis=0)
        if missing.any():
            centred[missing] = 0
            scores = ~missing @ constant
        return scores + centred @ linear + np.square(centred, out=centred) @ square

    def _deviations(self, noise: np.ndarray, places: np.ndarray) -> np.ndarray:
        return noise * np.sqrt(self.variances[places])


@dataclass(frozen=True, eq=False)
class Correlated(Densities):
    whiteners: list[np.ndarray]  # inverse Cholesky factors: one for each live class, or one that all share

    def _block_scores(self, vectors: np.ndarray) -> np.ndarray:
        centred = self._centred(vectors)
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self._linear(centred) if len(self.whiteners) == 1 else self._quadratic(centred, vectors.dtype)
        holed = np.flatnonzero(~np.isfinite(scores.sum(axis=1)))  # by a missing cell, or by single precision's range
        for place in range(len(self.live)) if len(holed) else ():
            scores[holed, place] = self._marginal(centred[holed], place)
        return scores

    def _deviations(self, noise: np.ndarray, places: np.ndarray) -> np.ndarray:
        for group, whiten in enumerate(self.whiteners):
            rows = places % len(self.whiteners) == group
            noise[rows] = np.linalg.solve(whiten, noise[rows].T).T
        return noise

    @cached_property
    def hyperplanes(self) -> tuple[np.ndarray, np.ndarray]:
        """Under a shared covariance, the weights of the centred columns, (columns, live), and the biases."""
        whitened = self.means @ self.whiteners[0].T
        return (whitened @ self.whiteners[0]).T, -0.5 * (whitened**2).sum(axis=1)

    def _linear(self, centred: np.ndarray) -> np.ndarray:
        weights, bias = self.hyperplanes
        return centred @ weights + bias

    def _quadratic(self, centred: np.ndarray, given: np.dtype) -> np.ndarray:
        # Single precision is twice as fast, and is used when the rows have no more than that themselves.
        dtype = np.result_type(given, np.float32)
        columns = np.ones((centred.shape[1] + 1, len(centred)), dtype)
        columns[1:] = centred.T
        distances = np.zeros((len(self.live), len(centred)))
        for distance, bands in zip(distances, self._bands(dtype), strict=True):
            for band in bands:
                whitened = band @ columns[: band.shape[1]]
                distance += np.einsum("ij,ij->j", whitened, whitened)
        return self._log_scales - 0.5 * distances.T

    def _bands(self, dtype: np.dtype) -> list[list[np.ndarray]]:
        """Each whitener in bands of rows, behind a first column that subtracts the class's mean."""
        known = self.__dict__.setdefault("_known_bands", {})
        if dtype not in known:
            cuts = list(pairwise([*range(0, len(self.centre), BAND), len(self.centre)]))
            known[dtype] = [
                [np.hstack([-(whiten[a:b] @ mean)[:, None], whiten[a:b, :b]], dtype=dtype) for a, b in cuts]
                for whiten, mean in zip(self.whiteners, self.means, strict=True)
            ]
        return known[dtype]

    @cached_property
    def _log_scales(self) -> np.ndarray:
        return np.array([np.log(whiten.diagonal()).sum() for whiten in self.whiteners])

    def _marginal(self, centred: np.ndarray, place: int) -> np.ndarray:
        """Return the log-likelihood, under one live class, of the cells that are present."""
        group = place % len(self.whiteners)
        filled, log_scales = _likeliest_filling(centred - self.means[place], self._precisions[group])
        return self._log_scales[group] - log_scales - 0.5 * ((filled @ self.whiteners[group].T) ** 2).sum(axis=1)

    @cached_property
    def _precisions(self) -> list[np.ndarray]:
        return [whiten.T @ whiten for whiten in self.whiteners]


def _likeliest_filling(deviations: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, ...]:
    """Put each missing cell at its conditional mean, and return half the log-determinant of those cells' precision.

    The marginal density of the other cells is the full density at that point, divided by the latter's exponential.
    """
    missing = np.isnan(deviations)
    filled = np.where(missing, 0, deviations)
    log_scales = np.zeros(len(deviations))
    gaps = missing.sum(axis=1)
    pull = filled @ precision
    for count in np.unique(gaps[gaps > 0]):
        rows = np.flatnonzero(gaps == count)
        for some in _systems(missing, rows, count):
            cells = np.nonzero(missing[some[:, 0]])[1].reshape(len(some), count)
            among = precision[cells[:, :, None], cells[:, None, :]]
            places = (some[:, None, :], cells[:, :, None])
            filled[places] = -np.linalg.solve(among, pull[places])
            log_scales[some] = 0.5 * np.linalg.slogdet(among)[1][:, None]
    return filled, log_scales


def _systems(missing: np.ndarray, rows: np.ndarray, count: int) -> list[np.ndarray]:
    """Deal rows that each lack `count` cells into batches, shape (systems of equations, rows that share one)."""
    if count <= SMALL_SYSTEM:
        return np.array_split(rows[:, None], 1 + len(rows) * count**2 // BLOCK_CELLS)
    patterns = np.unique(np.packbits(missing[rows], axis=1), axis=0, return_inverse=True)[1].ravel()
    return [rows[patterns == pattern][None] for pattern in range(patterns.max() + 1)]
