"""Table rows and vectors as plain numbers, to tell the copies among them from coincidences."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from textnb.data.categories import Categories
from textnb.data.number_columns import decimal_marks, leniently, mostly_words
from textnb.data.records import Batch

_MOST_COLUMNS = 200  # More say nothing new about whether two rows are the same.
_MANY_VALUES = 30  # A column with more different fractions than this holds measurements.
_UNLIKELY = 0.05  # equal rows that chance would give
_MANY_REPEATS = 5  # of the average row


def are_coincidences(batch: Batch, copies: np.ndarray) -> np.ndarray:
    """Say of each distinct row whether chance would repeat it, as it does a row of a few categories.

    New data will have such a row too, so its repeats are separate observations. Those of other rows are copies.
    """
    if batch.texts is not None:
        return np.zeros(len(batch), dtype=bool)
    total = copies.sum()
    expected = np.full(len(batch), float(total))
    may_be_codes = total >= _MANY_REPEATS * len(batch)
    for codes, is_measured in islice(_columns(batch), _MOST_COLUMNS):
        sharing = np.bincount(codes, copies)
        # A row's own copies are no evidence that its value is common.
        share = (sharing[codes] - copies) / total
        expected *= share if is_measured else np.maximum(share, 1 / len(sharing))
        may_be_codes &= not is_measured
        if not may_be_codes and expected.max(initial=0) < _UNLIKELY:
            break
    # Columns that determine each other, such as a town and its postcode, repeat far more than independent ones.
    return (expected >= _UNLIKELY) | may_be_codes


def _columns(batch: Batch) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each column's cells as numbers from 0, and whether it holds measurements."""
    for name, cells in sorted(batch.features.items()):
        if mostly_words(cells, 8):
            yield Categories.of(cells).rows, False
        else:
            yield _numbered(leniently(cells, decimal_marks({name: cells}, {})[name]))
    if batch.vectors is not None:
        yield from (_numbered(column) for column in batch.vectors.T if column.any())


def _numbered(column: np.ndarray) -> tuple[np.ndarray, bool]:
    values, codes = np.unique(column, return_inverse=True)
    return codes, bool(np.count_nonzero(values[np.isfinite(values)] % 1) > _MANY_VALUES)
