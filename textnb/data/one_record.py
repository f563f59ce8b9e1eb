"""Tell one record from several, for a call that takes either."""

from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

from textnb.data.records import Batch, Columns, Dataset


def is_one_record(data: Any, columns: Columns) -> bool:
    """`columns` are those that the model was trained on."""
    if isinstance(data, Dataset | Batch | Iterator) or hasattr(data, "columns"):
        return False
    if _is_cell(data):
        return True
    if isinstance(data, Mapping):
        return all(map(_is_cell, data.values()))
    if hasattr(data, "iloc") and any(name in data.index for name in ("text", *columns.text, *columns.features)):
        return True  # a row of a pandas frame
    first: Any = next(iter(data), [])
    if columns.features:
        return _is_cell(first)
    return isinstance(first, Number) and first == first  # NaN is how pandas marks a missing text.


def _is_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")
