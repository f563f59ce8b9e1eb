"""Score a message by the strong clues in its headers and in its body, each averaged apart.

A message's terms are far from independent, so their sum grows with its length and not with its spamminess. Their mean
does not, and stays on one scale as a model grows and as mail drifts. Fixed cutoffs therefore stay cautious, where a
calibration fitted to last month's near-duplicates would be sure of next month's mistakes.

`benchmarks/mail.py constants` shows what a change to each constant does on each split.
"""

import numpy as np

from textnb.decide.scores import softmax

ALPHA = 0.01
STRONG = 2.0  # A term is a clue if it is e to this power times as common in one class as in another.
NEUTRAL_CLUES = 5  # join every mean, so that a few words cannot make a sure verdict
HALF_TRUSTED = 25  # Clues against a class of so few messages count half.
SHARPNESS = 4.0  # multiplies the log odds
# A class is suspected, whatever the score, if a stretch of clues or a whole section speaks for it.
STRETCH = 15  # consecutive clues
LEANING = 0.6  # the probability that the section gives it

_TINY = 1e-9


def trust(messages: np.ndarray) -> np.ndarray:
    """Discount the clues against a class far smaller than another: most terms had no chance to appear in it."""
    sizes = np.maximum(messages, 1).astype(np.float32)[:, None] + 1
    shares = sizes / (sizes + HALF_TRUSTED)
    return shares / shares.max()


def section_probabilities(sums: np.ndarray, clues: np.ndarray) -> np.ndarray:
    """Return the probabilities that the body and the headers each give.

    `sums` of log ratios is (messages, 2, classes), and the numbers of `clues` are (messages, 2, 1).
    """
    means = sums / (clues + NEUTRAL_CLUES)
    return softmax(means.reshape(-1, sums.shape[2])).reshape(sums.shape)


def section_weights(clues: np.ndarray) -> np.ndarray:
    """Return how much the body and the headers each count. A section with few clues counts less."""
    weights = clues / (clues + NEUTRAL_CLUES) + _TINY
    return weights / weights.sum(axis=1, keepdims=True)


def pooled(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the scores. Probabilities are averaged, so no amount of filler in the body outvotes the headers."""
    return SHARPNESS * np.log((probabilities * weights).sum(axis=1) + _TINY)


def is_better_reading(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Say where a part of the body leans to the headers' class, and more than the whole does.

    Both are `section_probabilities`.
    """
    favoured = np.arange(len(whole)), 0, whole[:, 1].argmax(axis=1)
    return part[favoured] > np.maximum(whole[favoured], LEANING)


def strong_stretches(weights: np.ndarray, messages: np.ndarray, count: int) -> np.ndarray:
    """Say for which classes each message has a run of clues whose mean is itself strong, (messages, classes).

    `weights` is (classes, clues), in reading order. Innocent text added to spam lowers the mean of the whole message,
    but not the mean of a run that lies within the spam's own text.
    """
    totals = np.cumsum(weights, axis=1, dtype=float)
    sums = totals[:, STRETCH:] - totals[:, :-STRETCH]
    is_near_best = sums > np.maximum.reduce(sums) - STRONG * STRETCH
    is_strong = is_near_best & ((np.add.reduce(is_near_best) == 1) & (messages[STRETCH:] == messages[:-STRETCH]))
    found = np.zeros((count, len(weights)), dtype=bool)
    for column, runs in zip(found.T, is_strong, strict=True):
        column[messages[STRETCH:][runs]] = True
    return found
