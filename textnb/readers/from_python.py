"""What Python callers pass, as a batch or a data set."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.data.datasets import dataset_from_batch
from textnb.data.frames import Table, checked_texts, column_of, listed_values, table_batch, table_of
from textnb.data.records import Batch, Columns, Dataset, remarks
from textnb.errors import InputError
from textnb.readers.columns.cells import groups
from textnb.readers.columns.exports import Verdicts, verdicts_for
from textnb.readers.columns.times import times
from textnb.readers.python_columns import training_columns
from textnb.readers.python_labels import GivenLabels, given_labels


def as_batch(data: Any, labels: Any = None, columns: Columns | None = None) -> Batch:
    """Take texts, raw messages, a matrix of vectors or a table. A table's `labels` may be the name of a column."""
    data, table = _opened(data)
    return _labelled(_batch(data, table, columns), None if labels is None else given_labels(labels, table))


def as_texts(data: Any) -> list[str]:
    return checked_texts(listed_values(data))


def as_vectors(rows: Any) -> np.ndarray:
    try:
        vectors = np.asarray(rows)
    except ValueError:
        raise InputError("the rows differ in length; each record needs the same number of values") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf":
        raise InputError(f"vectors must be a matrix of numbers, a row per record, not {vectors.dtype} {vectors.shape}")
    return vectors


def as_dataset(
    data: Any, labels: Any = None, columns: Columns | None = None, *, group: Any = None, time: Any = None
) -> Dataset:
    """Take data for a model that reads these `columns`. `group` and `time` each name a column, or are one."""
    if isinstance(data, Dataset) and labels is None and group is None and time is None:
        return data
    like = data if isinstance(data, Dataset) else None
    data, table = _opened(like.collect() if like else data)
    given = None if labels is None else given_labels(labels, table)
    if given and table and columns:
        group = columns.group if group is None and columns.group in table else group
        time = columns.time if time is None and columns.time in table else time
    batch = _placed(_labelled(_batch(data, table, columns), given), table, group, time)
    dataset = dataset_from_batch(batch, like) if like else _described(batch, Columns(features=tuple(batch.features)))
    dataset.columns = replace(
        dataset.columns, group=_name(group) or dataset.columns.group, time=_name(time) or dataset.columns.time
    )
    dataset.multi_label |= bool(given and given.multi_label)
    return dataset


def as_training_data(
    data: Any,
    labels: Any,
    text: str | Iterable[str],
    needs_features: bool,
    *,
    features: str | Iterable[str] | None = None,
    group: Any = None,
    time: Any = None,
) -> Dataset:
    """Do `as_dataset` with no model: work out which columns of a table are text and which are features."""
    data, table = _opened(data)
    if table is None:
        if features is not None:
            raise InputError("features= names columns of a table; for a file, pass it to textnb.read")
        return as_dataset(data, labels, group=group, time=time)
    given = None if labels is None else given_labels(labels, table)
    verdicts = _verdicts(table, given)
    asked = Columns(text=_names(text), features=_names(features or ()), group=_name(group), time=_name(time))
    offered = {name: cells for name, cells in table.items() if name not in verdicts.columns} if verdicts else table
    columns, notes, hints = training_columns(offered, given, asked, needs_features, all_features=features is None)
    used = {name: column_of(table, name) for name in (*columns.text, *columns.features)}
    batch = _placed(_labelled(table_batch(used, columns), given), table, group, time)
    if verdicts:
        batch = verdicts.applied(batch, table)
        notes += remarks(batch.remarks)
    dataset = _described(batch, columns)
    dataset.multi_label = bool(given and given.multi_label)
    dataset.notes = notes
    dataset.hints = hints
    return dataset


def _verdicts(table: Table, labels: GivenLabels | None) -> Verdicts | None:
    """Return what says which labels were rejected, if the table is an export of Prodigy."""
    if labels is None or "answer" not in table or labels.names not in (("label",), ("accept",)):
        return None
    return verdicts_for({name: table[name] for name in ("answer", *labels.names) if name in table}, labels.names)


def _opened(data: Any) -> tuple[Any, Table | None]:
    """Return the data, with a generator run so that it can be looked at, and its columns if it is a table."""
    if isinstance(data, Dataset | Batch):
        return data, None
    data = list(data) if isinstance(data, Iterator) else data
    return data, table_of(data)


def _batch(data: Any, table: Table | None, columns: Columns | None) -> Batch:
    if isinstance(data, Batch):
        return replace(data)
    return _records(data, columns) if table is None else table_batch(table, columns)


def _labelled(batch: Batch, labels: GivenLabels | None) -> Batch:
    return replace(batch, labels=_one_each(batch, labels.values, "labels")) if labels else batch


def _placed(batch: Batch, table: Table | None, group: Any, time: Any) -> Batch:
    """Give each record its group and its time."""
    if group is not None:
        batch.groups = groups(listed_values(_cells(batch, table, group, "group")))
    if time is not None:
        batch.times = times(_name(time) or "time", _cells(batch, table, time, "time"))
    return batch


def _cells(batch: Batch, table: Table | None, given: Any, keyword: str) -> Any:
    if isinstance(given, str) and table is None:
        raise InputError(f"{keyword}= names a table's column; pass a value for each record, or give it to read()")
    cells = column_of(table, given) if table and isinstance(given, str) else given
    return _one_each(batch, cells if isinstance(cells, np.ndarray) else listed_values(cells), f"{keyword}s")


def _one_each(batch: Batch, values: Any, what: str) -> Any:
    if len(values) != len(batch):
        raise InputError(f"there are {len(batch):,} records but {len(values):,} {what}")
    return values


def _name(column: Any) -> str | None:
    name = getattr(column, "name", column)
    return name if isinstance(name, str) else None


def _names(columns: str | Iterable[str]) -> tuple[str, ...]:
    return (str(columns),) if isinstance(columns, str | int) else tuple(map(str, columns))


def _described(batch: Batch, columns: Columns) -> Dataset:
    kind = Dataset(list, columns=columns, mail=batch.digests is not None, vectors=batch.vectors is not None)
    return dataset_from_batch(batch, like=kind)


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
