"""Cells of any type as text and labels."""

import re
from collections.abc import Sequence
from typing import Any

from textnb.util.utf8 import Encoded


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


def label_set(cell: Any) -> tuple[str, ...]:
    """Return the labels in a list, in "a, b", "a; b" or "a|b", or in a list that was printed into a cell."""
    if isinstance(cell, list):
        labels = list(map(string, cell))
    elif (text := string(cell).strip()).startswith("[") and text.endswith("]"):
        labels = ["".join(groups) for groups in re.findall(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""", text[1:-1])]
    else:
        labels = re.split(r"[;|]" if ";" in text or "|" in text else ",", text)
    return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))
