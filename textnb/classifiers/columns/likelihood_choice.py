"""Which likelihood suits a numeric column: the one under which each value is likeliest, given the others of its class.

Leaving one value out has a closed form for each kind, so the choice depends on no folds, order or unit.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from textnb.classifiers.columns import likelihoods

_LARGEST_GAIN = 10  # in log likelihood, so that no single value decides


def likeliest(
    parametric: Sequence[str], flexible: str, values: np.ndarray, classes: np.ndarray, bandwidth: float
) -> str:
    """Choose a kind for values that vary. The `flexible` one can take any shape, so must win by two standard errors."""
    log_gap = np.log(typical_gap(values))

    def log_probabilities(log_densities: np.ndarray) -> np.ndarray:
        # A rounded number stands for an interval, whose probability is at most 1 however high the density's spike.
        return (log_densities + log_gap).clip(max=0)

    logs = {kind: log_probabilities(_parametric(kind, values, classes)) for kind in parametric}
    best = max(parametric, key=lambda kind: logs[kind].sum())
    if flexible == "kernel":
        rival = log_probabilities(_kernel(values, classes, bandwidth))
    else:
        rival = _categorical(values, classes)
    gains = (rival - logs[best]).clip(-_LARGEST_GAIN, _LARGEST_GAIN)
    return flexible if gains.mean() > 2 * gains.std() / np.sqrt(len(gains)) else best


def typical_gap(values: np.ndarray) -> float:
    """Return the median distance between neighbouring values: the step that they are rounded to, if they are."""
    gaps = np.diff(np.unique(values))
    return float(np.median(gaps)) if len(gaps) else 0.0


def _parametric(kind: str, values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    counts = np.bincount(classes)
    means = np.bincount(classes, values) / np.maximum(counts, 1)
    others = counts[classes] - 1
    if kind != "gaussian":
        rates = ((counts * means)[classes] - values + values.mean() / 2) / (others + 0.5)
        density = likelihoods.exponential if kind == "exponential" else likelihoods.poisson
        return density(values, rates[:, None])[:, 0]
    residuals = values - means[classes]
    scatters = np.bincount(classes, residuals**2)
    shifts = residuals / np.maximum(others, 1)
    centres = np.where(others > 0, means[classes] - shifts, values.mean())
    remaining = (scatters[classes] - residuals * (residuals + shifts)).clip(0)
    variances = (remaining + likelihoods.pooled_variance(counts, means, scatters)) / (others + 1)
    return likelihoods.gaussian(values, centres[:, None], variances[:, None])[:, 0]


def _categorical(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """With add-one smoothing, a value's count in its class is just that of the others, plus one."""
    levels, places, counts = _counts(values, classes)
    return np.log(counts[classes, places] / (counts.sum(axis=1)[classes] - 1 + len(levels)))


def _kernel(values: np.ndarray, classes: np.ndarray, bandwidth: float) -> np.ndarray:
    cells, places, counts = _counts(likelihoods.lattice_cells(values, bandwidth), classes)
    points, sums = likelihoods.kernel_sums(cells, counts, bandwidth)
    at = points.searchsorted(cells)[places]
    own = likelihoods.kernel_heights(bandwidth).max()
    everyone = (sums.sum(axis=1)[at] - own) / (len(values) - 1)
    densities = (sums[at, classes] - own + everyone) / counts.sum(axis=1)[classes]
    return np.log(densities.clip(1e-12 * own))


def _counts(values: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct values, each row's position among them, and their (classes, values) counts."""
    levels, places = np.unique(values, return_inverse=True)
    counts = np.bincount(classes * len(levels) + places, minlength=(int(classes.max()) + 1) * len(levels))
    return levels, places, counts.reshape(-1, len(levels))
