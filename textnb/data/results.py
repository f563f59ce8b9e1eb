"""Results as pandas or Polars frames. Neither library is imported until a frame is asked for."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textnb.errors import SettingError


def index_of(data: Any) -> Any:
    """Return the index of a pandas frame or series, or None for any other data."""
    return data.index if hasattr(data, "iloc") else None


def pandas_frame(columns: Mapping[Any, Any], index: Any = None) -> Any:
    """Return a frame whose rows have this index, so that it can be joined to the data that it came from."""
    try:
        import pandas
    except ModuleNotFoundError:
        raise SettingError("pandas is not installed; run `pip install pandas`") from None
    return pandas.DataFrame(dict(columns), index=index)


def polars_frame(columns: Mapping[Any, Any], index: Any = None) -> Any:
    """Return a Polars frame. It has no index, so each level of a pandas one becomes a leading column."""
    try:
        import polars
    except ModuleNotFoundError:
        raise SettingError("Polars is not installed; run `pip install polars`") from None
    named = {str(name): _for_polars(cells) for name, cells in columns.items()}
    return polars.DataFrame(_index_columns(index, named) | named, strict=False)


def _index_columns(index: Any, taken: Mapping[str, Any]) -> dict[str, Any]:
    columns = {}
    for level, given in enumerate([] if index is None else index.names):
        name = "index" if given is None else str(given)
        while name in taken or name in columns:
            name += "_"
        columns[name] = index.get_level_values(level).tolist()
    return columns


def _for_polars(cells: Any) -> Any:
    """Polars takes an array of objects as opaque, but finds the type of a list."""
    return cells.tolist() if isinstance(cells, np.ndarray) and cells.dtype.kind == "O" else cells
