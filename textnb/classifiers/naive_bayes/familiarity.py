"""How like its training texts a text is."""

import numpy as np


def familiarity(sums: np.ndarray, known: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """Return the share of each text's terms that are known, and how far its best class stands out for each term.

    Foreign text lacks the first. Text of a new class, in familiar words, lacks the second. Both tend to rise as a model
    learns, so a cutoff that was set before an edit errs toward flagging too few.
    """
    by_class = np.ascontiguousarray(sums.T)  # NumPy is slow along short rows.
    signals = np.empty((2, len(sums)))
    signals[0] = known
    signals[1] = np.maximum.reduce(by_class) - np.add.reduce(by_class) / len(by_class)
    signals /= np.maximum(occurrences, 1)
    return signals.T
