"""Columns and tables as Python callers hold them: lists, mappings, NumPy, pandas, Polars and Arrow."""

from collections.abc import Mapping
from itertools import chain, repeat
from typing import Any

import numpy as np

from textnb.data.labels import listed
from textnb.data.numbers import is_word
from textnb.data.records import Batch, Columns
from textnb.errors import InputError

Table = dict[str, Any]  # a list or an array for each column

_CELLS_JUDGED = 1000
_SPACES_IN_PROSE = 3  # A category has fewer.


def listed_values(column: Any) -> list[Any]:
    """Return any iterable or data-frame column as a list of Python values, with None or NaN where it has none."""
    if isinstance(column, str | bytes):
        raise InputError("expected a list, not a single string; wrap it in [ ], or pass a file through textnb.read")
    if isinstance(column, set | frozenset | Mapping) or not hasattr(column, "__iter__"):
        remedy = "pass a file through textnb.read" if hasattr(column, "__fspath__") else "records need an order"
        raise InputError(f"expected a list or a column, not {type(column).__name__}; {remedy}")
    if hasattr(column, "isna"):
        items = column.tolist()
        for row in np.flatnonzero(column.isna()).tolist():
            items[row] = None
        return items
    if hasattr(column, "to_pylist"):
        return arrow_values(column)
    if hasattr(column, "to_list"):
        return list(column.to_list())
    items = column.tolist() if hasattr(column, "tolist") else list(column)
    # pandas.NA cannot even be compared.
    if odd := {kind for kind in set(map(type, items)) if issubclass(kind, np.generic) or kind.__name__ == "NAType"}:
        return [item if type(item) not in odd else item.item() if hasattr(item, "item") else None for item in items]
    return items


def arrow_values(column: Any) -> list[Any]:
    """Return a column of Arrow as Python values, or as strings if Python has none, as for a year after 9999."""
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        return list(column.cast("string").to_pylist())


def checked_texts(items: list[Any]) -> list[str]:
    """Make each missing value an empty text."""
    if set(map(type, items)) <= {str}:
        return items
    for item in items:
        if not (isinstance(item, str) or item is None or item != item):
            raise InputError(f"a text must be a string, not {type(item).__name__}: {item!r:.40}")
    return [str(item) if isinstance(item, str) else "" for item in items]


def table_of(data: Any) -> Table | None:
    """Return the columns of a data frame, a mapping of columns or a list of rows with keys; None for other data."""
    if isinstance(data, list | tuple):
        if not data or not hasattr(data[0], "keys"):  # A row of a data frame has keys, but is no Mapping.
            return None
        rows = data if set(map(type, data)) == {dict} else list(map(_row, data))
        names = dict.fromkeys(chain.from_iterable(rows))
        return {str(name): _cells(list(map(dict.get, rows, repeat(name)))) for name in names}
    if hasattr(data, "collect") and hasattr(data, "collect_schema"):  # a Polars LazyFrame
        data = data.collect()
    header = data if isinstance(data, Mapping) else getattr(data, "column_names", getattr(data, "columns", None))
    if header is None:
        return None
    if len(set(map(str, header))) < len(header):
        raise InputError("two of the table's columns have the same name")
    return {str(name): _cells(data[name]) for name in header}


def _row(row: Any) -> dict[Any, Any]:
    if not hasattr(row, "keys"):
        raise InputError(f"every row of a table needs named cells, as the first has; not {row!r:.40}")
    return dict(row)


def _cells(column: Any) -> Any:
    """Keep a column of numbers as an array, which is read far faster than a list."""
    if isinstance(column, str) or not hasattr(column, "__iter__"):
        raise InputError("a table's columns must be lists; to pass one row, wrap it in [ ]")
    if type(column) is list and column and type(column[0]) is float and set(map(type, column)) == {float}:
        return np.fromiter(column, np.float64, len(column))
    dtype = getattr(column, "dtype", None) if type(column) is np.ndarray or hasattr(column, "isna") else None
    if str(dtype) in ("str", "string", "category"):  # pandas is slow to make a string for every cell.
        codes, values = column.factorize()
        return np.fromiter([*values.tolist(), None], object)[codes].tolist()
    is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "fiub" and np.ndim(column) == 1
    return np.asarray(column) if is_numeric else listed_values(column)


def column_of(table: Table, name: str) -> Any:
    if name not in table:
        raise InputError(f"the table has no column {name!r}; it has {listed(list(table), 50)}")
    return table[name]


def table_batch(table: Table, columns: Columns | None) -> Batch:
    """Take the columns that a model reads; with no model, all as features."""
    text, features = (columns.text, columns.features) if columns else ((), tuple(table))
    if not features and len(text) < 2 and not (text and text[0] in table):
        text = evident_text(table) or text
    cells = {name: column_of(table, name) for name in (*text, *features)}
    if len(lengths := set(map(len, table.values()))) != 1:
        raise InputError("a table needs columns of one length")
    pieces = [checked_texts(listed_values(cells[name])) for name in text]
    texts = list(map("\n".join, zip(*pieces, strict=True))) if text else None
    return Batch(count=lengths.pop(), texts=texts, features={name: cells[name] for name in features})


def evident_text(table: Table) -> tuple[str, ...]:
    """Return the column called "text", else a lone column of strings."""
    if "text" in table:
        return ("text",)
    return tuple(table) if len(table) == 1 and any(isinstance(cell, str) for cell in next(iter(table.values()))) else ()


def is_prose(cells: Any) -> bool:
    """Tell texts from numbers and categories: most are words, and are distinct or several words long."""
    given = [cell for cell in cells[:: len(cells) // _CELLS_JUDGED + 1] if isinstance(cell, str) and cell]
    words = list(filter(is_word, given))
    return 2 * max(len(set(words)), sum(cell.count(" ") >= _SPACES_IN_PROSE for cell in words)) > len(given)
