"""Say where in the data a refused cell is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from textnb.data.records import ChangedPart, Dataset, Part
from textnb.errors import BadCellError


@contextmanager
def locating_bad_cells(data: Dataset) -> Iterator[None]:
    """Say where a refused cell is. It was met in a sample or in a worker, so the data is searched again."""
    try:
        yield
    except BadCellError as error:
        error.place = _place(data, error)
        raise


def _place(data: Dataset, error: BadCellError) -> str:
    before = 0
    for part in map(_unchanged, data.parts()) if data.size is not None else ():  # A pipe cannot be read twice.
        batch = part.read()
        for row, cell in enumerate(batch.features.get(error.column, ())):
            if str(cell) == error.cell:
                return part.place(row) if hasattr(part, "place") else f"{data.name}, record {before + row + 1}"
        before += len(batch)
    return data.name


def _unchanged(part: Part) -> Part:
    """Return the part as its reader made it, which may know the lines of its records."""
    return _unchanged(part.part) if isinstance(part, ChangedPart) else part
