"""Keys inside objects as columns with dotted names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from textnb.readers.columns.exports import ANNOTATIONS, choices
from textnb.readers.columns.label_objects import could_be_labels, object_labels
from textnb.readers.columns.names import LABEL, is_among

Path = tuple[str, ...]
DEPTH = 4  # Objects further down stay whole.


def column_paths(records: Iterable[dict[str, Any]]) -> dict[str, Path]:
    """Name every key that these records have, as in "user.name", and give the way to it."""
    return {".".join(path): path for path in _paths(list(records), ())}


def _paths(records: Sequence[dict[str, Any]], above: Path) -> Iterator[Path]:
    values: dict[str, list[Any]] = {key: [] for key in chain.from_iterable(records)}
    for record in records:
        for key, value in record.items():
            values[key].append(value)
    for key, cells in values.items():
        if not above and key in ANNOTATIONS:
            cells = [choices(cell) if isinstance(cell, list) else cell for cell in cells]
        has_objects = len(above) < DEPTH - 1 and dict in set(map(type, cells))
        objects = [cell for cell in cells if isinstance(cell, dict) and cell] if has_objects else []
        if not objects or _holds_labels(key, objects):
            yield (*above, key)
        if objects and any(cell.keys() != {"choices"} for cell in objects):
            yield from _paths(objects, (*above, key))


def _holds_labels(key: str, objects: list[dict[str, Any]]) -> bool:
    """Whether the objects are also a column as they are, like spaCy's "cats" and Label Studio's {"choices": [...]}."""
    names = set(chain.from_iterable(objects))
    are_scores = key == "cats" or (is_among(key, LABEL) and could_be_labels(names))
    return all((are_scores or "choices" in cell) and object_labels(cell) is not None for cell in objects)


def dug(cells: list[Any], path: Path) -> list[Any]:
    """Follow the keys into each cell. None where that leads nowhere."""
    for key in path:
        cells = [cell.get(key) if isinstance(cell, dict) else _chosen(cell, key) for cell in cells]
    return cells


def _chosen(cell: Any, question: str) -> list[str] | None:
    made = choices(cell) if isinstance(cell, list) else None
    return None if made is None else made.get(question, [])
