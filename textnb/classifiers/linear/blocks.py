"""The products that fitting a linear model spends its time on."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import Any

import numpy as np

from textnb.util.threads import in_threads

_FEWEST_CELLS = 200_000
_CELLS_PER_PAIR = 4_000_000
_MOST_PAIRS = 4


class Blocks:
    """A dense or CSR matrix. SciPy uses one core, so any `threads` share a large sparse one by blocks of rows.

    The cuts do not depend on how many threads there are, so neither does the rounding.
    """

    def __init__(self, rows: Any, threads: int | None = None) -> None:
        self.shape = rows.shape
        self.dtype = rows.dtype
        self._threads = threads or 1
        cells = getattr(rows, "nnz", 0) if threads else 0
        count = 1 if cells < _FEWEST_CELLS else 2 * min(cells // _CELLS_PER_PAIR or 1, _MOST_PAIRS)
        self._parts = [
            slice(*ends) for ends in pairwise(rows.shape[0] * number // count for number in range(count + 1))
        ]
        self._blocks = [rows] if count == 1 else [rows[part] for part in self._parts]

    def times(self, weights: np.ndarray) -> np.ndarray:
        products = self._each(lambda block, _: block @ weights)
        return products[0] if len(products) == 1 else np.concatenate(products)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        # In this order BLAS reads a dense matrix as it lies.
        return np.ascontiguousarray(reduce(iadd, self._each(lambda block, part: (values[part].T @ block).T)))

    def mean_squares(self, weights: np.ndarray) -> np.ndarray:
        """Return each column's, given a weight for each row."""
        shares = weights / (weights.sum() or 1)
        return reduce(iadd, self._each(lambda block, part: _sum_of_squares(block, shares[part])))

    def _each(self, function: Callable[[Any, slice], np.ndarray]) -> list[np.ndarray]:
        return in_threads(self._threads, function, self._blocks, self._parts)


def _sum_of_squares(rows: Any, weights: np.ndarray) -> np.ndarray:
    if isinstance(rows, np.ndarray):
        return np.einsum("i,ij,ij->j", weights, rows, rows)
    return weights @ type(rows)((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
