"""What Python callers pass, as records."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.data.datasets import dataset_from_batch
from textnb.data.frames import Table, checked_texts, evident_text, is_prose, listed_values, table_batch, table_of
from textnb.data.records import Batch, Columns, Dataset
from textnb.errors import InputError

Embed = Callable[[list[str]], Any]


def as_batch(data: Any, labels: Any = None, columns: Columns | None = None) -> Batch:
    """Take texts, raw messages, a matrix of vectors or a table. A table's `labels` may be the name of a column."""
    table = None
    if isinstance(data, Batch):
        batch = replace(data)
    elif (table := table_of(data := _settled(data))) is not None:
        batch = table_batch(table, columns)
    else:
        batch = _records(data, columns)
    if labels is not None:
        batch.labels = _labels(labels, table)
        if len(batch.labels) != len(batch):
            raise InputError(f"there are {len(batch):,} records but {len(batch.labels):,} labels")
    return batch


def as_texts(data: Any) -> list[str]:
    return checked_texts(listed_values(data))


def as_dataset(data: Any, labels: Any = None, columns: Columns | None = None) -> Dataset:
    if isinstance(data, Dataset):
        return data if labels is None else dataset_from_batch(as_batch(data.collect(), labels), like=data)
    return _described(as_batch(data, labels, columns))


def as_training_data(data: Any, labels: Any, text: str | Iterable[str], needs_features: bool) -> Dataset:
    """Work out which columns of a table are text and which features. The one that holds the labels is neither."""
    if isinstance(data, Dataset | Batch) or (table := table_of(data := _settled(data))) is None:
        return as_dataset(data, labels)
    values = None if labels is None else _labels(labels, table)
    label = _label_column(table, labels, values)
    table = {name: cells for name, cells in table.items() if name != label}
    texts = (text,) if isinstance(text, str) else tuple(text)
    if not texts and not (needs_features and len(table) == 1):
        texts = tuple(name for name in evident_text(table) if name == "text" or is_prose(table[name]))
    columns = Columns(text=texts, features=tuple(name for name in table if name not in texts))
    dataset = _described(as_batch(table_batch(table, columns), values), texts)
    if label not in (None, _name_of(labels)):
        dataset.notes.append(f"the column {label!r} equals the labels, so it is not used as a feature")
    return dataset


def as_vectors(rows: Any) -> np.ndarray:
    try:
        vectors = np.asarray(rows)
    except ValueError:
        raise InputError("the rows differ in length; each record needs the same number of values") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf":
        raise InputError(f"vectors must be a matrix of numbers, a row per record, not {vectors.dtype} {vectors.shape}")
    return vectors


def _described(batch: Batch, text: tuple[str, ...] = ()) -> Dataset:
    columns = Columns(text=text, features=tuple(batch.features))
    kind = Dataset(list, columns=columns, mail=batch.digests is not None, vectors=batch.vectors is not None)
    return dataset_from_batch(batch, like=kind)


def _settled(data: Any) -> Any:
    """Run a generator, so that its first record can be looked at."""
    return list(data) if isinstance(data, Iterator) else data


def _records(data: Any, columns: Columns | None) -> Batch:
    if getattr(data, "ndim", 1) == 2:
        if data.dtype.kind in "biuf":
            return Batch(count=data.shape[0], vectors=as_vectors(data))
        data = data[:, 0] if data.shape[1] == 1 else data
    items = listed_values(data)
    first = items[0] if items else ""
    if isinstance(first, bytes):
        from textnb.readers.mbox import read_messages

        return read_messages(items)
    if isinstance(first, list | tuple | np.ndarray):
        return _rows(items, columns or Columns())
    if (table := table_of(items)) is not None:
        return table_batch(table, columns)
    return Batch(count=len(items), texts=checked_texts(items))


def _rows(rows: list[Any], columns: Columns) -> Batch:
    """Take a table model's cells by position, or else vectors."""
    if columns.features and not columns.text and {len(row) for row in rows} == {len(columns.features)}:
        cells = map(listed_values, zip(*rows, strict=True))
        return table_batch(dict(zip(columns.features, cells, strict=True)), columns)
    if not columns.features and any(isinstance(cell, str) for cell in rows[0]):
        raise InputError(f"a text is one string, and labels come in a list of their own; not {rows[0]!r:.40}")
    return Batch(count=len(rows), vectors=as_vectors(rows))


def _labels(labels: Any, table: Table | None) -> list[Any]:
    if table is not None and isinstance(labels, str):
        if labels not in table:
            raise InputError(f"the table has no column {labels!r}; it has {', '.join(map(repr, table))}")
        labels = table[labels]
    elif hasattr(labels, "columns"):
        if len(frame := table_of(labels) or {}) != 1:
            raise InputError(f"the labels must be one column, not a table of {len(frame)}")
        (labels,) = frame.values()
    return [tuple(label) if isinstance(label, list | set | np.ndarray) else label for label in listed_values(labels)]


def _label_column(table: Table, labels: Any, values: list[Any] | None) -> str | None:
    """Find it by its name, else by its values: as a feature, it would give the answers away."""
    if (name := _name_of(labels)) in table:
        return name
    if values is None or len(table) < 2:
        return None
    start = values[:100]
    alike = (name for name, cells in table.items() if _labels(cells[:100], None) == start)
    return next((name for name in alike if _labels(table[name], None) == values), None)


def _name_of(labels: Any) -> str | None:
    """A column's number is no name: it is a position, in whichever frame the labels came from."""
    name = getattr(labels, "name", labels)
    return name if isinstance(name, str) else None
