"""`X @ weights` for sparse rows, where the (terms, classes) weights are too many to hold densely."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from textnb.stats.sparse_counts import SparseCounts
from textnb.util.arrays import run_numbers, run_sizes, selected

_PIECE_BYTES = 400_000  # Gathered rows are summed while they are still in the cache.
_DENSE_SHARE = 8  # A term seen in at least one class in this many gets a row of its own.
_WIDE = 400  # `reduceat` goes down one column at a time, which is slow across this many.
_SMALL_BYTES = 32_000_000  # In a table this small, every term does.


class Weights:
    """A term's weights are the base row of its group plus its own few cells.

    Terms are numbered from 1; 0 is any unknown term, and weighs nothing. Common terms get a dense row, which is the
    quickest to add. The many rare ones stay sparse, so that memory follows the cells.
    """

    def __init__(
        self, cells: SparseCounts, values: np.ndarray, bases: np.ndarray, groups: np.ndarray | None = None
    ) -> None:
        """Take a value per cell, `bases` of shape (groups, classes), and each term's group if there are several."""
        self.cells = cells
        self.values = values
        self.bases = bases
        small = len(cells) * cells.width * values.itemsize <= _SMALL_BYTES
        common = (small | (cells.sizes * _DENSE_SHARE >= cells.width)).nonzero()[0]
        self.groups = groups = np.zeros(len(cells), dtype=np.uint8) if groups is None else groups
        # Each term's dense row, from 1; a rare term has -1 minus its group instead.
        self._row_of = np.concatenate([np.zeros(1, np.int32), -1 - groups.astype(np.int32)])
        self._row_of[common + 1] = np.arange(1, len(common) + 1)
        base_rows = np.zeros((1 + len(bases), cells.width + cells.width % 2), dtype=values.dtype)
        base_rows[1:, : cells.width] = bases
        self._rows = base_rows.take(np.append(0, groups[common].astype(np.intp) + 1), axis=0)
        row_starts = self._row_of[1:].clip(0).astype(np.intp) * base_rows.shape[1]
        np.add.at(self._rows.ravel(), row_starts.repeat(cells.sizes) + cells.classes, values)
        self._rows[0] = 0  # The rare terms' cells went here.

    def sums(self, terms: np.ndarray, bounds: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Return the summed weights of each run of terms, (runs, classes), each term times its amount."""
        if len(self._rows) == len(self._row_of):  # No term is rare.
            return row_sums(self._rows, terms, bounds, amounts)[:, : self.cells.width]
        rows = self._row_of.take(terms, mode="wrap")
        common, common_bounds = selected(rows > 0, bounds)
        rare, rare_bounds = selected(rows < 0, bounds)
        sums = row_sums(self._rows, rows[common], common_bounds, _some(amounts, common))[:, : self.cells.width]
        return sums + self._rare_sums(terms[rare] - 1, -1 - rows[rare], rare_bounds, _some(amounts, rare))

    def weighted_sums(self, terms: np.ndarray, bounds: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Do `sums` for each row of `amounts` at once, (weightings, runs, classes)."""
        if len(self._rows) == len(self._row_of):
            return _products(self._rows, terms, bounds, amounts)[:, :, : self.cells.width]
        rows = self._row_of.take(terms)
        sums = _products(self._rows, rows.clip(0), bounds, amounts)[:, :, : self.cells.width]
        rare, bounds = selected(rows < 0, bounds)
        return sums + [self._rare_sums(terms[rare] - 1, -1 - rows[rare], bounds, each[rare]) for each in amounts]

    def _rare_sums(
        self, terms: np.ndarray, groups: np.ndarray, bounds: np.ndarray, amounts: np.ndarray | None
    ) -> np.ndarray:
        runs = run_numbers(bounds[1:] - bounds[:-1])
        count = len(bounds) - 1
        width = self.cells.width
        in_group = np.bincount(runs * len(self.bases) + groups, amounts, minlength=count * len(self.bases))
        own, sizes = self.cells.positions(terms)
        places = (runs * width).repeat(sizes) + self.cells.classes.take(own)
        values = self.values.take(own) if amounts is None else self.values.take(own) * amounts.repeat(sizes)
        sums = np.bincount(places, values, minlength=count * width).reshape(count, width)
        return sums + np.einsum("rg,gc->rc", in_group.reshape(count, len(self.bases)), self.bases)

    def of(self, terms: np.ndarray) -> np.ndarray:
        """Return these terms' weights, (terms, classes)."""
        rows = self._row_of.take(terms)
        weights = self._rows.take(rows, axis=0, mode="clip")[:, : self.cells.width]
        rare = (rows < 0).nonzero()[0]
        own, sizes = self.cells.positions(terms[rare] - 1)
        weights[rare] = self.bases[-1 - rows[rare]]
        weights[rare.repeat(sizes), self.cells.classes.take(own)] += self.values.take(own)
        return weights


def _some(amounts: np.ndarray | None, positions: np.ndarray) -> np.ndarray | None:
    return None if amounts is None else amounts[positions]


def _products(table: np.ndarray, rows: np.ndarray, bounds: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Pad runs of about one size to the same size, so that BLAS can multiply each run's amounts by its rows."""
    sizes = run_sizes(bounds)
    sums = np.zeros((len(sizes), len(amounts), table.shape[1]), dtype=table.dtype)
    bands = np.ceil(2 * np.log2(sizes + 1))
    for band in set(bands[sizes > 0].tolist()):
        runs = (bands == band).nonzero()[0]
        steps = np.arange(sizes[runs].max())
        places = bounds[runs, None] + steps
        chosen = rows.take(places, mode="clip") * (steps < sizes[runs, None])  # Row 0 weighs nothing.
        sums[runs] = amounts.take(places, axis=1, mode="clip").swapaxes(0, 1) @ table.take(chosen, axis=0)
    return sums.swapaxes(0, 1)


def padded(table: np.ndarray) -> np.ndarray:
    """Return a table as `row_sums` takes it: float32, with an even number of columns."""
    result = np.zeros((len(table), table.shape[1] + table.shape[1] % 2), dtype=np.float32)
    result[:, : table.shape[1]] = table
    return result


def row_sums(table: np.ndarray, rows: np.ndarray, bounds: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
    """Sum each run of the table's `rows`, each times its amount. The table has an even number of columns."""
    # As complex numbers, two columns are added in each pass.
    paired = np.promote_types(table.dtype, np.complex64)
    sums = np.zeros((len(bounds) - 1, table.shape[1] // 2), dtype=np.complex128)
    filled = (bounds[1:] != bounds[:-1]).nonzero()[0]
    starts = bounds[filled]
    step = _PIECE_BYTES // (table.shape[1] * table.itemsize or 1) + 1
    for start in range(0, len(rows), step):
        piece = table.take(rows[start : start + step], axis=0, mode="wrap")
        if amounts is not None:
            piece *= amounts[start : start + step, None]
        first, last = starts.searchsorted((start, start + step - 1), side="right").tolist()
        cuts = starts[first - 1 : last] - start
        cuts[0] = 0
        if table.shape[1] < _WIDE:
            sums[filled[first - 1 : last]] += np.add.reduceat(piece.view(paired), cuts, axis=0)
            continue
        for run, (top, bottom) in zip(filled[first - 1 : last], pairwise([*cuts, None]), strict=True):
            sums[run] += np.add.reduce(piece[top:bottom]).view(paired)
    return sums.view(np.float64)
