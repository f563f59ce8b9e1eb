"""Which columns of a table hold amounts."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np
from msgspec.structs import replace

from textnb.data.number_columns import Cells, decimal_marks, leniently, mostly_words
from textnb.features.table.codes import are_codes, are_levels, are_whole
from textnb.features.table.column import Column
from textnb.features.table.outliers import limits_of


def numeric_columns(
    table: Mapping[str, Cells], copies: np.ndarray | None, classes: np.ndarray | None, amounts: Collection[str]
) -> dict[str, Column]:
    """Return the columns of numbers that are no codes. Those named in `amounts` are not suspected of being codes."""
    likely = {name: cells for name, cells in table.items() if len(cells) <= 1000 or not mostly_words(cells, 50)}
    columns = {}
    for name, mark in decimal_marks(likely, {}).items():
        values = leniently(table[name], mark)
        if not _are_numbers(values):
            continue
        values[np.isinf(values)] = np.nan
        weights = np.ones(len(values)) if copies is None else copies
        if name in amounts or not are_codes(name, table[name], values, classes, weights):
            column = Column(name, True, mark, limits=limits_of(values, classes))
            columns[name] = replace(column, had_outliers=bool(column.outliers(values).any()))
    return columns


def _are_numbers(values: np.ndarray) -> bool:
    """A few words among amounts are slips, and will be refused. Among levels, as in 2, 3, 4, 5more, they are levels."""
    words = np.isinf(values).sum()
    found = values[np.isfinite(values)]
    if not len(found) or words > (len(found) + 5) / 10:
        return False
    return not (words and are_whole(found) and are_levels(found))
