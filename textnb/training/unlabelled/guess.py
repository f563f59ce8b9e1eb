"""Guess the class of every text in the pool."""

from __future__ import annotations

import numpy as np

from textnb.training.unlabelled.features import Features
from textnb.training.unlabelled.first_guess import first_scores
from textnb.training.unlabelled.other import guess_with_topics
from textnb.training.unlabelled.self_training import self_train
from textnb.training.unlabelled.texts import UNKNOWN


def guess(features: Features, known: np.ndarray, descriptions: int, other: int | None) -> np.ndarray:
    """Return the `known` classes with the unknown ones filled in. What fits none of them gets the class `other`.

    The last rows are the `descriptions`.
    """
    is_unknown = known == UNKNOWN
    if not is_unknown.any():
        return known
    # `other` may have no examples, so number those that do from 0.
    present = np.unique(known[~is_unknown])
    numbers = np.where(is_unknown, UNKNOWN, present.searchsorted(known))
    if other is not None:
        guesses = np.append(present, other)[guess_with_topics(features, numbers, descriptions)]
    else:
        guesses = present[self_train(features, numbers, first_scores(features.vectors, numbers, descriptions))]
    return np.where(is_unknown, guesses, known)
