"""Tell from the data how alike two records must be to be copies.

In clean data, many of the records that have one close neighbour have a second, and so on. Where records were copied,
the close neighbours stop short after the copies. Fainter copies can then be trusted than a fixed limit could allow.
"""

import numpy as np

MOST_TWINS = 4  # of one record
_FEWEST_COPIED = 0.15  # of the records
_MOST_WITH_ANOTHER = 0.2  # of those
_PENALTY = 2  # chance neighbours that are taken for copies, for each record that has another


def twin_distances(nearest: np.ndarray) -> np.ndarray:
    """Return how far each record's copies lie from it at most, or 0.

    `nearest` is (records, MOST_TWINS + 1): ascending distances to other records, and infinity where there are no more.
    """
    limits = np.array([_gap(nearest[:, rank], nearest[:, rank + 1]) for rank in range(MOST_TWINS)])
    return np.minimum(nearest[:, :MOST_TWINS], limits).max(axis=1)


def _gap(last: np.ndarray, following: np.ndarray) -> float:
    """Return the distance within which most records have one of these neighbours and fewest the other, or 0."""
    distances = np.sort(last[np.isfinite(last)])
    copied = distances.searchsorted(distances, side="right")
    with_another = np.sort(following).searchsorted(distances, side="right")
    # Chance too leaves the few closest pairs alone, so the fewer are copied, the cleaner the gap must be.
    is_gap = with_another / copied < np.minimum(copied / len(last) - _FEWEST_COPIED, _MOST_WITH_ANOTHER)
    gains = np.where(is_gap, copied - _PENALTY * with_another, -np.inf)
    return float(distances[gains.argmax()]) if is_gap.any() else 0.0
