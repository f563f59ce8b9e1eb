"""What Python callers pass, as records."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from textnb.arrays import spans
from textnb.errors import InputError
from textnb.records import Batch, Columns, Dataset, HeldPart, Part
from textnb.utf8 import sizes_of

PART_BYTES = 1_000_000
Embed = Callable[[list[str]], Any]


def as_batch(data: Any, labels: Any = None, columns: Columns | None = None) -> Batch:
    """Take texts, raw messages, a matrix of vectors, or a table (a data frame or a mapping of columns)."""
    batch = msgspec.structs.replace(data) if isinstance(data, Batch) else _records(data, columns or Columns())
    if labels is not None:
        batch.labels = [
            tuple(label) if isinstance(label, list | set | np.ndarray) else label for label in _plain(labels)
        ]
        if len(batch.labels) != len(batch):
            raise InputError(f"there are {len(batch):,} records but {len(batch.labels):,} labels")
    return batch


def training_columns(data: Any, labels: Any, text: str | Iterable[str]) -> Columns:
    """Say which columns of a table are text and which features. The column that the labels came from is neither."""
    if isinstance(data, Dataset):
        return data.columns
    names = [name for name in column_names(data) or () if name != getattr(labels, "name", None)]
    texts = (text,) if isinstance(text, str) else tuple(text)
    if not texts and ("text" in names or (len(names) == 1 and _is_prose(as_batch(data).features[str(names[0])]))):
        texts = ("text" if "text" in names else str(names[0]),)
    return Columns(text=texts, features=tuple(str(name) for name in names if str(name) not in texts))


def _is_prose(cells: Sequence[Any]) -> bool:
    return 2 * len({cell for cell in cells if isinstance(cell, str) and not cell[-1:].isdigit()}) > len(cells)


def as_texts(data: Any) -> list[str]:
    return _texts(_plain(data))


def as_dataset(data: Any, labels: Any = None, columns: Columns | None = None) -> Dataset:
    if isinstance(data, Dataset) and labels is None:
        return data
    batch = as_batch(data.collect() if isinstance(data, Dataset) else data, labels, columns)
    if isinstance(data, Dataset):
        return holding(batch, like=data)
    found = Columns(text=columns.text if columns and column_names(data) else (), features=tuple(batch.features))
    kind = Dataset(list, columns=found, mail=batch.digests is not None, vectors=batch.vectors is not None)
    return holding(batch, like=kind)


def holding(batch: Batch, like: Dataset) -> Dataset:
    """Return a dataset of these records, described as `like` is."""
    sizes = np.full(len(batch), 8 + 8 * len(batch.features) + (0 if batch.vectors is None else batch.vectors.shape[1]))
    if batch.texts is not None:
        sizes += sizes_of(batch.texts)
    parts = [HeldPart(batch.slice(rows), int(sizes[rows].sum())) for rows in spans(sizes, PART_BYTES)]
    data = copy.copy(like)
    data.parts, data.size, data.labelled = parts.copy, int(sizes.sum()), batch.labels is not None
    return data


def with_vectors(data: Dataset, vectors_for: Callable[[Batch], np.ndarray]) -> Dataset:
    """Add vectors to each batch as it is read."""

    def parts() -> Iterator[Part]:
        for part in data.parts():
            batch = part.read()
            yield HeldPart(msgspec.structs.replace(batch, vectors=vectors_for(batch)), part.size)

    result = copy.copy(data)
    result.parts, result.vectors = parts, True
    return result


def embedded(batch: Batch, embed: Embed) -> np.ndarray:
    vectors = as_vectors(embed(list(batch.texts or ())))
    if len(vectors) != len(batch):
        raise InputError(f"the embedding function returned {len(vectors):,} vectors for {len(batch):,} texts")
    return vectors


def as_vectors(rows: Any) -> np.ndarray:
    try:
        vectors = np.asarray(rows)
    except ValueError:
        raise InputError("the rows differ in length; each record needs the same number of values") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf":
        raise InputError(f"vectors must be a matrix of numbers, a row per record, not {vectors.dtype} {vectors.shape}")
    return vectors


def _records(data: Any, columns: Columns) -> Batch:
    if not isinstance(data, list | tuple) and (names := column_names(data)) is not None:
        if not all(isinstance(data[name], Iterable) and not isinstance(data[name], str) for name in names):
            raise InputError("a table's columns must be lists; to pass one row, wrap it in [ ]")
        return _table({str(name): _plain(data[name]) for name in names}, columns)
    if getattr(data, "ndim", 1) == 2:
        if data.dtype.kind in "biuf":
            return Batch(count=data.shape[0], vectors=as_vectors(data))
        data = data[:, 0] if data.shape[1] == 1 else data
    items = _plain(data)
    if items and isinstance(items[0], bytes):
        from textnb.readers.mail import read_messages

        return read_messages(items)
    if items and hasattr(items[0], "keys"):  # A row of a data frame has keys, but is no Mapping.
        rows = list(map(dict, items))
        return _table({str(name): _plain(row.get(name) for row in rows) for name in column_names(rows) or ()}, columns)
    if items and isinstance(items[0], list | tuple | np.ndarray):
        if columns.features and not columns.text and {len(row) for row in items} == {len(columns.features)}:
            return _table(dict(zip(columns.features, map(_plain, zip(*items, strict=True)), strict=True)), columns)
        return Batch(count=len(items), vectors=as_vectors(items))
    return Batch(count=len(items), texts=_texts(items))


def column_names(data: Any) -> list[Any] | None:
    if isinstance(data, Mapping):
        return list(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return list(dict.fromkeys(name for row in data for name in row))
    names = getattr(data, "column_names", None) or getattr(data, "columns", None)
    return None if names is None else list(names)


def _table(table: dict[str, list[Any]], columns: Columns) -> Batch:
    if missing := [name for name in (*columns.text, *columns.features) if name not in table]:
        raise InputError(f"the table has no column {missing[0]!r}; it has {', '.join(map(repr, table))}")
    if len(lengths := set(map(len, table.values()))) != 1:
        raise InputError("a table needs columns of one length")
    texts = list(map("\n".join, zip(*(_texts(table[name]) for name in columns.text), strict=True)))
    features = columns.features if columns.features or columns.text else table
    return Batch(count=lengths.pop(), texts=texts if columns.text else None, features={n: table[n] for n in features})


def _texts(items: list[Any]) -> list[str]:
    if set(map(type, items)) <= {str}:
        return items
    for item in items:
        if not (isinstance(item, str) or item is None or item != item):
            raise InputError(f"a text must be a string, not {type(item).__name__}: {item!r:.40}")
    return [str(item) if isinstance(item, str) else "" for item in items]


def _plain(column: Any) -> list[Any]:
    """Return any iterable or data-frame column as a list of Python values, with None or NaN where it has none."""
    if isinstance(column, str | bytes):
        raise InputError("expected a list, not a single string; wrap it in [ ], or pass a file through textnb.read")
    if hasattr(column, "isna"):  # pandas.NA cannot even be compared.
        return [None if absent else item for item, absent in zip(column.tolist(), column.isna().tolist(), strict=True)]
    for converter in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, converter):
            return getattr(column, converter)()
    items = list(column)
    if any(issubclass(kind, np.generic) for kind in set(map(type, items))):
        return [item.item() if isinstance(item, np.generic) else item for item in items]
    return items
