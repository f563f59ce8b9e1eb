"""Results as the plain data that JSON can hold."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from textnb.data.records import Dataset
from textnb.report import Results

_encode = msgspec.json.Encoder(enc_hook=lambda value: value.tolist()).encode


def kind_of(data: Dataset) -> str:
    is_table = data.columns.features and not data.columns.text
    return "mail" if data.mail else "table" if is_table else "vectors" if data.vectors else "text"


def rows_of(columns: Mapping[str, Any]) -> list[Results]:
    lists = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def plain(results: Results) -> Results:
    """Turn arrays into lists, and what is undefined (NaN) into None."""
    return {key: _plain(value) for key, value in results.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "i":  # A confusion matrix may have millions of cells.
        return value.tolist()
    return msgspec.json.decode(_encode(value))


def whole_characters(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON input and file names can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
