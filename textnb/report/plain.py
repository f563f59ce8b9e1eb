"""Results as the plain data that JSON can hold."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

_encode = msgspec.json.Encoder(enc_hook=lambda value: value.tolist()).encode


def rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    lists = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def plain(results: dict[str, Any]) -> dict[str, Any]:
    """Turn arrays into lists, and what is undefined (NaN) into None."""
    return msgspec.json.decode(_encode(results))


def whole_characters(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON input and file names can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
