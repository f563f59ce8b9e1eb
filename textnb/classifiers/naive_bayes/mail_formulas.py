"""Score a message by the mean of its strong clues.

A message's terms are far from independent, so their sum grows with its length and not with its spamminess. Their mean
does not, and stays on one scale as a model grows and as mail drifts. Fixed cutoffs therefore stay cautious, where a
calibration fitted to last month's near-duplicates would be sure of next month's mistakes.
"""

from typing import NamedTuple

import numpy as np

from textnb.classifiers.naive_bayes.formulas import SMALLEST_ALPHA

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


class Recipe:
    def __init__(self, messages: np.ndarray, alpha: float) -> None:
        """Take each class's number of messages."""
        sizes = np.maximum(messages, 1).astype(np.float32)[:, None]
        self._sizes = sizes
        self._alpha = np.float32(max(alpha, SMALLEST_ALPHA))
        # Clues against a class far smaller than another are discounted: most terms had no chance to appear in it.
        trust = (sizes + 1) / (sizes + 1 + HALF_TRUSTED)
        self._trust = trust / trust.max()

    def clues(self, having: np.ndarray) -> Clues:
        """Weigh terms by how many messages of each class have them: `having` is (classes, terms)."""
        weights = np.log((having + self._alpha) / self._sizes)
        weights -= np.maximum.reduce(weights)
        seen = np.maximum.reduce(having) > 0
        strong = (np.minimum.reduce(weights) < -STRONG) & seen
        weights *= strong
        weights *= self._trust
        return Clues(weights, strong, seen)


def multipliers(strong: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return what turns the summed weights into scores, for messages with so many strong and new terms."""
    return SHARPNESS / (strong + NOVELTY * new + NEUTRAL_CLUES)
