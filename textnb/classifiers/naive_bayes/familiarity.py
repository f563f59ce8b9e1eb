"""How like its training texts a text is."""

import numpy as np


def familiarity(sums: np.ndarray, known: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """Return the share of each text's terms that are known, and how far its best class stands out for each term.

    Foreign text lacks the first. Text of a new class, in familiar words, lacks the second.
    """
    by_class = np.ascontiguousarray(sums.T)  # NumPy is slow along short rows.
    signals = np.empty((2, len(sums)))
    signals[0] = known
    signals[1] = np.maximum.reduce(by_class) - np.add.reduce(by_class) / len(by_class)
    signals /= np.maximum(occurrences, 1)
    return signals.T


def gain(records: float, terms: float) -> float:
    """Return how much more a model knows of each term once it has so many times the records and the terms."""
    # Copies add records but no terms. Independent texts add terms at least as the square root of their number.
    return float(np.clip(records / terms, min(terms, 1), max(terms, 1)))


def after_gain(signals: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """By Heaps' law, the share of unknown terms falls as the records for each term rise. Margins rise about as fast."""
    known, margins = signals.T
    return np.column_stack([known + (1 - known.mean()) * (1 - 1 / gains), margins * gains])
