"""The limits of a numeric column. One slip such as 1e15 would otherwise set its mean and its variance.

The limits are fixed at training, so a cell is left out in the same way when it is learned and when it is forgotten.
"""

from __future__ import annotations

import numpy as np

# Other data may hold numbers this many times the size of any in the sample. A large sample shows the range better.
_HEADROOM = 1_000
_HEADROOM_OF_LARGE_SAMPLE = 50
_LARGE_SAMPLE = 2_000
_GAP = 20  # An outlier is this many times as far from the median as any ordinary number.
_GAP_OF_PLACEHOLDER = 100  # A number such as -999999 may fill many cells, so it must lie farther out.
_ROWS_PER_OUTLIER = 8


def limits_of(values: np.ndarray, classes: np.ndarray | None) -> tuple[float, float] | None:
    """Return the range outside which a number is taken as missing, or None if there are too few to tell."""
    filled = ~np.isnan(values)
    values = values[filled]
    centre = np.median(values)
    distances = np.abs(values - centre)
    if np.count_nonzero(distances) < _ROWS_PER_OUTLIER:
        return None
    ascending = np.sort(distances[distances > 0])
    reach = min(_ordinary_reach(ascending, _GAP), _ordinary_reach(np.unique(ascending), _GAP_OF_PLACEHOLDER))
    outlying = distances > reach
    if classes is not None and _are_a_class(outlying, classes[filled]):
        outlying[:] = False
    headroom = _HEADROOM if np.count_nonzero(distances) < _LARGE_SAMPLE else _HEADROOM_OF_LARGE_SAMPLE
    radius = min(headroom * np.abs(values[~outlying]).max(), distances[outlying].min(initial=np.inf) / 2)
    return float(centre - radius), float(centre + radius)


def _ordinary_reach(distances: np.ndarray, gap: float) -> float:
    """Return the last of the ascending distances before a wide gap that only a few lie beyond."""
    most = min(max(len(distances) // 100, 3), len(distances) // _ROWS_PER_OUTLIER)
    farthest = distances[-most - 1 :]
    gaps = np.flatnonzero(farthest[1:] > gap * farthest[:-1])
    return float(farthest[gaps[0] if len(gaps) else -1])


def _are_a_class(outlying: np.ndarray, classes: np.ndarray) -> bool:
    """Say whether most rows of some class lie out there. A rare class that is far from the rest is no slip."""
    return bool((2 * np.bincount(classes, outlying) > np.bincount(classes)).any())
