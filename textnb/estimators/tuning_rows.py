"""The rows that a Gaussian estimator keeps to tune and calibrate itself on. Their order in the input plays no part."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.cross_validation import held_out_rows
from textnb.classifiers.gaussian.covariance import Covariances, Family, Shrinkage
from textnb.classifiers.gaussian.held_out import HeldOutRows
from textnb.classifiers.gaussian.shrinkage import best_shrinkage
from textnb.classifiers.gaussian.units import rank_keys
from textnb.data.records import Batch
from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.engine.folds import Holdout
from textnb.engine.related.group_sample import grouped_alone
from textnb.engine.sampling import Budget, Sample, pooled_sample
from textnb.stats.moments import Moments
from textnb.stats.tally import cells_of
from textnb.util.arrays import locate, row_blocks, run_offsets
from textnb.util.scramble import scrambled

BUDGET = Budget(rows=4_000)


class TuningRows(NamedTuple):
    sample: Sample
    weights: np.ndarray  # of all the copies of each row

    @classmethod
    def of(cls, vectors: np.ndarray, classes: np.ndarray, weights: np.ndarray, at_once: bool) -> TuningRows:
        """Sample some rows. If all the data comes `at_once`, the choice need not depend on the columns' units."""
        rows = (weights > 0).nonzero()[0]
        digests = _digests(vectors)
        if at_once and len(rows) > BUDGET.rows:
            keys = rank_keys(vectors, min(10 * BUDGET.rows, len(run_offsets(np.sort(digests))) - 1))
            rows = rows[_chosen(keys[rows], classes[rows], BUDGET) >= 0]
        places = _chosen(digests[rows], classes[rows], None if at_once else BUDGET)
        rows = rows[places >= 0]
        places = places[places >= 0]
        firsts = rows[np.unique(places, return_index=True)[1]]
        sample = Sample(Batch(count=len(firsts), vectors=vectors[firsts]), digests[firsts], classes[firsts])
        return cls(sample, np.bincount(places, weights[rows]))

    def after(self, earlier: TuningRows, positions: np.ndarray) -> TuningRows:
        """Pool with earlier rows, whose classes now have these `positions`."""
        vectors = Batch.join([earlier.sample.batch, self.sample.batch]).vectors
        classes = np.append(positions[earlier.sample.classes], self.sample.classes)
        return TuningRows.of(np.asarray(vectors), classes, np.append(earlier.weights, self.weights), at_once=False)

    def tuned(self, moments: Moments, family: Family) -> tuple[Shrinkage, Calibration]:
        """Return the best shrinkage for the moments of all the rows, and the calibration of its scores."""
        sample = grouped_alone(self.sample, self.weights)
        rows = HeldOutRows(moments, family, Holdout.of(sample, self.weights), np.asarray(sample.batch.vectors))
        shrinkage = best_shrinkage(rows)
        scores = rows.scores(shrinkage)
        counts = np.maximum(moments.counts, 1e-9)  # A class may be declared before it has rows.
        calibration = Calibration.fit(HeldOut.of(*held_out_rows(scores, sample), counts), counts, tapered=False)
        if not scores.evidence.any():  # With one row a class, only those rows can show the scale of the scores.
            own = Covariances(moments, family).densities(shrinkage).scores(rows.vectors)[:, moments.counts > 0]
            calibration = replace(calibration, unit=1 / max(float(own.std(axis=1).mean()), 1.0))
        return shrinkage, calibration


def _chosen(keys: np.ndarray, classes: np.ndarray, budget: Budget | None) -> np.ndarray:
    """Return each row's place in the sample that these keys give, or -1."""
    sample, _ = pooled_sample([Sample(Batch(count=len(keys)), keys, classes)], budget, classes.max() + 1)
    places, found = locate(cells_of(sample.digests, sample.classes), cells_of(keys, classes))
    return np.where(found, places, -1)


def _digests(vectors: np.ndarray) -> np.ndarray:
    factors = scrambled(np.arange(1, vectors.shape[1] + 1, dtype=np.uint64)) | 1
    cells = (scrambled(vectors[block].astype(float).view(np.uint64)) for block in row_blocks(vectors, 1 << 15))
    return scrambled(np.concatenate([np.einsum("ij,j->i", bits ^ bits >> 32, factors) for bits in cells]))
