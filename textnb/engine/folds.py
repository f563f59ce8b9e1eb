"""How records are held out. Equal texts are copies, but equal rows are coincidences that new data will have too."""

import numpy as np

from textnb.engine.sampling import Sample
from textnb.util.arrays import ranks_within

MOST_FOLDS = 10


def folds(sample: Sample, count: int) -> list[np.ndarray]:
    """Deal each class's records round the folds. Equal texts stay together, and equal rows part."""
    _, firsts, groups = np.unique(sample.digests, return_index=True, return_inverse=True)
    places = np.lexsort((sample.digests, sample.classes)).argsort()[firsts][groups]
    if sample.batch.texts is None:
        # A row that kept the copies that agree with it, and lost those that do not, would be flattered.
        ranks = ranks_within(groups)
        places = places + ranks
        count = max(count, min(ranks.max(initial=0) + 1, MOST_FOLDS))
    dealt = places % max(count, 1)
    return [np.flatnonzero(dealt == fold) for fold in np.bincount(dealt).nonzero()[0]]


def leaving(sample: Sample, copies: np.ndarray) -> np.ndarray:
    """Return how many copies of each record to hold out."""
    return np.ones_like(copies) if sample.batch.texts is None else copies


def in_proportion(copies: np.ndarray, most: int) -> np.ndarray:
    """Return the position of each row once for each of its copies, thinned evenly to at most `most` in all."""
    ends = copies.cumsum(dtype=np.int64)
    count = int(min(copies.sum(), most))
    return ends.searchsorted((np.arange(count) + 0.5) * (copies.sum() / max(count, 1)))
