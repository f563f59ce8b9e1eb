"""A linear model's held-out scores, and the penalty under which they are best."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textnb.classifiers.linear.blocks import Blocks
from textnb.classifiers.linear.losses import Loss
from textnb.classifiers.linear.solver import minimise
from textnb.engine.folds import Fold, Holdout
from textnb.engine.sampling import Sample, sample_positions
from textnb.util.threads import in_threads

FOLDS = 5
PENALTIES = tuple(10 / 4**step for step in range(9))  # for rows of about unit length
_TUNING_ROWS = 1000  # More held-out rows hardly change the choice.
_WORTHWHILE = 0.99  # A weaker penalty takes longer to fit, so it must cut the loss to this share.
# for sparse rows, whose products are slow and whose weights nobody reads
_FOLD_TOLERANCE = 0.15
_TOLERANCE = 0.06
_SMALL = 100_000  # products in one pass; this much is fitted closely, and without threads


class Fitted(NamedTuple):
    weights: np.ndarray  # (columns, outputs)
    penalty: float
    held_out: np.ndarray  # (validation rows, outputs)
    has_peers: np.ndarray  # (validation rows,) whether the model that scored each had any record of its class


@dataclass(frozen=True, eq=False)
class Problem:
    rows: Any  # (rows, columns), dense or CSR
    loss: type[Loss]
    targets: np.ndarray  # (rows, outputs) bool
    offsets: np.ndarray  # (outputs,)
    copies: np.ndarray  # (rows,)
    sample: Sample  # the record of each row
    validation_rows: np.ndarray  # the rows to find held-out scores for
    threads: int = 1
    unseen: np.ndarray | None = None  # what to score in place of the validation rows, if their embedding has seen them

    def solve(self, penalties: tuple[float, ...] = PENALTIES) -> Fitted:
        """Fit the folds and then all rows. No fold starts from weights that have seen its own rows."""
        folds = list(range(len(self._folds)))
        needed = math.ceil(_TUNING_ROWS / len(self.validation_rows) * len(folds))
        tuning = folds[: needed if len(penalties) > 1 else len(folds) // 2 * 2 or 1]  # Pairs keep two cores busy.
        penalty, fits = self._tuned(penalties, tuning)
        others = folds[len(tuning) :]
        start = sum(fits[1:], fits[0]) / len(fits)
        *rest, whole = self._fits(penalty, [*others, None], [None] * len(others) + [start])
        held_out = np.zeros((len(self.validation_rows), whole.shape[1]), dtype=whole.dtype)
        for fold, weights in enumerate(fits + rest):
            own = self._folds[fold].scored
            held_out[own] = self._validation_matrix[own] @ weights
        return Fitted(whole, penalty, held_out, self._holdout.has_peers(self._class_counts))

    def _tuned(self, penalties: tuple[float, ...], folds: list[int]) -> tuple[float, list[Any]]:
        """Weaken the penalty while that helps, each fit starting from the one before."""
        best = penalties[0]
        least = np.inf
        fits: list[Any] = [None] * len(folds)
        for penalty in penalties:
            trials = self._fits(penalty, folds, fits)
            loss = sum(map(self._held_out_loss, folds, trials))
            if loss < least:
                best = penalty
                fits = trials
            # While the penalty still flattens the model, little changes from one step to the next.
            if not loss < least * (_WORTHWHILE if penalty < 1 else 1):
                break
            least = loss
        return best, fits

    def _fits(self, penalty: float, folds: list[Any], starts: list[Any]) -> list[np.ndarray]:
        small = self.rows.size * self.targets.shape[1] < _SMALL
        dense = isinstance(self.rows, np.ndarray)
        closeness = 1000 if small else 20 if dense else 1
        spare_threads = self.threads if len(folds) == 1 else None

        def fit(fold: int | None, start: np.ndarray | None) -> np.ndarray:
            copies = self.copies if fold is None else self.copies - self._held(fold)
            # Rows of no weight do no harm, so a few are not worth a copy of all the others.
            used: Any = copies.nonzero()[0] if 0 < np.mean(copies > 0) < 0.9 else slice(None)
            rows = Blocks(self.rows if isinstance(used, slice) else self.rows[used], spare_threads)
            tolerance = (_TOLERANCE if fold is None else _FOLD_TOLERANCE) / closeness
            return minimise(rows, self._loss(used, copies), penalty, tolerance, start)

        # Sparse products release the interpreter's lock; dense ones use every core already.
        return in_threads(1 if small or dense else self.threads, fit, folds, starts)

    def _held_out_loss(self, fold: int, weights: np.ndarray) -> float:
        own = self._folds[fold].scored
        loss = self._loss(self.validation_rows[own], self._weights)
        return loss.values(self._validation_matrix[own] @ weights).sum()

    @cached_property
    def _validation_matrix(self) -> Any:
        return self.rows[self.validation_rows] if self.unseen is None else self.unseen

    def _loss(self, rows: Any, weights: np.ndarray) -> Loss:
        precision = self.rows.dtype
        return self.loss(self.targets[rows], weights[rows].astype(precision), self.offsets.astype(precision))

    def _held(self, fold: int) -> np.ndarray:
        """Return how many copies of each row this fold leaves out."""
        leaving = self._folds[fold].leaving
        return np.bincount(self._positions[leaving], self._holdout.copies[leaving], len(self.copies))

    @cached_property
    def _holdout(self) -> Holdout:
        return Holdout.of(self.sample.take(self.validation_rows), self.copies[self.validation_rows])

    @cached_property
    def _positions(self) -> np.ndarray:
        return sample_positions(self.sample, self._holdout)

    @cached_property
    def _class_counts(self) -> np.ndarray:
        return np.bincount(self.sample.classes, self.copies)

    @cached_property
    def _weights(self) -> np.ndarray:
        """What each row's held-out loss counts for."""
        return np.bincount(self.validation_rows, self._holdout.weights(self._class_counts), len(self.copies))

    @cached_property
    def _folds(self) -> list[Fold]:
        """About a fifth of the data each. A record with several labels is dealt by its rarest."""
        targets = self.targets[self._positions]
        rarest = (targets / np.maximum(targets.sum(axis=0), 1).astype(np.float32)).argmax(axis=1) + targets.any(axis=1)
        return self._holdout.folds(self._holdout.fold_count(self._class_counts, FOLDS), rarest)
