"""CSV in which every row is a whole record. NumPy reads that much faster than `csv` does, but nothing else."""

import io

import numpy as np

from textnb.readers.grids import Grid
from textnb.readers.quotes import Dialect

LONGEST_PACKED = 32  # characters; an array of strings pads every cell to the longest


def rectangle(data: bytes, dialect: Dialect, grid: Grid, packed: bool) -> np.ndarray | None:
    """Return the cells, or None if any row needs tidying. Short cells are `packed` with no object for each."""
    if grid.width == 1 or dialect.spaced or data.isspace():
        return None
    try:
        table = _packed(data, dialect) if packed else None
        table = _cells(data, dialect, "O") if table is None else table
    except ValueError:
        return None
    if table.shape[1] < grid.width or any(table[:, grid.width :].flat):
        return None
    name, ends = grid.header[-1] if grid.header else "", table[:, grid.width - 1].tolist()
    doubtful = [row for row, end in enumerate(ends) if end == name or not end or end.isspace()]
    return table if all(map(grid.is_record, table[doubtful].tolist())) else None


def _packed(data: bytes, dialect: Dialect) -> np.ndarray | None:
    codes = np.frombuffer(data, np.uint8)
    room = int(np.diff(np.flatnonzero(dialect.is_edge(codes)), prepend=-1, append=len(codes)).max())
    if room > LONGEST_PACKED or b"\0" in data:
        return None
    table = _cells(data, dialect, f"U{room}")
    # A quoted cell may be longer than any gap between delimiters, and has then been cut short.
    return None if table.view(np.uint32)[:, room - 1 :: room].any() else table


def _cells(data: bytes, dialect: Dialect, dtype: str) -> np.ndarray:
    quote = '"' if dialect.quoted else None
    return np.loadtxt(io.BytesIO(data), dtype, None, dialect.delimiter, ndmin=2, encoding="utf-8", quotechar=quote)
