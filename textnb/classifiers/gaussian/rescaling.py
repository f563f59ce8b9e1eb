"""Bring the held-out scores of a Gaussian model into the units of one with many more rows, or many fewer.

Few rows give noisy estimates, and the noise spreads the scores out. Calibration has to scale all of that down, so a
multiplier that suited a small model would flatten a large one's probabilities until the priors decided.
"""

import numpy as np

from textnb.classifiers.gaussian.covariance import Covariances
from textnb.classifiers.gaussian.densities import Densities

_ROWS = 400


def scale_between(old: Densities, new: Densities, population: Covariances, classes: np.ndarray) -> float:
    """Return what to multiply the old model's scores by, for them to need the same calibration as the new one's.

    Both score rows that are drawn from the `population`. `classes` is (3, classes): the number of each class that
    they share in the old model, in the new one and in the population.
    """
    if classes.shape[1] < 2:
        return 1.0
    in_old, in_new, in_population = classes
    truth = np.arange(_ROWS) % len(in_population)
    means = population.moments.means[in_population[truth]]
    rows = means + _deviations(population)
    before = _best_multiplier(old.scores(means)[:, in_old], old.scores(rows)[:, in_old], truth)
    after = _best_multiplier(new.scores(means)[:, in_new], new.scores(rows)[:, in_new], truth)
    return max(before, 0.0) / after if after > 0 else 1.0


def _deviations(population: Covariances) -> np.ndarray:
    random = np.random.default_rng(0)
    columns = len(population.centre)
    if population.moments.form == "diagonal":
        return random.normal(0, np.sqrt(population.within), (_ROWS, columns))
    return random.multivariate_normal(np.zeros(columns), population.pooled, _ROWS, check_valid="ignore", method="eigh")


def _best_multiplier(at_means: np.ndarray, at_rows: np.ndarray, truth: np.ndarray) -> float:
    """For Gaussian scores it is in proportion to the true class's mean lead, over their variance within a class."""
    lead = np.mean(at_means[np.arange(len(truth)), truth] - at_means.mean(axis=1))
    noise = at_rows - at_means
    variance = (noise - noise.mean(axis=1, keepdims=True)).var(axis=0).mean()
    return float(lead / variance) if variance else 0.0
