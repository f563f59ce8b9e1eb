"""What every statistic can do. Streaming, workers, editing and cross-validation all rest on this."""

from typing import Protocol, Self

import numpy as np


class Statistic(Protocol):
    def __add__(self, other: Self) -> Self: ...

    def __sub__(self, other: Self) -> Self: ...

    def reindex_classes(self, positions: np.ndarray, classes: int) -> Self:
        """Return the same among `classes` classes, with class i at `positions[i]`; -1 drops it."""
        ...


def reindex_rows(rows: np.ndarray, positions: np.ndarray, classes: int) -> np.ndarray:
    """Do `reindex_classes` for an array with a row per class. New classes get zeros."""
    result = np.zeros((classes, *rows.shape[1:]), dtype=rows.dtype)
    result[positions[positions >= 0]] = rows[positions >= 0]
    return result
