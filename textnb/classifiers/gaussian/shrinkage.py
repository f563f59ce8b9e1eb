"""Choosing a Gaussian model's shrinkage on held-out rows, by subtracting their moments from the whole."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from textnb.classifiers.gaussian.covariance import Covariances, Family, Shrinkage
from textnb.features.embeddings.embedding import are_directions
from textnb.stats.moments import Moments

FOLDS = 5
TUNING_ROWS = 4000  # more held-out rows than this hardly change the choice
TUNING_WORK = 6e9  # multiplications to spend on one candidate, once it has had a fold
POOLED = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1.0)
SPHERE = (1e-5, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0)
# The amounts tried, toward the pooled covariance and toward a sphere, and the places where the search starts.
LADDERS = {
    "qda": (POOLED, SPHERE, (3, 6)),
    "lda": ((1.0,), SPHERE, (0, 6)),
    "gaussian": (POOLED, (1e-5,), (3, 0)),
    "centroid": ((1.0,), (0.0, 1.0), (0, 1)),
}


@dataclass(frozen=True, eq=False)
class ShrinkageSearch:
    """Some of the rows that the moments summarise, to be scored by models that never saw them."""

    moments: Moments
    family: Family
    vectors: np.ndarray
    labels: np.ndarray  # class numbers
    digests: np.ndarray  # equal for copies of a row, which are held out together
    weights: np.ndarray  # how much of the moments each row stands for
    unseen: np.ndarray | None = None  # what to score in place of the vectors, if their embedding has seen them

    def scores(self, shrinkage: Shrinkage) -> np.ndarray:
        """Score every row. A class that is left without rows scores minus infinity."""
        scores = np.zeros((len(self.labels), len(self.moments.counts)))
        for rows in self._folds:
            scores[rows] = self._without(rows).densities(shrinkage).scores(self._judged[rows])
        return scores

    def tune(self) -> tuple[Shrinkage, float]:
        """Return the shrinkage of least held-out log loss, and the factor that calibrates its scores."""
        pooled, sphere, start = LADDERS[self.family]
        same_units = are_directions(self.vectors)
        unbiased = self.family in ("lda", "centroid")
        if self.moments.counts.max() <= 2 and np.bincount(self.labels).max() <= 2:
            return Shrinkage(1.0, 1.0, same_units), 1.0  # Folds would leave no class with a shape to judge.
        trials = [(rows, self._without(rows)) for rows in self._tuning_folds()]
        judged = np.concatenate([rows for rows, _ in trials])
        log_priors = np.log(np.maximum(self.moments.counts, 1e-300))

        @cache
        def outcome(i: int, j: int) -> tuple[float, float]:
            shrinkage = Shrinkage(pooled[i], sphere[j], same_units, unbiased)
            scores = np.vstack([spread.densities(shrinkage).scores(self._judged[rows]) for rows, spread in trials])
            return tempered_loss(scores, log_priors, self.labels[judged], self.weights[judged])

        i, j = _descend(lambda i, j: outcome(i, j)[0], start, (len(pooled), len(sphere)))
        return Shrinkage(pooled[i], sphere[j], same_units, unbiased), outcome(i, j)[1]

    @property
    def _judged(self) -> np.ndarray:
        return self.vectors if self.unseen is None else self.unseen

    @cached_property
    def _folds(self) -> list[np.ndarray]:
        """Deal each class's distinct rows round the folds. The order of the rows plays no part."""
        distinct, copies = np.unique(self.digests, return_inverse=True)
        label = np.full(len(distinct), len(self.moments.counts))
        np.minimum.at(label, copies, self.labels)
        count = math.ceil(FOLDS * min(self.weights.sum() / self.moments.counts.sum(), 1))  # a fifth of the data each
        # With more folds than a class has rows, only the true class would lose a row, which gives it away.
        count = min(count, max(int(np.median(np.unique(label, return_counts=True)[1])), 2))
        fold = np.argsort(np.argsort(label, kind="stable"))[copies] % count
        order = np.lexsort((self.labels, self.digests))
        return [order[fold[order] == number] for number in range(min(count, len(distinct)))]

    def _tuning_folds(self) -> list[np.ndarray]:
        diagonal = self.moments.form == "diagonal"
        columns = self.vectors.shape[1]
        square = len(self.moments.scatter) * (columns if diagonal else columns**2)
        setup = 0 if diagonal else square * columns
        allowed = int(min(TUNING_ROWS, max(TUNING_WORK / max(square, 1), TUNING_ROWS / 2)))
        chosen: list[np.ndarray] = []
        for rows in self._folds:
            chosen.append(rows[np.isin(self.digests[rows], np.unique(self.digests[rows])[:allowed])])
            taken = sum(len(np.unique(self.digests[rows])) for rows in chosen)
            if taken >= allowed or len(chosen) * setup + taken * square > TUNING_WORK:
                break
        return chosen

    def _without(self, rows: np.ndarray) -> Covariances:
        rows = rows[~self._commonplace[rows]]
        whole = self.moments
        part = Moments.of(self.vectors[rows], self.labels[rows], len(whole.counts), whole.form, self.weights[rows])
        rest = whole - part
        return Covariances(rest if rest.counts.any() else whole, self.family)

    @cached_property
    def _commonplace(self) -> np.ndarray:
        """Rows so frequent, as in a table of a few categories, that new data will repeat them. They stay in."""
        copies = np.unique(self.digests, return_inverse=True)[1]
        return np.bincount(copies, self.weights)[copies] >= max(20, self.moments.counts.sum() / 20)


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


def tempered_loss(
    scores: np.ndarray, log_priors: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """Return the least log loss that multiplying the scores by one factor can give, and that factor."""
    judged = np.isfinite(scores[np.arange(len(labels)), labels])
    if not judged.any():
        return 0.0, 1.0
    scores = scores[judged]
    labels = labels[judged]
    weights = weights[judged]
    gaps = (scores - scores.max(axis=1, keepdims=True)).clip(-1e30).astype(np.float32)
    priors = np.exp(log_priors - log_priors.max()).astype(np.float32)
    truth = (np.arange(len(labels)), labels)
    shares = weights / weights.sum()
    doubt = 1 / (weights.sum() + 2)  # Laplace's rule: a few rows, all right, do not justify certainty

    def loss(log_factor: float) -> float:
        odds = np.exp(np.maximum(gaps * math.exp(log_factor), -40))  # Subnormal numbers are slow.
        right = (odds[truth] * priors[labels] / (odds @ priors)).clip(1e-12, 1 - 1e-7)
        return -float(shares @ ((1 - doubt) * np.log(right) + doubt * np.log1p(-right)))

    loss = cache(loss)
    best = 0.0
    best = min(np.arange(-12.0, 3.0, 2.0).tolist()[::-1], key=loss)
    for step in 0.5 ** np.arange(6):
        best = min(best, best - step, best + step, key=loss)
    return loss(best), float(np.exp(best))
