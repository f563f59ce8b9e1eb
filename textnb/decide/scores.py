"""Log scores, and the probabilities that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class Scores(NamedTuple):
    """What a method says of some records, before calibration and priors."""

    values: np.ndarray  # (records, classes) finite log-likelihoods, up to a constant per record
    evidence: np.ndarray  # (records,) bool: False where the model knows nothing in the record
    familiarity: np.ndarray | None = None  # (records,) or (records, signals): higher if more like the training data
    suspected: np.ndarray | None = None  # (records, classes) bool: a part of the record speaks strongly for the class

    @classmethod
    def join(cls, parts: Sequence[Scores]) -> Scores:
        """Return the rows of all the parts, of which there is at least one."""
        parts = [part for part in parts if len(part.evidence)] or parts[:1]
        return parts[0] if len(parts) == 1 else cls(*map(joined, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> Scores:
        return Scores(*(taken(column, rows) for column in self))


def joined(pieces: Sequence[Any]) -> Any:
    """Join the pieces of a column. One that some rows lack, or have in another width, is of no use for the others."""
    if any(piece is None for piece in pieces):
        return None
    pieces = [piece for piece in pieces if len(piece)] or pieces[:1]
    return np.concatenate(pieces) if len({piece.shape[1:] for piece in pieces}) == 1 else None


def taken(column: np.ndarray | None, rows: np.ndarray) -> Any:
    return None if column is None else column[rows]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-700)))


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


def squared_errors(log_posteriors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return each row's Brier score, whose mean is steadier than the error rate."""
    chances = softmax(log_posteriors)
    return (chances**2).sum(axis=1) - 2 * chances[np.arange(len(classes)), classes] + 1
