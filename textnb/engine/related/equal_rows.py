"""Table rows and vectors as plain numbers, and which equal rows are copies rather than coincidences."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np

from textnb.data.categories import Categories
from textnb.data.digests import category_keys, number_keys
from textnb.data.number_columns import decimal_marks, leniently, mostly_words
from textnb.data.records import Batch

_MOST_COLUMNS = 200  # More say nothing new about whether two rows are the same.
MANY_VALUES = 30  # A column with more different fractions than this holds measurements.
_UNLIKELY = 0.05  # equal rows that chance would give
_MANY_REPEATS = 5  # of the average row


class Rows:
    """A batch's columns, read with no schema. Each is float64 numbers, or uint64 hashes of categories."""

    def __init__(self, batch: Batch, like: Rows | None = None) -> None:
        self.count = len(batch)
        self.vectors = batch.vectors
        table = {name: batch.features[name] for name in sorted(batch.features)[:_MOST_COLUMNS]}
        self._words: Collection[str] = like._words if like else {n for n in table if mostly_words(table[n], 8)}
        marks = decimal_marks({name: cells for name, cells in table.items() if name not in self._words}, {})
        self.columns = [
            leniently(cells, marks[name]) if name in marks else category_keys(Categories.of(cells))
            for name, cells in table.items()
        ]

    def each_column(self) -> Iterator[np.ndarray]:
        """Yield the table's columns, then those of the vectors that are in use."""
        dimensions = () if self.vectors is None else (column for column in self.vectors.T if column.any())
        return islice(chain(self.columns, dimensions), _MOST_COLUMNS)

    def keys(self) -> list[np.ndarray]:
        """Return the table's cells as uint64."""
        return [column if column.dtype == np.uint64 else number_keys(column) for column in self.columns]


def are_coincidences(batch: Batch, copies: np.ndarray) -> np.ndarray:
    """Do `recur_by_chance` for any distinct records. Equal texts are always copies."""
    return recur_by_chance(Rows(batch), copies) if batch.texts is None else np.zeros(len(batch), dtype=bool)


def recur_by_chance(rows: Rows, copies: np.ndarray) -> np.ndarray:
    """Say of each distinct row whether chance would repeat it, as it does a row of a few categories.

    New data will have such a row too, so its repeats are separate observations. Those of other rows are copies.
    """
    total = copies.sum()
    expected = np.full(rows.count, float(total))
    may_be_codes = total >= _MANY_REPEATS * rows.count
    for column in rows.each_column():
        values, codes = np.unique(column, return_inverse=True)
        is_measured = np.count_nonzero(values[np.isfinite(values)] % 1) > MANY_VALUES
        # A row's own copies are no evidence that its value is common.
        share = (np.bincount(codes, copies)[codes] - copies) / total
        expected *= share if is_measured else np.maximum(share, 1 / len(values))
        may_be_codes &= not is_measured
        if not may_be_codes and expected.max(initial=0) < _UNLIKELY:
            break
    # Columns that determine each other, such as a town and its postcode, repeat far more than independent ones.
    return (expected >= _UNLIKELY) | may_be_codes
