"""Columns that only number or name the rows. In a table sorted by label, a model would learn the order from them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from textnb.data.categories import factorized
from textnb.data.labels import listed
from textnb.data.number_columns import Cells, decimal_marks, leniently
from textnb.data.numbers import have_units

_CELLS_GLANCED_AT = 50
_CELLS_JUDGED = 20_000
_FEWEST_ROWS = 20  # In a shorter table, distinct or consecutive values are no surprise.
_FEWEST_STEPS = 7  # Eight numbers in no order rise by chance once in 40,000 tables.
_SMALL = 200  # Ages and percentages stay below it.
_LONG_SERIAL = 1e9  # Timestamps and the ids of large services lie above it.
# What pandas, Polars, Arrow and R call a row index that was written out as a column.
_INDEX_NAME = re.compile(r"(?i)|#|unnamed: ?[\d.]+|level_0|__index_level_\d+__|\.\.\.1|row_?(n[or]|num|number|names?)")
_ID_NAME = re.compile(
    r"(.*[\W_])?(?i:id|idx|uid|uuid|guid|key|pk|n[or]|number|ref|serial)\.?|.*[a-z](Id|ID|No)|(?i:id[\W_].*|index|row)"
)


def identifiers(table: Mapping[str, Cells], beside_text: bool = False) -> list[str]:
    """Return the names of such columns. Beside a text, less evidence will do, as the model does not depend on them."""
    tests = (_is_identifier, _follows_rows) if beside_text else (_is_identifier,)
    return [name for name, cells in table.items() if any(test(name.strip(), cells[:_CELLS_JUDGED]) for test in tests)]


def left_out(names: Sequence[str]) -> str:
    """Return the note that tells the user of them."""
    return f"left out as ids of the rows: {listed(names)}; to use one, name it in --features (features= in Python)"


def _is_identifier(name: str, cells: Cells) -> bool:
    if not _may_be_ids(name, cells[:_CELLS_GLANCED_AT]):
        return False
    values = _numbers(cells)
    if _has_fractions(values):
        return False
    if _INDEX_NAME.fullmatch(name):
        return True
    filled = ~np.isnan(values)
    distinct, rows = factorized(cells)
    share = len(np.unique(rows[filled])) / max(filled.sum(), 1)
    if filled.sum() < _FEWEST_ROWS:
        return share == 1 and bool(_ID_NAME.fullmatch(name))
    if _ID_NAME.fullmatch(name) and share > 0.4:  # An id comes twice if rows were copied, or two tables stacked.
        return True
    if np.isinf(values).sum() > filled.sum() / 2:
        return share > 0.99 and max(str(cell).count(" ") for cell in distinct) < 3 and not have_units(distinct)
    return _are_serial(values[np.isfinite(values)])


def _follows_rows(name: str, cells: Cells) -> bool:
    """Say whether the column is simply called "id", or its whole numbers keep rising down the table."""
    if name.lower() == "id":
        return True
    values = _numbers(cells)
    if _has_fractions(values):
        return False
    steps = np.diff(values[np.isfinite(values)])
    return bool(len(steps) >= _FEWEST_STEPS and (steps >= 0).all() and 3 * np.count_nonzero(steps) > len(steps))


def _numbers(cells: Cells) -> np.ndarray:
    return leniently(cells, decimal_marks({"": cells}, {})[""])


def _may_be_ids(name: str, first_cells: Cells) -> bool:
    """Rule most columns out cheaply: their first cells repeat, or are fractions."""
    distinct, rows = factorized(first_cells)
    return bool(_INDEX_NAME.fullmatch(name) or 3 * len(distinct) > len(rows)) and not _has_fractions(_numbers(distinct))


def _has_fractions(values: np.ndarray) -> bool:
    """A fraction is a measurement, whatever its column is called."""
    return bool((values[np.isfinite(values)] % 1).any())


def _are_serial(values: np.ndarray) -> bool:
    """Say whether whole numbers were handed out by a counter, even if rows have since been shuffled or dropped.

    Of amounts, half as many pairs are equal as are one step apart. Serial numbers are often the latter, never equal.
    """
    if values.min() > 1 and values.max() < _SMALL:  # such as ages: a counter would have begun at 0 or 1
        return False
    if values.min() >= _LONG_SERIAL and (np.diff(values) > 0).all():
        return True
    gaps = np.diff(np.sort(values)).clip(max=2**62).astype(np.int64)
    neighbours = np.count_nonzero(gaps == max(np.gcd.reduce(gaps), 1))
    return bool(neighbours >= _FEWEST_ROWS - 1 and np.count_nonzero(gaps == 0) <= neighbours / _FEWEST_ROWS)
