"""What only a whole data set, or the model, can say about a table's cells."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from msgspec.structs import replace

from textnb.data.numbers import BadCellError
from textnb.data.records import Batch, ChangedPart, Dataset
from textnb.features.table.schema import Schema


@contextmanager
def locating_bad_cells(data: Dataset) -> Iterator[None]:
    """Say where a refused cell is. It was met in a sample or in a worker, so the data is searched again."""
    try:
        yield
    except BadCellError as error:
        error.place = _place(data, error)
        raise


def _place(data: Dataset, error: BadCellError) -> str:
    before = 0
    for part in data.parts() if data.size is not None else ():  # A pipe cannot be read twice.
        batch = part.read()
        for row, cell in enumerate(batch.features.get(error.column, ())):
            if str(cell) == error.cell:
                return part.place(row) if hasattr(part, "place") else f"{data.name}, record {before + row + 1}"
        before += len(batch)
    return data.name


def with_decimal_commas_read(data: Dataset, schema: Schema | None) -> Dataset:
    """Read the columns in which training met decimal commas, as a few rows may not show that "1.000" is a thousand.

    A row is then learned and forgotten under the digest of the numbers that the model counts.
    """
    if schema is None or not any(column.decimal == "," for column in schema.columns):
        return data
    result = copy.copy(data)
    result.parts = lambda: (ChangedPart(part, partial(_with_commas_read, schema)) for part in data.parts())
    return result


def _with_commas_read(schema: Schema, batch: Batch) -> Batch:
    features = dict(batch.features)
    numbers = schema.numbers(batch.features)
    for name in (column.name for column in schema.columns if column.decimal == ","):
        features[name] = np.where(np.isnan(numbers[name]), np.array(features[name], object), numbers[name]).tolist()
    return replace(batch, features=features)
