"""Square matrices that are symmetric or triangular, kept as the rows of their lower triangles end to end."""

from functools import lru_cache

import numpy as np


def packed(matrices: np.ndarray) -> np.ndarray:
    columns = matrices.shape[-1]
    return matrices.reshape(*matrices.shape[:-2], columns**2).take(_lower(columns), axis=-1)


def symmetric(triangles: np.ndarray, columns: int) -> np.ndarray:
    return triangles.take(places(columns), axis=-1)


@lru_cache(maxsize=2)
def places(columns: int) -> np.ndarray:
    """Return where each entry of a symmetric matrix is in its triangle."""
    numbers = np.arange(columns)
    return numbers.cumsum()[np.maximum.outer(numbers, numbers)] + np.minimum.outer(numbers, numbers)


@lru_cache(maxsize=2)
def _lower(columns: int) -> np.ndarray:
    return np.flatnonzero(np.tri(columns, dtype=bool))


def cells(columns: int) -> int:
    return columns * (columns + 1) // 2
