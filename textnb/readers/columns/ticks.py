"""Cells that say yes or no to one label: in a column for each label, or in a vector such as [1, 0, 1]."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

from textnb.data.numbers import is_blank, number
from textnb.readers.columns.cells import BadRecordError, string, strings
from textnb.readers.columns.names import folded, quoted

YES = ("true", "t", "yes", "y", "x", "✓", "✔", "checked", "wahr", "ja", "vrai", "oui", "sí", "sì", "sim", "да", "是")
NO = ("false", "f", "no", "n", "unchecked", "falsch", "nein", "nee", "faux", "non", "não", "нет", "否")
TICKS: dict[Any, bool] = dict.fromkeys((1, *YES), True) | dict.fromkeys((0, -1, *NO), False)


@lru_cache(maxsize=256)
def tick(cell: str) -> bool | None:
    """Read a yes or a no; None if it is neither."""
    readings = (folded(cell), number(cell, "."), number(cell, ","))
    return next((TICKS[reading] for reading in readings if reading in TICKS), None)


def is_vector(items: Sequence[str]) -> bool:
    return None not in map(tick, items)


def is_yes_or_no(cells: Sequence[Any]) -> bool:
    filled = _filled(cells)
    return bool(filled) and is_vector(filled)


def hold_names(columns: Mapping[str, Sequence[Any]]) -> bool:
    """Whether several columns of labels have a name or nothing in each cell, as "tag1" and "tag2" do."""
    filled = [cell for cells in columns.values() for cell in _filled(cells)]
    return bool(filled) and all(tick(cell) is None for cell in filled)


def named(columns: Mapping[str, Sequence[Any]]) -> list[tuple[str, ...]]:
    """Return the names that each record has in any of the columns."""
    rows = zip(*map(strings, columns.values()), strict=True)
    return [tuple(dict.fromkeys(filter(None, map(str.strip, row)))) for row in rows]


def ticked(columns: Mapping[str, Sequence[Any]]) -> list[tuple[str, ...]]:
    """Return the names of the columns in which each record has a yes."""
    ticks = []
    for name, cells in columns.items():
        ticks.append(list(map(_tick_or_blank, strings(cells))))
        if None in ticks[-1]:
            record = ticks[-1].index(None)
            problem = f"{quoted(name)} holds {quoted(string(cells[record]))}"
            raise BadRecordError(record, f"{problem}; with several --label, each must be 1 or 0, or yes or no")
    return [tuple(compress(columns, row)) for row in zip(*ticks, strict=True)]


@lru_cache(maxsize=256)
def _tick_or_blank(cell: str) -> bool | None:
    return not is_blank(cell) and tick(cell)


def _filled(cells: Sequence[Any]) -> list[str]:
    return [cell for cell in set(strings(cells)) if not is_blank(cell)]
