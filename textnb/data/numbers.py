"""Numbers as people write them in tables: decimal commas, thousands separators, currency signs and blanks."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from textnb.errors import InputError

Cells = Sequence[Any] | np.ndarray

LARGEST = 1e100  # squares of sums of these still fit in a float
MISSING = frozenset({"", "na", "n/a", "n.a.", "nan", "null", "?", "#n/a", "#na", "<na>", "\\n"})
# "None" and "-" are real answers in a column of categories.
_NO_NUMBER = MISSING | {"none", "nil", "missing", "-", "--", "–", "—", "."}
_BLANKS: dict[Any, float] = dict.fromkeys([None, "", "NA", "N/A", "NULL", "null", "None", "?"], math.nan)

_AS_JSON = {".": bytes.maketrans(b"\0\xff,", b" ,?"), ",": bytes.maketrans(b"\0\xff,.", b" ,.?")}

_CURRENCY = r"[$€£¥₹₩₽]?"
_NUMERAL = {
    mark: re.compile(
        rf"(?P<open>\()?(?P<sign>[-+]?){_CURRENCY} ?(?P<late_sign>-?)(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<gap>[{other}'’ ])(?:\d{{2,3}}(?P=gap))*\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<power>e[-+]?\d+)? ?(?:(?P<percent>%)|{_CURRENCY})(?(open)\))"
    )
    for mark, other in (".,", ",.")
}
_TWO_WAYS = r"[^\d\n.,]*[1-9]\d{0,2}[%s]\d{3}[^\d\n.,]*$"
_ONE_WAY = re.compile(rf"^(?!{_TWO_WAYS % '.,'})[^.,\n]*[.,].*", re.MULTILINE)


class BadCellError(InputError):
    """A cell that cannot be read. Whoever has the whole data set can say where it is."""

    place = ""

    def __init__(self, column: str, cell: str, problem: str) -> None:
        super().__init__(column, cell, problem)  # All of them, so that it pickles.
        self.column = column
        self.cell = cell
        self.problem = problem

    def __str__(self) -> str:
        fault = f"column {self.column!r} holds numbers, but {self.cell.strip()[:40]!r} {self.problem}"
        return f"{self.place}: {fault}" if self.place else fault


def number(cell: Any, mark: str) -> float:
    """Read one cell whose decimal mark is `mark`: NaN if it is blank, infinity if it is no number."""
    if (text := str(cell).strip().lower().replace("−", "-")) in _NO_NUMBER:
        return math.nan
    found = not text[0].isalpha() and _NUMERAL[mark if isinstance(cell, str) else "."].fullmatch(" ".join(text.split()))
    if not found:
        return math.inf
    whole = found["whole"].replace(found["gap"] or " ", "")
    size = float(f"{whole}.{found['fraction'] or 0}{found['power'] or ''}") / (100 if found["percent"] else 1)
    return -size if found["open"] or "-" in (found["sign"], found["late_sign"]) else size


def is_word(cell: Any) -> bool:
    """Say whether a cell is neither blank nor a number, whichever the decimal mark."""
    return all(math.isinf(number(cell, mark)) for mark in ".,")


def decimal_marks(table: Mapping[str, Cells], remembered: Mapping[str, str | None]) -> dict[str, str | None]:
    """Find each column's decimal mark: from its cells, else from its neighbours or from training. None if unknown."""
    shown = {name: mark_shown(cells) for name, cells in table.items()}
    news = {mark for name, mark in shown.items() if mark and mark != remembered.get(name)}
    common = news.pop() if len(news) == 1 else None
    return {name: mark or common or remembered.get(name) for name, mark in shown.items()}


def numbers(name: str, cells: Cells, mark: str | None) -> np.ndarray:
    """Read a column as float64, with NaN for blanks."""
    if mark is None:
        _refuse_two_readings(name, cells, ",")
    values, others = _read_either(cells, mark or ".")
    for row in np.flatnonzero(np.abs(values) > LARGEST)[:1].tolist():
        fault = "is not a number" if np.isinf(values[row]) else f"is past the limit of {LARGEST:g}"
        raise BadCellError(name, str(cells[row]), f"{fault}; correct or empty it")
    if others:
        _refuse_two_readings(name, cells, ".,")
    return values


def leniently(cells: Cells, mark: str | None) -> np.ndarray:
    """Read a column as `numbers` does, but with infinity for what is no number."""
    return _read_either(cells, mark or ".")[0]


def mostly_words(cells: Cells, looks: int) -> bool:
    """Judge by about this many cells."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu":
        return False
    spread = cells[:: len(cells) // looks + 1]
    return sum(map(is_word, spread)) > len(spread) / 2


def _read_either(cells: Cells, mark: str) -> tuple[np.ndarray, list[int]]:
    """Return the values, and the rows that `mark` did not fit, which are read with the other."""
    values = _read(cells, mark)
    others = np.flatnonzero(np.isinf(values)).tolist()
    if others and _written(misfits := [cells[row] for row in others], ".,"):
        values[others] = _read(misfits, "." if mark == "," else ",")
    return values, others


def _read(cells: Cells, mark: str) -> np.ndarray:
    """Let msgspec read a column of bare numbers; only if it has anything else is each distinct cell looked at."""
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "fiu":
            return cells.astype(np.float64)
        if cells.dtype.kind == "U":
            with suppress(msgspec.DecodeError):
                return _read_as_json(cells, mark)
        cells = cells.tolist()
    plain: Any = cells
    if mark == ",":
        plain = [cell.replace(".", "'").replace(",", ".") if isinstance(cell, str) else cell for cell in cells]
    try:
        values: Any = msgspec.convert(list(map(_BLANKS.get, plain, plain)), list[float], strict=False)
    except msgspec.ValidationError:
        values = map(lru_cache(maxsize=None, typed=True)(lambda cell: number(cell, mark)), cells)
    except TypeError:  # a list or an object, which cannot be looked up
        values = (number(cell, mark) for cell in cells)
    return np.fromiter(values, np.float64, len(cells))


def _read_as_json(cells: np.ndarray, mark: str) -> np.ndarray:
    """Read an array of strings without making a Python string of each."""
    letters = np.full((len(cells), cells.itemsize // 4 + 1), 255, np.uint8)
    letters[:, :-1] = np.minimum(code_points(cells), 127)
    others = np.flatnonzero((letters[:, 0] - np.uint8(ord("0")) > 9) & (letters[:, 0] != ord("-")))
    letters[others, :-1] = 0
    letters[others, 0] = ord("0")
    text = b"[%s]" % letters.tobytes()[:-1].translate(_AS_JSON[mark])
    values = np.fromiter(msgspec.json.decode(text, type=list[float]), np.float64, len(cells))
    values[others] = _read(cells[others].tolist(), mark)
    return values


def code_points(strings: np.ndarray) -> np.ndarray:
    """Return an array of strings as a matrix, padded with zeros."""
    return strings[:, None].view(np.uint32)


def _written(cells: Cells, marks: str) -> str:
    """Return the cells that are text, one a line, if any has one of these marks. Typed numbers have no convention."""
    if isinstance(cells, np.ndarray):
        kind = cells.dtype.kind
        if kind in "fiub" or (kind == "U" and not any((code_points(cells) == ord(mark)).any() for mark in marks)):
            return ""
        cells = cells.tolist()
    try:
        text = "\n".join(cells)
    except TypeError:
        has_text = any(issubclass(kind, str) for kind in set(map(type, cells)))
        text = "\n".join([cell for cell in cells if isinstance(cell, str)]) if has_text else ""
    return text if any(mark in text for mark in marks) else ""


def mark_shown(cells: Cells) -> str | None:
    """Return the decimal mark of the first cell that can be read in only one way."""
    for stop in (100, None):  # The first cells nearly always settle it.
        for found in _ONE_WAY.finditer(_written(cells[:stop], ".,")):
            fitting = [mark for mark in ".," if math.isfinite(number(found[0], mark))]
            if len(fitting) == 1:
                return fitting[0]
    return None


def _refuse_two_readings(name: str, cells: Cells, marks: str) -> None:
    if found := re.search("^" + _TWO_WAYS % marks, _written(cells, ","), re.MULTILINE):
        low, high = sorted((number(found[0], mark) for mark in ".,"), key=abs)
        remedy = "write the column with decimal points and no thousands separators"
        raise BadCellError(name, found[0], f"could be {low:g} or {high:g}, and no other cell says which; {remedy}")
