"""Columns of cells as arrays of numbers, and the decimal mark that each is written with."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from textnb.data.numbers import is_word, number
from textnb.errors import BadCellError

Cells = Sequence[Any] | np.ndarray

LARGEST = 1e100  # Squares of sums of such numbers still fit in a float.
_COMMON_BLANKS: dict[Any, float] = dict.fromkeys([None, "", "NA", "N/A", "NULL", "null", "None", "?"], math.nan)
_TO_JSON = {".": bytes.maketrans(b"\0\xff,", b" ,?"), ",": bytes.maketrans(b"\0\xff,.", b" ,.?")}
_AMBIGUOUS = r"[^\d\n.,]*[1-9]\d{0,2}[%s]\d{3}[^\d\n.,]*$"  # "1,234": the mark may be decimal or group thousands
_UNAMBIGUOUS = re.compile(rf"^(?!{_AMBIGUOUS % '.,'})[^.,\n]*[.,].*", re.MULTILINE)
_OTHER_MARK = {".": ",", ",": "."}


def numbers(name: str, cells: Cells, mark: str | None) -> np.ndarray:
    """Read a column as float64, with NaN for blanks. Refuse a word, and a number that has two readings."""
    if mark is None:
        _refuse_ambiguous(name, cells, ",")
    values, misfits = _read_with_either_mark(cells, mark or ".")
    for row in np.flatnonzero(np.abs(values) > LARGEST)[:1].tolist():
        fault = "is not a number" if np.isinf(values[row]) else f"is past the limit of {LARGEST:g}"
        raise BadCellError(name, str(cells[row]), f"{fault}; correct or empty it")
    if misfits:
        _refuse_ambiguous(name, cells, ".,")
    return values


def leniently(cells: Cells, mark: str | None) -> np.ndarray:
    """Read a column as `numbers` does, but with infinity for what is no number."""
    return _read_with_either_mark(cells, mark or ".")[0]


def mostly_words(cells: Cells, looks: int) -> bool:
    """Say whether most cells are words, judging by about `looks` of them."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu":
        return False
    spread = cells[:: len(cells) // looks + 1]
    return sum(map(is_word, spread)) > len(spread) / 2


def is_zero_padded(cells: Cells) -> bool:
    """Say whether any cell is written as 007 is."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "U" and cells.itemsize > 4:
        letters = code_points(cells)
        return bool(((letters[:, 0] == ord("0")) & (letters[:, 1] - ord("0") < 10)).any())
    return bool(re.search(r"\n0\d", "\n" + marked_text(cells, "0")))


def has_undecided_points(cells: Cells) -> bool:
    """Say whether the cells have points, and each of them could also group thousands."""
    return bool(marked_text(cells, ".")) and _mark_shown(cells) is None


def decimal_marks(
    table: Mapping[str, Cells], remembered: Mapping[str, str | None], *, infer_thousands: bool = True
) -> dict[str, str | None]:
    """Find each column's decimal mark: from its cells, else from its neighbours or from training. None if unknown."""
    shown = {name: _mark_shown(cells) for name, cells in table.items()}
    common = _agreed(mark for name, mark in shown.items() if mark != remembered.get(name))
    marks = {name: mark or common or remembered.get(name) for name, mark in shown.items()}
    implied = {name: _mark_implied(table[name]) for name, mark in marks.items() if not mark and infer_thousands}
    common = _agreed(implied.values())
    return marks | {name: mark or common for name, mark in implied.items()}


def _agreed(marks: Iterable[str | None]) -> str | None:
    distinct = set(marks) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _mark_shown(cells: Cells) -> str | None:
    """Return the decimal mark of the first cell that can be read in only one way."""
    for stop in (100, None):  # The first cells nearly always settle it.
        for found in _UNAMBIGUOUS.finditer(marked_text(cells[:stop])):
            fitting = [mark for mark in ".," if math.isfinite(number(found[0], mark))]
            if len(fitting) == 1:
                return fitting[0]
    return None


def _mark_implied(cells: Cells) -> str | None:
    """Return the decimal mark of a column such as 530, 8.876, 902, 2.300, whose points can only group thousands.

    Decimals are written either all to three places or all without trailing zeros, and are not dwarfed by whole numbers.
    """
    text = marked_text(cells)
    if not (mark := _agreed(mark for mark in ".," if mark in text)):
        return None
    if re.search(r"(?m)^\W*[$£¥₹] ?\d+,", text):  # Where these come before an amount, the decimal mark is a point.
        return "."
    sizes = np.abs(leniently(cells, mark))
    has_mark = np.array([not isinstance(cell, str | int) or mark in str(cell) for cell in cells])
    whole = sizes[~has_mark & np.isfinite(sizes)]
    marked = sizes[has_mark & np.isfinite(sizes)]
    if len(np.unique(whole[whole >= 100])) < 2 or not len(marked):  # One alone may be a placeholder such as 999.
        return None
    keeps_zeros = re.search(rf"[{mark}]\d\d0", text)
    dwarfed = np.median(whole[whole > 0]) > np.median(marked)
    return _OTHER_MARK[mark] if keeps_zeros or dwarfed else None


def _refuse_ambiguous(name: str, cells: Cells, marks: str) -> None:
    if found := re.search("^" + _AMBIGUOUS % marks, marked_text(cells, ","), re.MULTILINE):
        low, high = sorted((number(found[0], mark) for mark in ".,"), key=abs)
        remedy = "write the column with decimal points and no thousands separators"
        raise BadCellError(name, found[0], f"could be {low:g} or {high:g}, and no other cell says which; {remedy}")


def marked_text(cells: Cells, marks: str = ".,") -> str:
    """Return the cells that are strings, one a line, or "" if none has one of these characters."""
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


def _read_with_either_mark(cells: Cells, mark: str) -> tuple[np.ndarray, list[int]]:
    """Return the values, and the rows that `mark` did not fit, which are read with the other mark."""
    values = _read(cells, mark)
    misfits = np.flatnonzero(np.isinf(values)).tolist()
    if misfits and marked_text(others := [cells[row] for row in misfits]):
        values[misfits] = _read(others, _OTHER_MARK[mark])
    return values, misfits


def _read(cells: Cells, mark: str) -> np.ndarray:
    """Let msgspec read a column of bare numbers. In any other column, each distinct cell is parsed."""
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
        values: Any = msgspec.convert(list(map(_COMMON_BLANKS.get, plain, plain)), list[float], strict=False)
    except msgspec.ValidationError:
        values = map(lru_cache(maxsize=None, typed=True)(lambda cell: number(cell, mark)), cells)
    except TypeError:  # A cell is a list or an object, which cannot be hashed.
        values = (number(cell, mark) for cell in cells)
    return np.fromiter(values, np.float64, len(cells))


def _read_as_json(cells: np.ndarray, mark: str) -> np.ndarray:
    """Read an array of strings as one JSON list, without making a Python string of each."""
    letters = np.full((len(cells), cells.itemsize // 4 + 1), 255, np.uint8)
    letters[:, :-1] = np.minimum(code_points(cells), 127)
    others = np.flatnonzero((letters[:, 0] - np.uint8(ord("0")) > 9) & (letters[:, 0] != ord("-")))
    letters[others, :-1] = 0
    letters[others, 0] = ord("0")
    text = b"[%s]" % letters.tobytes()[:-1].translate(_TO_JSON[mark])
    values = np.fromiter(msgspec.json.decode(text, type=list[float]), np.float64, len(cells))
    if len(others):
        values[others] = _read(cells[others].tolist(), mark)
    return values


def code_points(strings: np.ndarray) -> np.ndarray:
    """Return an array of strings as a matrix, padded with zeros."""
    return strings[:, None].view(np.uint32)
