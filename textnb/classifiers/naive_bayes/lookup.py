"""Compute term weights on demand, until computing all of them is cheaper."""

from collections.abc import Callable

import numpy as np

from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.util.hash_table import KeyTable

# Works out the weights of the known terms among some keys, or of all terms. The table numbers them.
Weigh = Callable[[np.ndarray | None], tuple[KeyTable, Weights]]

# The time to compute weights on demand, in units of the time for one cell when all are computed at once.
_COST_OF_A_CALL = 10_000
_COST_OF_A_KEY = 5


class Lookup:
    """Weighs just the terms that are asked for, until that has cost as much as weighing them all would have.

    So one text never waits for a large model, and a long job takes at most twice the set-up that it needs.
    """

    def __init__(self, cells: int) -> None:
        self._credit = cells
        self._all: tuple[KeyTable, Weights] | None = None

    def find(self, keys: np.ndarray, weigh: Weigh) -> tuple[np.ndarray, Weights]:
        """Return some weights, and each key's number in them: 0 if it is unknown."""
        if self._all is None:
            self._credit -= _COST_OF_A_CALL + _COST_OF_A_KEY * len(keys)
            if self._credit < 0:
                self._all = weigh(None)
        table, weights = self._all or weigh(keys)
        return table.find(keys), weights
