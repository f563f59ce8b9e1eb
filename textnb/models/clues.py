"""Score a message by the mean of its strong clues.

A message's terms are far from independent, so their sum grows with its length and not with its spamminess. Their mean
does not, and stays on one scale as a model grows and as mail drifts. Fixed cutoffs therefore stay cautious, where a
calibration fitted to last month's near-duplicates would be sure of next month's mistakes.
"""

from typing import NamedTuple

import numpy as np

from textnb.models.naive_bayes import SMALLEST_ALPHA

ALPHA = 0.01
STRONG = 1.5  # A clue counts if it is e to this power times as common in one class as in another.
NEUTRAL_CLUES = 5  # join every mean, so that a few words cannot make a sure verdict
NOVELTY = 0.25  # A new term is this much of a neutral clue, so that mail in a new language is Unsure.
HALF_TRUSTED = 25  # messages
SHARPNESS = 2.4  # from the mean to log odds


class Clues(NamedTuple):
    weights: np.ndarray  # (classes, terms) log rates, each term's best at 0; all 0 for a weak or new term
    strong: np.ndarray  # (terms,) bool
    seen: np.ndarray  # (terms,) bool


def clues(having: np.ndarray, messages: np.ndarray, alpha: float) -> Clues:
    """Weigh terms by how many of each class's `messages` have them: `having` is (classes, terms)."""
    weights = np.log((having + max(alpha, SMALLEST_ALPHA)) / np.maximum(messages, 1, dtype=having.dtype)[:, None])
    weights -= weights.max(axis=0)
    seen = having.max(axis=0) > 0
    strong = (weights.min(axis=0) < -STRONG) & seen
    weights *= strong
    weights *= _trust(messages)[:, None]
    return Clues(weights, strong, seen)


def multipliers(strong: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return what turns the summed weights into scores, for messages with so many strong and new terms."""
    return SHARPNESS / (strong + NOVELTY * new + NEUTRAL_CLUES)


def _trust(messages: np.ndarray) -> np.ndarray:
    """Discount clues against a class with far fewer messages than another: most terms had no chance to appear in it."""
    trust = (messages + 1) / (messages + 1 + HALF_TRUSTED)
    return (trust / trust.max()).astype(np.float32)
