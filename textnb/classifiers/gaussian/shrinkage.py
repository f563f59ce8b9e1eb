"""Choosing a Gaussian model's shrinkage on held-out rows, by subtracting their moments from the whole."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from textnb.classifiers.cross_validation import with_absent_classes_last
from textnb.classifiers.gaussian.covariance import Family, Shrinkage
from textnb.classifiers.gaussian.held_out import HeldOutRows
from textnb.classifiers.gaussian.units import share_a_unit
from textnb.decide.scores import squared_errors
from textnb.decide.stacking import Stacking
from textnb.engine.folds import Fold

TUNING_ROWS = 4000  # More held-out rows than this hardly change the choice.
TUNING_WORK = 6e9  # multiplications to spend on one candidate, once it has had a fold
_TYPICAL_MARGIN = 4.0  # between the two best classes, where the search for a scale starts
_WIDEST_GAP = 12.0  # A class this far behind is out of the running. A few wild rows must not set the scale.
POOLED = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1.0)
SPHERE = (1e-5, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0)
# The amounts tried, toward the pooled covariance and toward a sphere, and the places where the search starts.
GRIDS: dict[Family, tuple[tuple[float, ...], tuple[float, ...], tuple[int, int]]] = {
    "qda": (POOLED, SPHERE, (3, 6)),
    "lda": ((1.0,), SPHERE, (0, 6)),
    "gaussian": (POOLED, (1e-5,), (3, 0)),
    "centroid": ((1.0,), (0.0, 1.0), (0, 1)),
}


def best_shrinkage(rows: HeldOutRows) -> Shrinkage:
    """Return the shrinkage of the best held-out Brier score."""
    pooled, sphere, start = GRIDS[rows.family]
    same_units = share_a_unit(rows.vectors)
    unbiased = rows.family in ("lda", "centroid")
    if rows.largest_class <= 2:
        return Shrinkage(1.0, 1.0, same_units)  # Folds would leave no class with a shape to judge.
    trials = [(fold.scored, rows.without(fold)) for fold in _tuning_folds(rows)]
    judged = np.concatenate([scored for scored, _ in trials])
    counts = rows.moments.counts
    truth = np.log(np.maximum(counts, 1e-300)), rows.classes[judged], rows.holdout.weights(counts)[judged]

    @cache
    def loss(i: int, j: int) -> float:
        shrinkage = Shrinkage(pooled[i], sphere[j], same_units, unbiased)
        scores = [covariances.densities(shrinkage).scores(rows.unseen[scored]) for scored, covariances in trials]
        return _brier_score(np.vstack(scores), *truth)

    i, j = _descend(loss, start, (len(pooled), len(sphere)))
    return Shrinkage(pooled[i], sphere[j], same_units, unbiased)


def _tuning_folds(rows: HeldOutRows) -> list[Fold]:
    """Return as many folds, and as many of their rows, as are worth scoring under each candidate."""
    diagonal = rows.moments.form == "diagonal"
    columns = rows.vectors.shape[1]
    per_row = len(rows.moments.scatter) * (columns if diagonal else columns**2)
    per_fold = 0 if diagonal else per_row * columns
    allowed = int(min(TUNING_ROWS, max(TUNING_WORK / max(per_row, 1), TUNING_ROWS / 2)))
    chosen: list[Fold] = []
    for fold in rows.folds:
        order = rows.holdout.groups[fold.scored].argsort(kind="stable")
        chosen.append(fold._replace(scored=fold.scored[order[:allowed]]))
        taken = sum(len(each.scored) for each in chosen)
        if taken >= allowed or len(chosen) * per_fold + taken * per_row > TUNING_WORK:
            break
    return chosen


def _descend(loss: Callable[[int, int], float], start: tuple[int, int], shape: tuple[int, int]) -> tuple[int, int]:
    """Walk a grid downhill along each axis in turn, until no step helps."""
    best = start
    before = None
    while best != before:
        before = best
        for down, right in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            while 0 <= (i := best[0] + down) < shape[0] and 0 <= (j := best[1] + right) < shape[1]:
                if not loss(i, j) < loss(*best) - 1e-5:
                    break
                best = i, j
    return best


def _brier_score(scores: np.ndarray, log_priors: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> float:
    """Return the Brier score at the best scale of the scores, which is calibration's to find and no merit of theirs."""
    judged = np.isfinite(scores[np.arange(len(classes)), classes])
    if not judged.any():
        return 0.0
    gaps = scores[judged] - scores[judged].max(axis=1, keepdims=True)
    gaps = with_absent_classes_last(gaps)
    margins = np.sort(-np.sort(gaps, axis=1)[:, -min(2, gaps.shape[1])])
    gaps = (gaps * _TYPICAL_MARGIN / max(margins[len(margins) // 2], 1e-9)).clip(-_WIDEST_GAP)
    truth = classes[judged], weights[judged], log_priors
    stacking = Stacking(gaps[:, :, None], *truth, np.ones(1), np.ones(1), bias_spread=1e-3)
    errors = squared_errors(gaps * max(stacking.mix[0], 0) + log_priors, classes[judged])
    return float(np.average(errors, weights=weights[judged]))
