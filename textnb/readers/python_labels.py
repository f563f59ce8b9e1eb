"""The labels that Python callers pass: a sequence, a column's name, yes or no columns, or a matrix of 0 and 1."""

from __future__ import annotations

from itertools import compress
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.data.frames import Table, column_of, listed_values, table_of
from textnb.data.labels import class_key
from textnb.data.records import Batch, Dataset
from textnb.readers.columns.labels import LabelLayout
from textnb.readers.columns.ticks import hold_names, is_yes_or_no, named, ticked

_CELLS_COMPARED_FIRST = 100


class GivenLabels(NamedTuple):
    values: list[Any]  # one a record; a tuple where a record may have several
    names: tuple[str, ...] = ()  # of the columns that they came from
    multi_label: bool = False  # whether their layout shows that


def given_labels(labels: Any, table: Table | None) -> GivenLabels:
    if table is not None and isinstance(labels, str | int):
        return _of_column(column_of(table, str(labels)), (str(labels),))
    if table is not None and _are_names(labels, table):
        return _of_columns({name: column_of(table, name) for name in labels})
    if hasattr(labels, "columns"):
        return _of_columns(table_of(labels) or {}, has_names=all(isinstance(name, str) for name in _header(labels)))
    name = getattr(labels, "name", None)
    column = labels.toarray() if hasattr(labels, "toarray") else labels
    return _of_column(column, (name,) if isinstance(name, str) else ())


def _of_column(labels: Any, names: tuple[str, ...]) -> GivenLabels:
    values = _each(labels)
    if _are_indicators(values, is_array=getattr(labels, "ndim", 1) == 2):
        return GivenLabels([tuple(compress(range(len(row)), row)) for row in values], names, multi_label=True)
    if _has_objects(values):
        cells = [list(cell) if isinstance(cell, tuple) else cell for cell in values]
        layout = LabelLayout.of(cells, None)
        sets = layout.label_sets(cells)
        return GivenLabels(sets if layout.several else ["".join(one) for one in sets], names, layout.several)
    return GivenLabels(values, names)


def _has_objects(values: list[Any]) -> bool:
    """Whether any record has a dictionary, such as spaCy's scores, or a list of them."""
    kinds = set(map(type, values))
    return dict in kinds or (tuple in kinds and any(dict in map(type, one) for one in values if type(one) is tuple))


def with_label_sets(data: Dataset, multi_label: bool | None) -> Dataset:
    """Read strings such as "a, b" as the command line would, where only the model or a keyword says `multi_label`."""
    if not multi_label or data.multi_label:
        return data
    result = data.changed(_split_labels)
    result.multi_label = True
    return result


def _split_labels(batch: Batch) -> Batch:
    """Beside real lists, a string is one label."""
    cells = batch.labels or ()
    if not all(isinstance(cell, str) or class_key(cell, exact=True) is None for cell in cells) or not any(cells):
        return batch
    texts = [cell if isinstance(cell, str) else "" for cell in cells]
    return replace(batch, labels=LabelLayout.of(texts, multi_label=True).label_sets(texts))


def column_equal_to(labels: GivenLabels, table: Table) -> str | None:
    """Find the column of labels that were passed without their name. As a feature, it would give the answers away."""
    start = labels.values[:_CELLS_COMPARED_FIRST]
    alike = (name for name, cells in table.items() if _each(cells[:_CELLS_COMPARED_FIRST]) == start)
    return next((name for name in alike if _each(table[name]) == labels.values), None)


def _each(labels: Any) -> list[Any]:
    values = listed_values(labels)
    lists = {kind for kind in set(map(type, values)) if issubclass(kind, list | set | np.ndarray)}
    return [tuple(label) if type(label) in lists else label for label in values] if lists else values


def _are_names(labels: Any, table: Table) -> bool:
    """Tell a list of columns from a list of labels, which has one for each row."""
    if isinstance(labels, str) or not hasattr(labels, "__len__") or getattr(labels, "ndim", 1) != 1:
        return False
    if not 0 < len(labels) <= len(table) or not all(isinstance(name, str) for name in labels):
        return False
    found = [listed_values(table[name]) for name in set(labels) if name in table]
    if not found or len(labels) != len(found[0]):
        return bool(found)
    return len(found) == len(labels) > 1 and all(map(is_yes_or_no, found))


def _header(frame: Any) -> Any:
    return getattr(frame, "column_names", frame.columns)


def _of_columns(columns: Table, has_names: bool = True) -> GivenLabels:
    """A frame's columns may go by number. Then they must not be mistaken for the data's columns of those numbers."""
    names = tuple(columns) if has_names else ()
    if len(columns) == 1:
        return _of_column(next(iter(columns.values())), names)
    cells = {name: listed_values(cells) for name, cells in columns.items()}
    return GivenLabels(named(cells) if hold_names(cells) else ticked(cells), names, True)


def _are_indicators(rows: list[Any], is_array: bool) -> bool:
    """Say whether the labels are a matrix of zeros and ones, with a column for each label."""
    if not rows or not all(isinstance(row, tuple) and len(row) == len(rows[0]) > 1 for row in rows):
        return False
    if not all(isinstance(cell, Number | np.bool_) and cell in (0, 1) for row in rows for cell in row):
        return False
    return is_array or set(rows) != {(0, 1)}  # In a list, that row alone could be the labels 0 and 1.
