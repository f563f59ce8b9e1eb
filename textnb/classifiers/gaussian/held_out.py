"""Scores for some of the rows that moments summarise, from models that never saw them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.classifiers.cross_validation import in_sample_order, with_absent_classes_last
from textnb.classifiers.gaussian.covariance import Covariances, Family, Shrinkage
from textnb.classifiers.gaussian.units import rank_keys
from textnb.decide.scores import Scores
from textnb.engine.folds import Fold, Holdout, group_strata
from textnb.stats.moments import Moments

FOLDS = 5


class HeldOutRows:
    def __init__(
        self, moments: Moments, family: Family, holdout: Holdout, vectors: np.ndarray, unseen: np.ndarray | None = None
    ) -> None:
        """Take the holdout's `vectors`. `unseen` are scored in their place, if their embedding was fitted on them."""
        self.moments = moments
        self.family = family
        self.holdout = holdout if holdout.batch.texts is not None else _in_any_unit(holdout, vectors)
        self.classes = holdout.classes
        self.vectors = vectors
        self.unseen = vectors if unseen is None else unseen

    @cached_property
    def folds(self) -> list[Fold]:
        # With more folds than a class has groups, only the true class would lose a row, which gives it away.
        typical = int(np.sort(self._groups_per_class)[(len(self._groups_per_class) - 1) // 2])
        return self.holdout.folds(min(self.holdout.fold_count(self.moments.counts, FOLDS), max(typical, 2)))

    @property
    def largest_class(self) -> float:
        """About how many independent records the largest class has."""
        return self._groups_per_class.max() * self.moments.counts.sum() / self.holdout.copies.sum()

    def without(self, fold: Fold) -> Covariances:
        whole = self.moments
        rows = fold.leaving
        part = Moments.of(
            self.vectors[rows], self.classes[rows], len(whole.counts), whole.form, self.holdout.copies[rows]
        )
        rest = whole - part
        return Covariances(rest if rest.counts.any() else whole, self.family)

    def scores(self, shrinkage: Shrinkage) -> Scores:
        def score(fold: Fold) -> Scores:
            values = self.without(fold).densities(shrinkage).scores(self.unseen[fold.scored])
            return Scores(with_absent_classes_last(values), np.ones(len(values), dtype=bool))

        return in_sample_order(self.holdout, self.moments.counts, self.folds, list(map(score, self.folds)))

    @cached_property
    def _groups_per_class(self) -> np.ndarray:
        return np.unique(group_strata(self.holdout.groups, self.classes), return_counts=True)[1]


def _in_any_unit(holdout: Holdout, vectors: np.ndarray) -> Holdout:
    """Renumber the groups in an order that does not depend on the units of the columns."""
    keys = rank_keys(vectors, len(np.unique(holdout.digests)))
    ranks = np.lexsort((holdout.classes, keys)).argsort()
    return holdout._replace(groups=group_strata(holdout.groups, ranks).argsort().argsort()[holdout.groups])
