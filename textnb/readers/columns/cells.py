"""Cells of any type as text and labels."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from textnb.data.labels import class_key
from textnb.errors import InputError
from textnb.util.utf8 import Encoded, utf8


class BadRecordError(InputError):
    """A problem with a part's nth record. The part knows where that is, and tells the user."""

    def __init__(self, record: int, problem: str) -> None:
        super().__init__(f"record {record + 1}: {problem}")
        self.record = record
        self.problem = problem


def string(cell: Any) -> str:
    """Spell a cell as a CSV file would: 1.0 as "1", and a missing value as ""."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, list):
        return " ".join(map(string, cell))
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def strings(cells: Sequence[Any]) -> Sequence[str]:
    kinds = {str} if isinstance(cells, Encoded) else set(map(type, cells))
    return cells if kinds <= {str} else list(map(str if kinds == {int} else string, cells))


def first_of_type(cells: Sequence[Any], *kinds: type) -> int | None:
    if set(map(type, cells)).isdisjoint(kinds):
        return None
    return next(row for row, cell in enumerate(cells) if type(cell) in kinds)


def groups(cells: Sequence[Any]) -> np.ndarray:
    """Return a digest of each cell, or 0 for a blank. As with labels, case and spacing make no difference."""
    digest = cache(_group_digest)
    return np.fromiter(map(digest, strings(cells)), np.uint64, len(cells))


def _group_digest(value: str) -> int:
    key = class_key(value, exact=False)
    return 0 if key is None else xxh3_64_intdigest(utf8([str(key)])[0])
