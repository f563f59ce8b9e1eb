"""Columns that only number or name the rows. In a table sorted by label, a model would learn the order from them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from textnb.data.labels import listed
from textnb.data.number_columns import Cells, decimal_marks, leniently

_CELLS_JUDGED = 5_000
_FEWEST_ROWS = 20  # In a shorter table, distinct or consecutive values are no surprise.
# What pandas, Polars, Arrow and R call a row index that was written out as a column.
_INDEX_NAME = re.compile(
    r"(?i)|unnamed: ?\d+(\.\d+)?|level_0|__index_level_\d+__|\.\.\.1|row_?(n[or]|num(ber)?|names?)|#"
)
_ID_NAME = re.compile(
    r"(?:(?:.*[\W_])?(?i:id|idx|uid|uuid|guid|key|pk)|.*[a-z](?:Id|ID)|(?i:id[\W_].*|index|row|n[or]\.?))"
)


def identifiers(table: Mapping[str, Cells]) -> list[str]:
    """Return the names of such columns."""
    return [name for name, cells in table.items() if _is_identifier(name.strip(), cells[:_CELLS_JUDGED])]


def left_out(names: Sequence[str]) -> str:
    """Return the note that tells the user of them."""
    what = (
        "only identifies the rows, so it is no feature"
        if len(names) == 1
        else "only identify the rows, so are no features"
    )
    return f"{listed(names)} {what}; --features (features= in Python) names the columns to use"


def _is_identifier(name: str, cells: Cells) -> bool:
    if _INDEX_NAME.fullmatch(name) and _are_labels_of_rows(cells):
        return True
    filled = [cell for cell in (cells.tolist() if isinstance(cells, np.ndarray) else cells) if _is_filled(cell)]
    distinct = len(set(map(str, filled)))
    # An id may come twice, where a row was copied or two tables were stacked.
    if _ID_NAME.fullmatch(name) and distinct > max(len(filled) / 4, 2) and _are_labels_of_rows(cells):
        return len(filled) >= _FEWEST_ROWS or distinct == len(filled)
    if distinct < max(_FEWEST_ROWS, 0.95 * len(filled)):
        return False
    values = _numbers(filled)
    if np.isinf(values).all():
        return not any(" " in str(cell).strip() for cell in filled)
    return _are_row_numbers(values)


def _is_filled(cell: object) -> bool:
    return cell is not None and cell == cell and cell != ""


def _numbers(cells: Cells) -> np.ndarray:
    return leniently(cells, decimal_marks({"": cells}, {})[""])


def _are_labels_of_rows(cells: Cells) -> bool:
    """Say whether the cells are words or whole numbers. A fraction is a measurement, whatever its column is called."""
    values = _numbers(cells)
    values = values[np.isfinite(values)]
    return bool((values == np.rint(values)).all())


def _are_row_numbers(values: np.ndarray) -> bool:
    """Say whether distinct numbers count up in steps of one, in whatever order the rows now are."""
    if not np.isfinite(values).all() or (values != np.rint(values)).any():
        return False
    return bool(np.mean(np.diff(np.sort(values)) == 1) >= 0.75)
