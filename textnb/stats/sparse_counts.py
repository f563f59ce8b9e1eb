"""A sparse table of counts by term and class."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.util.arrays import ranges, run_numbers


class SparseCounts:
    """The non-zero entries of a (terms, classes) table, term by term."""

    def __init__(self, bounds: np.ndarray, classes: np.ndarray, values: np.ndarray, width: int) -> None:
        self.bounds = bounds  # (terms + 1,)
        self.classes = classes  # (cells,)
        self.values = values  # (cells,)
        self.width = width  # the number of classes
        self.sizes = bounds[1:] - bounds[:-1]

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def terms(self) -> np.ndarray:
        """The term of each cell."""
        return run_numbers(self.sizes)

    def find(self, terms: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Return the positions of these cells, which must exist."""
        # A term's cells are in class order, so bisect. The more classes it has, the fewer places each can be in.
        sizes = self.sizes.take(terms)
        earliest = np.maximum(sizes - self.width + classes, 0)
        found = self.bounds.take(terms) + earliest
        left = np.minimum(classes + 1, sizes) - earliest
        pending = (left > 1).nonzero()[0]
        while len(pending):
            half = left[pending] >> 1
            found[pending] += half * (self.classes[found[pending] + half] <= classes[pending])
            left[pending] = rest = left[pending] - half
            pending = pending[rest > 1]
        return found

    def positions(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of these terms' cells, and how many each term has."""
        sizes = self.sizes.take(terms)
        return ranges(self.bounds.take(terms), sizes), sizes

    def term_sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.terms, values, minlength=len(self))

    def class_sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.classes, values, minlength=self.width)
