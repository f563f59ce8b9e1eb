"""How records are held out. Equal texts are copies, but equal rows are coincidences that new data will have too."""

import math
from collections.abc import Callable

import numpy as np

from textnb.arrays import ranks_within
from textnb.decide.held_out import MOST_ROWS, MOST_SCORES
from textnb.decide.scores import Scores
from textnb.sampling import Sample
from textnb.stats.tally import Tally, cells_of

_MOST_FOLDS = 10


def scored_by_folds(
    score: Callable[[np.ndarray, np.ndarray], Scores], sample: Sample, copies: np.ndarray, class_counts: np.ndarray
) -> Scores:
    """Call `score(rows, copies to leave out)` on folds of the sample that are each at most a tenth of the data."""
    copies = leaving(sample, copies)
    values, evidence = np.zeros((len(copies), len(class_counts))), np.zeros(len(copies), dtype=bool)
    for rows in folds(sample, math.ceil(_MOST_FOLDS * copies.sum() / max(class_counts.sum(), 1))):
        values[rows], evidence[rows] = score(rows, copies[rows])
    return Scores(values, evidence)


def folds(sample: Sample, count: int) -> list[np.ndarray]:
    """Deal each class's records round the folds. Equal texts stay together, and equal rows part."""
    _, firsts, groups = np.unique(sample.digests, return_index=True, return_inverse=True)
    places = np.lexsort((sample.digests, sample.classes)).argsort()[firsts][groups]
    if sample.batch.texts is None:
        # A row that kept the copies that agree with it, and lost those that do not, would be flattered.
        ranks = ranks_within(groups)
        places, count = places + ranks, max(count, min(ranks.max(initial=0) + 1, _MOST_FOLDS))
    dealt = places % max(count, 1)
    return [np.flatnonzero(dealt == fold) for fold in np.bincount(dealt).nonzero()[0]]


def leaving(sample: Sample, copies: np.ndarray) -> np.ndarray:
    """Return how many copies of each record to hold out."""
    return np.ones_like(copies) if sample.batch.texts is None else copies


def in_proportion(copies: np.ndarray, most: int) -> np.ndarray:
    """Return the position of each row once for each of its copies, thinned evenly to at most `most` in all."""
    ends, count = copies.cumsum(dtype=np.int64), int(min(copies.sum(), most))
    return ends.searchsorted((np.arange(count) + 0.5) * (copies.sum() / max(count, 1)))


def as_met(
    scores: Scores, sample: Sample, ledger: Tally, positions: np.ndarray | None = None
) -> tuple[Scores, np.ndarray, np.ndarray]:
    """Return held-out scores, digests and classes (moved to `positions`), with table rows as often as they occur."""
    rows = np.arange(len(sample.classes))
    if sample.batch.texts is None:
        copies = ledger.at(cells_of(sample.digests, sample.classes))
        rows = in_proportion(copies, min(MOST_ROWS, MOST_SCORES // scores.values.shape[1]))
        # Thinning must not lose a rare class.
        firsts = np.unique(sample.classes, return_index=True)[1]
        rows = np.append(rows, firsts[~np.isin(sample.classes[firsts], sample.classes[rows])])
    classes = sample.classes[rows] if positions is None else positions[sample.classes[rows]]
    return Scores(scores.values[rows], scores.evidence[rows]), sample.digests[rows], classes
