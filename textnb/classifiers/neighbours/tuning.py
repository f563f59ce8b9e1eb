"""Choose the number of neighbours, or the bandwidth, on held-out points."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.cross_validation import in_sample_order
from textnb.classifiers.gaussian.centroids import held_out_familiarity
from textnb.classifiers.neighbours.classifier import NeighboursClassifier, scaled_rows
from textnb.decide.scores import Scores, squared_errors
from textnb.engine.folds import Fold, Holdout

TUNING_ROWS = 1_000


class HeldOutPoints:
    """Scores some of the stored points by the others, fold by fold."""

    def __init__(
        self, classifier: NeighboursClassifier, holdout: Holdout, points: np.ndarray, rows: np.ndarray
    ) -> None:
        """Take for each record of the holdout which stored point it is, and its row before it was scaled or filled."""
        self._classifier = classifier
        self._holdout = holdout
        self._points = points
        self._rows = classifier.points.rows[points] * classifier.scale + classifier.centre
        self._unseen = classifier.embedding.as_if_new(rows)
        self._evidence = classifier.embedding.evidence(self._unseen[: holdout.scored])
        self._folds = holdout.folds(holdout.fold_count(classifier.class_sizes))

    def best(self, choices: list[Any]) -> tuple[Any, Scores]:
        """Return the number of neighbours or the bandwidth that does best, and the scores under it."""
        sizes = self._classifier.class_sizes
        # One search serves every number of neighbours, but each bandwidth costs a pass over all pairs.
        step = 1 if self._classifier.neighbours or len(choices) == 1 else max(self._holdout.scored // TUNING_ROWS, 1)
        trials = [self._scores(fold, choices, step) for fold in self._folds]
        judged = np.concatenate([fold.scored[::step] for fold in self._folds])
        classes = self._holdout.classes[judged]
        weights = (self._holdout.weights(sizes) * self._holdout.has_peers(sizes) * self._evidence)[judged]
        best = np.argmin([squared_errors(values + np.log(sizes), classes) @ weights for values in np.hstack(trials)])
        if step == 1:
            return choices[best], self._joined([values[best] for values in trials])
        return choices[best], self._joined([self._scores(fold, [choices[best]], 1)[0] for fold in self._folds])

    def _scores(self, fold: Fold, choices: list[Any], step: int) -> np.ndarray:
        whole = self._classifier
        rest = replace(
            whole, points=whole.points.without(self._points[fold.leaving], self._holdout.copies[fold.leaving])
        )
        return rest.trying(choices, scaled_rows(self._unseen[fold.scored[::step]], whole.centre, whole.scale))

    def _joined(self, values: list[np.ndarray]) -> Scores:
        whole = self._classifier
        parts = [Scores(part, self._evidence[fold.scored]) for fold, part in zip(self._folds, values, strict=True)]
        scores = in_sample_order(self._holdout, whole.class_sizes, self._folds, parts)
        signals = held_out_familiarity(whole.centroids, whole.class_sizes, self._holdout, self._rows, self._unseen)
        return scores._replace(familiarity=signals)
