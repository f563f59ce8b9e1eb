"""Held-out scores for a sample of the training records."""

import math
from collections.abc import Callable

import numpy as np

from textnb.decide.scores import Scores
from textnb.engine.folds import MOST_FOLDS, folds, in_proportion, leaving
from textnb.engine.sampling import MOST_ROWS, MOST_SCORES, Sample
from textnb.stats.tally import Tally, cells_of


def scored_by_folds(
    score: Callable[[np.ndarray, np.ndarray], Scores], sample: Sample, copies: np.ndarray, class_counts: np.ndarray
) -> Scores:
    """Call `score(rows, copies to leave out)` on folds of the sample that are each at most a tenth of the data."""
    copies = leaving(sample, copies)
    dealt = folds(sample, math.ceil(MOST_FOLDS * copies.sum() / max(class_counts.sum(), 1)))
    return Scores.join([score(rows, copies[rows]) for rows in dealt]).take(np.concatenate(dealt).argsort())


def expand_duplicates(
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
    return scores.take(rows), sample.digests[rows], classes
