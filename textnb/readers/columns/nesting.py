"""Keys inside objects as columns with dotted names."""

from collections.abc import Iterable, Iterator
from typing import Any

Path = tuple[str, ...]
DEPTH = 4  # Objects further down stay whole.


def column_paths(records: Iterable[dict[str, Any]]) -> dict[str, Path]:
    """Name every key that these records have, as in "user.name", and give the way to it."""
    paths = dict.fromkeys(path for record in records for path in _leaves(record, ()))
    parents = {path[:length] for path in paths for length in range(1, len(path))}
    return {".".join(path): path for path in paths if path not in parents}


def _leaves(record: dict[str, Any], above: Path) -> Iterator[Path]:
    for key, value in record.items():
        if isinstance(value, dict) and value and len(above) < DEPTH - 1:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key)


def dug(cells: list[Any], path: Path) -> list[Any]:
    for key in path:
        cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
    return cells
