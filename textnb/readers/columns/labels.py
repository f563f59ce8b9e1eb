"""The labels of a record: from one cell, from a vector of zeros and ones, or from a column for each label."""

from collections.abc import Sequence
from functools import cache
from itertools import compress
from typing import Any

from textnb.readers.columns.cells import BadRecordError, first_of_type, string, strings
from textnb.readers.columns.lists import items, printed_items
from textnb.readers.columns.names import quoted

YES = ("1", "1.0", "1.", "1,0", "true", "t", "yes", "y", "x", "✓", "wahr", "ja", "vrai", "oui")
NO = ("", "0", "0.0", "0.", "0,0", "false", "f", "no", "n", "falsch", "nein", "faux", "non")
TICKS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
Labels = tuple[str, ...]


def layout(sample: Sequence[Any], multi_label: bool | None) -> tuple[bool, bool]:
    """Say whether the first cells show that a record may have several labels, and whether they are vectors.

    Unless `multi_label` says so, a string is a list only if it is plainly a printed one: "Food, Drink" is one class.
    """
    cells = [cell for cell in sample if isinstance(cell, list) or string(cell).strip()]
    printed = not any(isinstance(cell, list) for cell in cells)
    if printed and not multi_label and any(printed_items(string(cell)) is None for cell in cells):
        return False, False
    lists = list(map(items, cells))
    lengths = set(map(len, lists))
    vectors = len(lengths) == 1 and min(lengths) > 1 and all(map(_is_vector, lists))
    if printed and not (multi_label or vectors or any(mark in string(cell) for cell in cells for mark in "'\"")):
        return False, False  # Such as the range "[10, 20]".
    several = multi_label is None and any(len(labels) > 1 for labels in label_sets(cells, vectors))
    return several, vectors and (not printed or several or bool(multi_label))


def label_sets(cells: Sequence[Any], by_position: bool) -> list[Labels]:
    """Return each record's labels. Those of a vector are the positions of its ones, counted from 0."""
    remembering = cache(items)  # A few strings fill the whole column.
    lists = [remembering(cell) if isinstance(cell, str) else items(cell) for cell in cells]
    if not by_position:
        return [tuple(dict.fromkeys(filter(None, labels))) for labels in lists]
    for record, vector in enumerate(lists):
        if not _is_vector(vector):
            raise BadRecordError(record, "the labels are not a vector of zeros and ones, as those before them are")
    return [tuple(str(place) for place, item in enumerate(vector) if _tick(item)) for vector in lists]


def single_labels(cells: Sequence[Any], by_position: bool) -> Sequence[Any]:
    """Take the label out of each list, as annotation tools write a list even for one."""
    if first_of_type(cells, list) is None:
        return cells
    labels = list(cells)
    records = [record for record, cell in enumerate(cells) if isinstance(cell, list)]
    for record, found in zip(records, label_sets([cells[record] for record in records], by_position), strict=True):
        if len(found) > 1:
            raise BadRecordError(record, "the record has a list of labels; pass --multi-label, or give each one label")
        labels[record] = "".join(found)
    return labels


def ticked(columns: dict[str, Sequence[Any]]) -> list[Labels]:
    """Return the names of the columns in which each record has a yes."""
    ticks = []
    for name, cells in columns.items():
        ticks.append(list(map(cache(_tick), strings(cells))))
        if None in ticks[-1]:
            record = ticks[-1].index(None)
            problem = f"{quoted(name)} holds {quoted(string(cells[record]))}"
            raise BadRecordError(record, f"{problem}; with several --label, each must be 1 or 0, or yes or no")
    return [tuple(compress(columns, row)) for row in zip(*ticks, strict=True)]


def is_yes_or_no(cells: Sequence[Any]) -> bool:
    return any(strings(cells)) and None not in map(_tick, strings(cells))


def _is_vector(labels: Sequence[str]) -> bool:
    return all(label[:1] in ("0", "1") or label.lower() in ("true", "false") for label in labels) and (
        None not in map(_tick, labels)
    )


def _tick(cell: str) -> bool | None:
    return TICKS.get(cell.strip().lower())
