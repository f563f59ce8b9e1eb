"""Train an ordinary model on guessed and real labels, and test the whole procedure on the real ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Classifier, Editable, Fit
from textnb.classifiers.cross_validation import held_out_rows
from textnb.classifiers.methods import train_method
from textnb.data.datasets import dataset_from_batch
from textnb.data.digests import DIGEST_RULE
from textnb.data.labels import Labels
from textnb.data.records import Batch, Dataset
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores
from textnb.engine.folds import Holdout
from textnb.engine.job import Job
from textnb.engine.sampling import Budget
from textnb.engine.summary import Summary
from textnb.engine.workers import Workers
from textnb.settings import Settings
from textnb.storage.state import Inputs, State
from textnb.training.train import state_of
from textnb.training.unlabelled.edit import recounted
from textnb.training.unlabelled.texts import UNKNOWN, Texts
from textnb.util.threads import in_threads, one_blas_thread

_FOLDS = 5
_MOST_WEIGHT = 20
_TUNING = Budget(rows=3_000, characters=1_500_000)


class Labelling(NamedTuple):
    """Under which class each of the texts is counted, and how many times."""

    classes: np.ndarray
    copies: np.ndarray


class _BriefJob(Job):
    """Counts every record, but tunes on fewer than usual: guesses are not worth fine tuning."""

    def summarize(self, counter: Any = None, budget: Budget | None = None, **options: Any) -> Summary:
        if counter and budget:
            budget = Budget(min(budget.rows, _TUNING.rows), min(budget.characters, _TUNING.characters))
        return super().summarize(counter, budget, **options)


class Trainer(NamedTuple):
    """Trains on the same texts under one labelling or another."""

    records: Batch
    names: Labels
    like: Dataset  # describes the input
    settings: Settings
    workers: Workers

    def trained(self, labelling: Labelling) -> State:
        inputs = Inputs(self.like.columns, vectors=self.like.vectors, reading_rules=DIGEST_RULE)
        return state_of(self._fit(labelling), self.settings, inputs)

    def relabelled(self, classifier: Classifier, old: Labelling, new: Labelling) -> Classifier:
        """Return what a classifier of the old labelling would be under the new, by moving counts if it can."""
        if not isinstance(classifier, Editable):
            return self._fit(new).classifier
        changed = (old.classes != new.classes) | (old.copies != new.copies)
        add, remove = (self._counted(labelling, changed) for labelling in (new, old))
        return recounted(classifier, len(self.names.names), add=add, remove=remove)

    def _counted(self, labelling: Labelling, among: np.ndarray) -> tuple[Batch, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(among & (labelling.copies > 0))
        return self.records.take(rows), labelling.classes[rows], labelling.copies[rows]

    def _fit(self, labelling: Labelling) -> Fit:
        rows = np.arange(len(self.records)).repeat(labelling.copies)
        labels = [self.names.names[number] for number in labelling.classes[rows].tolist()]
        data = dataset_from_batch(replace(self.records.take(rows), labels=labels), self.like)
        return train_method(_BriefJob(data, self.settings, self.workers, fewest_classes=1))


def labelling_of(texts: Texts, classes: np.ndarray) -> Labelling:
    """A description is counted too if nothing was guessed for its class, so that the class is not lost."""
    copies = texts.copies.copy()
    copies[texts.records :] = ~np.isin(classes[texts.records :], classes[texts.labelled : texts.records])
    return Labelling(classes, copies)


def label_weight(texts: Texts, classifier: Classifier) -> int:
    """Return how many guesses a label is worth: many, until the labels would outweigh the pool."""
    labelled = max(texts.copies[: texts.labelled].sum(), 1)
    return int(np.clip(texts.pool_size // labelled, 1, _MOST_WEIGHT)) if isinstance(classifier, Editable) else 1


def weighted(labelling: Labelling, texts: Texts, weight: int) -> Labelling:
    copies = labelling.copies.copy()
    copies[: texts.labelled] *= weight
    return Labelling(labelling.classes, copies)


def cross_validated(
    trainer: Trainer,
    texts: Texts,
    labelled: Summary,
    model: tuple[Classifier, Labelling],
    guess: Callable[[np.ndarray], np.ndarray],
) -> HeldOut | None:
    """Score each labelled record by a model for which everything, the guessing too, was done again without it."""
    classifier, whole = model
    holdout = Holdout.of(labelled.sample, labelled.copies)
    has_peers = holdout.has_peers(labelled.class_counts)
    folds = [rows for fold in holdout.folds(_FOLDS) if len(rows := fold.scored[has_peers[fold.scored]])]
    if not folds:
        return None
    with one_blas_thread():
        guesses = in_threads(trainer.workers.threads, guess, [_hidden(texts.classes, rows) for rows in folds])
    scores = [
        trainer.relabelled(classifier, whole, _without(rows, guessed, whole)).score(trainer.records.take(rows))
        for rows, guessed in zip(folds, guesses, strict=True)
    ]
    rows = np.concatenate(folds)
    classes = len(trainer.names.names)
    positions = trainer.names.positions(labelled.labels)
    columns = held_out_rows(Scores.join(scores).take(rows.argsort()), labelled.sample.take(np.sort(rows)), positions)
    counts = np.bincount(positions, labelled.class_counts, classes)
    return HeldOut.of(*columns, counts, others=whole.copies[texts.labelled :].sum())


def _hidden(classes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    known = classes.copy()
    known[rows] = UNKNOWN
    return known


def _without(rows: np.ndarray, guesses: np.ndarray, whole: Labelling) -> Labelling:
    """Return a fold's labelling. It must have the whole's classes, for its scores to have the same columns."""
    copies = whole.copies.copy()
    copies[rows] = 0
    emptied = ~np.isin(whole.classes, guesses[copies > 0])
    return Labelling(np.where(emptied, whole.classes, guesses), copies)
