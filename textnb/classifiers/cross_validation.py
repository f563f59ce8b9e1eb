"""Held-out scores for a sample of the training records."""

from collections.abc import Callable

import numpy as np

from textnb.decide.scores import Scores
from textnb.engine.folds import Fold, Holdout, in_proportion
from textnb.engine.sampling import MOST_ROWS, MOST_SCORES, Sample
from textnb.util.arrays import ranks_within
from textnb.util.scramble import scrambled


def cross_validate(holdout: Holdout, class_counts: np.ndarray, score: Callable[[Fold], Scores]) -> Scores:
    """Score the sample in folds that are each about a tenth of the data at most.

    `score` gives the scores of a fold's `scored` rows under a model that lacks its `leaving` ones.
    """
    folds = holdout.folds(holdout.fold_count(class_counts))
    return in_sample_order(holdout, class_counts, folds, list(map(score, folds)))


def in_sample_order(holdout: Holdout, class_counts: np.ndarray, folds: list[Fold], scores: list[Scores]) -> Scores:
    """Join the folds' scores. A row whose class left with it has no evidence: it cannot show how the model does."""
    joined = Scores.join(scores).take(np.concatenate([fold.scored for fold in folds]).argsort())
    return joined._replace(evidence=joined.evidence & holdout.has_peers(class_counts))


def with_absent_classes_last(values: np.ndarray) -> np.ndarray:
    """Give a class that left with the fold, and so scored minus infinity, the lowest score of the others."""
    known = np.isfinite(values)
    return np.where(known, values, values.min(axis=-1, keepdims=True, initial=np.inf, where=known))


def held_out_rows(
    scores: Scores, sample: Sample, positions: np.ndarray | None = None
) -> tuple[Scores, np.ndarray, np.ndarray, np.ndarray]:
    """Return a row for each observation: its scores, digest, class (moved to `positions`) and group."""
    rows = in_proportion(
        sample.observations, max(min(MOST_ROWS, MOST_SCORES // scores.values.shape[1]), len(sample.digests))
    )
    # Thinning must not lose a rare class.
    firsts = np.unique(sample.classes, return_index=True)[1]
    rows = np.append(rows, firsts[~np.isin(sample.classes[firsts], sample.classes[rows])])
    classes = sample.classes[rows] if positions is None else positions[sample.classes[rows]]
    groups = sample.groups[rows] + scrambled(ranks_within(rows).astype(np.uint64))
    return scores.take(rows), sample.digests[rows], classes, groups
