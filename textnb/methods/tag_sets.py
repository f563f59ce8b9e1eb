"""Multi-label records as single-label ones, so that counts, ledgers and edits work on them as they are.

A record is given once under each of its labels, and once more under a class that every record has.
"""

from __future__ import annotations

import copy
import sys
from collections.abc import Hashable
from typing import Any

import msgspec
import numpy as np

from textnb.arrays import owners
from textnb.labels import class_key
from textnb.records import Batch, Dataset, Part
from textnb.stats.tally import Tally

EVERY_LABEL = -sys.float_info.max  # It sorts before any label of the user's,
EVERY = 0  # and so has this number.


class _Spread(msgspec.Struct):
    part: Part
    exact: bool

    @property
    def size(self) -> int:
        return self.part.size

    def read(self) -> Batch:
        batch = self.part.read()
        sets = [(EVERY_LABEL, *label_set(labels, self.exact).values()) for labels in batch.labels or ()]
        spread = batch.take(owners(np.fromiter(map(len, sets), dtype=np.intp, count=len(sets))))
        spread.labels, spread.remarks = [label for labels in sets for label in labels], batch.remarks
        return spread


def spread(data: Dataset, exact: bool) -> Dataset:
    """Return the dataset with one label for each record."""
    result = copy.copy(data)
    result.parts = lambda: (_Spread(part, exact) for part in data.parts())
    result.mail = False  # Otherwise a message would be kept under its last label alone.
    return result


def label_set(labels: Any, exact: bool) -> dict[Hashable, Any]:
    """Return a record's labels by their classes. It may have several, a bare one, or none."""
    keyed = {
        class_key(label, exact): label for label in (labels if isinstance(labels, tuple | frozenset) else [labels])
    }
    keyed.pop(None, None)
    return keyed


def by_label(values: np.ndarray) -> np.ndarray:
    """Turn scores for the spread classes into each label's own."""
    return values[:, EVERY + 1 :] - values[:, : EVERY + 1]


def tag_matrix(ledger: Tally, digests: np.ndarray, classes: int) -> np.ndarray:
    """Return which labels each record has, (records, classes - 1). It has any that one of its copies has."""
    places, rows = ledger.find(digests)
    matrix = np.zeros((len(digests), classes), dtype=bool)
    matrix[rows, ledger.classes[places]] = True
    return matrix[:, 1:]
