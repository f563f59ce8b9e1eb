"""The rows that a Gaussian estimator keeps to tune its shrinkage on. Their order in the input plays no part."""

from typing import NamedTuple

import numpy as np

from textnb.classifiers.gaussian.shrinkage import TUNING_ROWS
from textnb.util.arrays import row_blocks, run_offsets
from textnb.util.scramble import scrambled


class TuningRows(NamedTuple):
    vectors: np.ndarray
    labels: np.ndarray
    digests: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> "TuningRows":
        return cls(vectors, labels, _digests(vectors), weights)._sampled()

    def after(self, earlier: "TuningRows", positions: np.ndarray) -> "TuningRows":
        """Pool with earlier rows, whose classes now have these `positions`."""
        earlier = earlier._replace(labels=positions[earlier.labels])
        return TuningRows(*map(np.concatenate, zip(earlier, self, strict=True)))._sampled()

    def _sampled(self) -> "TuningRows":
        """Keep the distinct rows of lowest digest, with the weight of all their copies."""
        ascending = np.sort(self.digests[self.weights > 0])
        highest = ascending[run_offsets(ascending)[:-1][:TUNING_ROWS][-1]]
        order = ((self.digests <= highest) & (self.weights > 0)).nonzero()[0]
        order = order[np.lexsort((self.labels[order], self.digests[order]))]
        firsts = run_offsets(self.digests[order] + self.labels[order].astype(np.uint64))[:-1]
        kept = order[firsts[:TUNING_ROWS]]
        weights = np.add.reduceat(self.weights[order], firsts)[:TUNING_ROWS]
        return TuningRows(self.vectors[kept], self.labels[kept], self.digests[kept], weights)


def _digests(vectors: np.ndarray) -> np.ndarray:
    factors = scrambled(np.arange(1, vectors.shape[1] + 1, dtype=np.uint64)) | 1
    cells = (scrambled(vectors[block].astype(float).view(np.uint64)) for block in row_blocks(vectors, 1 << 15))
    return scrambled(np.concatenate([np.einsum("ij,j->i", bits ^ bits >> 32, factors) for bits in cells]))
