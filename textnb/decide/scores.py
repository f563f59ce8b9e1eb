"""Log scores, and the probabilities that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Scores(NamedTuple):
    """What a method says of some records, before calibration and priors."""

    values: np.ndarray  # (records, classes) finite log-likelihoods, up to a constant per record
    evidence: np.ndarray  # (records,) bool: False where the model knows nothing in the record


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - np.maximum.reduce(scores, axis=1, keepdims=True))
    return weights / np.add.reduce(weights, axis=1, keepdims=True)


def log_sum_exp(scores: np.ndarray) -> np.ndarray:
    top = np.maximum.reduce(scores, axis=1)
    return top + np.log(np.add.reduce(np.exp(scores - top[:, None]), axis=1))


def without(scores: np.ndarray, classes: np.ndarray | int) -> np.ndarray:
    """Return the scores with one class of each row ruled out."""
    others = scores.copy("K")
    others[np.arange(len(scores)), classes] = -np.inf
    return others


def log_odds(scores: np.ndarray, classes: np.ndarray | int) -> np.ndarray:
    """Return each row's log odds of a class against all others. It stays exact where the probability rounds to 1."""
    if scores.shape[1] < 2:
        return np.zeros(len(scores))
    return scores[np.arange(len(scores)), classes] - log_sum_exp(without(scores, classes))


class Contributions(NamedTuple):
    """The parts of one record's scores. Whatever they leave out is shown as the remainder."""

    names: Sequence[str]
    values: np.ndarray  # (names, classes)
