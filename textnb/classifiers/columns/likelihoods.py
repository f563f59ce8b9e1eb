"""The likelihood of one column given the class. Each returns logarithms, shape (rows, classes)."""

from __future__ import annotations

import math

import numpy as np

from textnb.util.arrays import offsets, ranges

STEPS_PER_BANDWIDTH = 4  # the fineness of the lattice on which a kernel density counts its column
_REACH = np.arange(-5 * STEPS_PER_BANDWIDTH, 5 * STEPS_PER_BANDWIDTH + 1)


def conditional(counts: np.ndarray, alpha: float, base: np.ndarray | None = None) -> np.ndarray:
    """Normalise the last axis, after adding `alpha` a cell, shared out evenly or as `base` has it."""
    base = np.full(counts.shape[-1], 1 / max(counts.shape[-1], 1)) if base is None else base
    smoothed = counts + alpha * counts.shape[-1] * base
    totals = smoothed.sum(axis=-1, keepdims=True)
    return np.divide(smoothed, totals, out=np.broadcast_to(base, counts.shape).copy(), where=totals > 0)


def category_logs(counts: np.ndarray, alpha: float) -> np.ndarray:
    """Return a row for each category of (classes, categories) counts, one for unseen ones and one for empty cells."""
    logs = np.zeros((counts.shape[1] + 2, len(counts)))
    if counts.size:
        with np.errstate(divide="ignore"):
            logs[:-2] = np.log(conditional(counts, alpha)).T
    if counts.size and alpha:  # Without smoothing no class allows an unseen category, so it tells nothing.
        logs[-2] = np.log(alpha / (counts.sum(axis=1) + alpha * counts.shape[1]))
    return logs


def varies(counts: np.ndarray, means: np.ndarray, scatters: np.ndarray) -> bool:
    """Say whether a column with these moments by class is more than a constant and its rounding errors."""
    noise = 1e-12 * np.abs(means).max(initial=0)
    return bool(counts.any() and (np.ptp(means[counts > 0]) > noise or scatters.sum() > counts.sum() * noise**2))


def parametric(
    kind: str, counts: np.ndarray, means: np.ndarray, scatters: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Score values of a column that varies, from each class's count, mean and scatter."""
    if kind == "gaussian":
        return gaussian(values, class_means(counts, means, 1e-9), class_variances(counts, means, scatters))
    # A class that has had only zeros must not rule out all else.
    return (exponential if kind == "exponential" else poisson)(values, class_means(counts, means, 0.5))


def class_means(counts: np.ndarray, means: np.ndarray, pull: float) -> np.ndarray:
    """Move each class's mean toward the overall one, as `pull` more rows would. A class with no rows gets that mean."""
    return (counts * means + pull * (counts @ means) / counts.sum()) / (counts + pull)


def class_variances(counts: np.ndarray, means: np.ndarray, scatters: np.ndarray) -> np.ndarray:
    """Give each class one more row's worth of the pooled variance, so that none is certain of a constant."""
    return (scatters + pooled_variance(counts, means, scatters)) / (counts + 1)


def pooled_variance(counts: np.ndarray, means: np.ndarray, scatters: np.ndarray) -> float:
    """Return the variance within classes, with a trace of that between them in case every class is constant."""
    between = counts @ (means - counts @ means / counts.sum()) ** 2
    return max((scatters.sum() + 1e-3 * between) / counts.sum(), 1e-290)  # The squares of tiny numbers underflow.


def gaussian(values: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return -0.5 * ((values[:, None] - means) ** 2 / variances + np.log(2 * np.pi * variances))


def exponential(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    return -values[:, None] / means - np.log(means)


def poisson(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    distinct, rows = np.unique(values, return_inverse=True)
    log_factorials = np.array([math.lgamma(value + 1) for value in distinct.tolist()])
    return values[:, None] * np.log(means) - means - log_factorials[rows, None]


def silverman_bandwidth(values: np.ndarray, labels: np.ndarray) -> float:
    """Return the rule-of-thumb bandwidth for the spread within a class, and for a class of average size."""
    sizes = np.bincount(labels)
    residuals = values - (np.bincount(labels, values) / np.maximum(sizes, 1))[labels]
    quartile_spread = np.subtract(*np.quantile(values, [0.75, 0.25])) / 1.34
    spread = min((s for s in (residuals.std(), quartile_spread, values.std()) if s > 1e-9 * values.std()), default=1)
    return float(0.9 * spread * (len(values) / np.count_nonzero(sizes)) ** -0.2)


def lattice_cells(values: np.ndarray, bandwidth: float) -> np.ndarray:
    return np.rint(np.clip(values * (STEPS_PER_BANDWIDTH / bandwidth), -(2**52), 2**52)).astype(np.int64)


def kernel_heights(bandwidth: float) -> np.ndarray:
    """Return the Gaussian kernel at each step of the lattice within its reach."""
    return np.exp(-0.5 * (_REACH / STEPS_PER_BANDWIDTH) ** 2) / (bandwidth * math.sqrt(2 * math.pi))


def kernel_sums(cells: np.ndarray, counts: np.ndarray, bandwidth: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the lattice near the ascending cells, and (points, classes) sums of kernels on (classes, cells) counts."""
    spans = np.append(np.diff(cells).clip(max=len(_REACH)), len(_REACH))  # Gaps that no kernel reaches are closed up.
    spikes = np.zeros((len(counts), spans.sum()))
    spikes[:, offsets(spans)[:-1] - _REACH[0]] = counts
    sums = np.convolve(spikes.ravel(), kernel_heights(bandwidth), "same").reshape(spikes.shape).T
    return ranges(cells + _REACH[0], spans), sums


def kernel_curves(cells: np.ndarray, counts: np.ndarray, bandwidth: float) -> tuple[np.ndarray, np.ndarray]:
    """Return points in the column's own units, and the (points, classes) log densities there."""
    points, sums = kernel_sums(cells, counts, bandwidth)
    # Each class gets one more row, spread as all the rows are: no value rules a class out.
    densities = (sums + sums.sum(axis=1, keepdims=True) / counts.sum()) / (counts.sum(axis=1) + 1)
    return points * (bandwidth / STEPS_PER_BANDWIDTH), np.log(densities)


def kernel(values: np.ndarray, points: np.ndarray, curves: np.ndarray) -> np.ndarray:
    places = np.interp(values, points, np.arange(len(points)))
    lower = np.minimum(places.astype(np.intp), len(points) - 2)
    return curves[lower] + (places - lower)[:, None] * (curves[lower + 1] - curves[lower])
