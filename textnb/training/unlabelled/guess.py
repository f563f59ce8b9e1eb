"""Guess the class of every text in the pool."""

from __future__ import annotations

import numpy as np

from textnb.training.unlabelled.features import Features
from textnb.training.unlabelled.first_guess import examples, logistic_scores
from textnb.training.unlabelled.other import centres_of, scores_with_topics
from textnb.training.unlabelled.self_training import self_train
from textnb.training.unlabelled.texts import UNKNOWN


def guess(features: Features, known: np.ndarray, descriptions: int, other: int | None) -> np.ndarray:
    """Return the `known` classes with the unknown ones filled in. What fits none of them gets the class `other`."""
    if not (known == UNKNOWN).any():
        return known
    # Number the classes that have examples from 0. In a fold, a class with one labelled record has none.
    present = np.unique(known[known != UNKNOWN])
    numbers = np.where(known == UNKNOWN, UNKNOWN, present.searchsorted(known))
    start = examples(features.vectors, numbers, descriptions)
    if other is not None:
        clues = _clues(features, numbers, descriptions)
        scores = scores_with_topics(features, numbers, centres_of(features.vectors, *start), clues)
        present = np.append(present, np.full(scores.shape[1] - len(present), other))
    elif len(present) > 1:
        scores = self_train(features, numbers, logistic_scores(features.vectors, *start, len(present)))
    else:
        scores = np.zeros((len(known), 1))
    return np.where(known == UNKNOWN, present[scores.argmax(axis=1)], known)


def _clues(features: Features, known: np.ndarray, descriptions: int) -> np.ndarray:
    """Return how far each text is known to be of each class: by its label, or by the description's words in it."""
    records = len(known) - descriptions
    clues = (known[:, None] == np.arange(known.max() + 1)).astype(np.float32)
    overlaps = (features.terms @ features.terms[records:].T).toarray()
    overlaps[records:] = 0
    clues[records:] = 0
    np.add.at(clues.T, known[records:], (overlaps / overlaps.max(axis=0, initial=1e-9)).T)
    return clues
