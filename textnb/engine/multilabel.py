"""Multi-label records as single-label ones, so that counts, ledgers and edits work on them as they are.

A record is given once under each of its labels, and once more under a class that every record has.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from textnb.data.labels import Counted, class_key
from textnb.data.records import Batch, Dataset
from textnb.stats.tally import Tally
from textnb.util.arrays import run_numbers

EVERY = 0  # the number of the class that counts every record


def spread(data: Dataset, exact: bool) -> Dataset:
    """Return the dataset with one label for each record."""
    return data.changed(partial(_spread_batch, exact))


def _spread_batch(exact: bool, batch: Batch) -> Batch:
    sets = [(Counted.EVERY_RECORD, *label_set(labels, exact).values()) for labels in batch.labels or ()]
    result = batch.take(run_numbers(np.fromiter(map(len, sets), dtype=np.intp, count=len(sets))))
    result.labels = [label for labels in sets for label in labels]
    result.remarks = batch.remarks
    return result


def label_set(labels: Any, exact: bool) -> dict[Hashable, Any]:
    """Return a record's labels by their classes. It may have several, a bare one, or none."""
    given = labels if isinstance(labels, tuple | list | frozenset) else [labels]
    keyed = {class_key(label, exact): label.item() if isinstance(label, np.generic) else label for label in given}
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
