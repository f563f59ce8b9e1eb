"""Records that are already in memory, as a data set."""

from __future__ import annotations

import copy

import numpy as np

from textnb.data.records import Batch, Dataset, HeldPart
from textnb.util.arrays import spans
from textnb.util.utf8 import sizes_of

PART_BYTES = 1_000_000


def dataset_from_batch(batch: Batch, like: Dataset) -> Dataset:
    """Return a dataset of these records, described as `like` is."""
    sizes = np.full(len(batch), 8 + 8 * len(batch.features) + (0 if batch.vectors is None else batch.vectors.shape[1]))
    if batch.texts is not None:
        sizes += sizes_of(batch.texts)
    parts = [HeldPart(batch.slice(rows), int(sizes[rows].sum())) for rows in spans(sizes, PART_BYTES)]
    data = copy.copy(like)
    data.parts = parts.copy
    data.size = int(sizes.sum())
    data.labelled = batch.labels is not None
    return data
