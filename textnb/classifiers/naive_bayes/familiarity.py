"""How like its training texts a text is, by measures that mean about the same at any size of model."""

import numpy as np

from textnb.stats.term_counter import Counting, typical_unit_weight
from textnb.stats.term_counts import TermCounts

_LEAST_COVERAGE = 0.05


def usual_coverage(counting: Counting, statistic: TermCounts) -> float:
    """Estimate the share of a new text's terms that are known: all but the share seen only once (Good and Turing)."""
    tally = statistic.tally
    total = float(tally.counts.sum(dtype=np.float64))
    once = typical_unit_weight(total, statistic.documents.sum()) if counting.weighting == "unit" else 1
    in_one_class = tally.counts.take(tally.bounds[:-1][np.diff(tally.bounds) == 1])
    seen_once = float(in_one_class[in_one_class < 1.5 * once].sum(dtype=np.float64))
    return max(1 - seen_once / max(total, 1), _LEAST_COVERAGE)


def familiarity(sums: np.ndarray, known: np.ndarray, occurrences: np.ndarray, usual: float) -> np.ndarray:
    """Return how much more of each text is known than is `usual`, and how far its best class stands out per term.

    Foreign text lacks the first. Text of a new class, in familiar words, lacks the second.
    """
    by_class = np.ascontiguousarray(sums.T)  # NumPy is slow along short rows.
    signals = np.empty((2, len(sums)))
    signals[0] = known
    signals[1] = (np.maximum.reduce(by_class) - np.add.reduce(by_class) / len(by_class)) / usual
    signals /= np.maximum(occurrences, 1)
    signals[0] -= usual
    return signals.T
