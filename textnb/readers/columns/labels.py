"""The labels of a record: from one cell, from a vector of zeros and ones, or from a column for each label."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import compress
from typing import Any

from textnb.data.numbers import number
from textnb.readers.columns.cells import BadRecordError, first_of_type, string, strings
from textnb.readers.columns.lists import is_label_object, items, printed_items
from textnb.readers.columns.names import folded, quoted

YES = ("true", "t", "yes", "y", "x", "✓", "wahr", "ja", "vrai", "oui")
NO = ("", "false", "f", "no", "n", "falsch", "nein", "faux", "non")
TICKS: dict[Any, bool] = dict.fromkeys((1, *YES), True) | dict.fromkeys((0, *NO), False)
SEVERAL = "the record has a list of labels; pass --multi-label, or give each one label"
FRACTION = re.compile(r"[01]?\.\d+|[01]|\d(?:\.\d+)?e-\d+")
Labels = tuple[str, ...]


def layout(sample: Sequence[Any], multi_label: bool | None) -> tuple[bool, bool]:
    """Say whether the first cells show that a record may have several labels, and whether they are vectors.

    Unless `multi_label` says so, a string is a list only if it is plainly a printed one: "Food, Drink" is one class.
    """
    cells = [cell for cell in sample if _is_structured(cell) or string(cell).strip()]
    structured = any(map(_is_structured, cells))
    if not cells or not (structured or multi_label or _are_printed_lists(list(map(string, cells)))):
        return False, False
    lists = [items(cell) for cell in cells if _is_structured(cell) or not structured]
    lengths = set(map(len, lists)) - {0}
    vectors = len(lengths) == 1 and min(lengths) > 1 and all(map(_is_vector, lists)) and dict not in map(type, cells)
    several = multi_label is None and any(sum(map(bool, map(_tick, one) if vectors else set(one))) > 1 for one in lists)
    return several, vectors and (structured or several or bool(multi_label))


def _are_printed_lists(cells: list[str]) -> bool:
    """Whether they have quoted names in brackets, or vectors, or labels that doccano joined as "a#b"."""
    distinct = set(cells)
    if all((found := printed_items(cell)) and _is_vector(found) for cell in distinct):
        return True
    quoted_lists = (cell for cell in distinct if printed_items(cell) and ("'" in cell or '"' in cell))
    joined = (cell for cell in distinct if "#" in cell and not distinct.isdisjoint(set(items(cell)) - {cell}))
    return any(quoted_lists) or any(joined)


def _is_structured(cell: Any) -> bool:
    return isinstance(cell, list) or is_label_object(cell)


def label_sets(cells: Sequence[Any], by_position: bool) -> list[Labels]:
    """Return each record's labels. Those of a vector are the positions of its ones, counted from 0."""
    for record, cell in enumerate(cells if first_of_type(cells, list, dict) is not None else ()):
        inner = first_of_type(cell, list, dict) if isinstance(cell, list) else None
        if inner is not None or (isinstance(cell, dict) and not is_label_object(cell)):
            problem = "the labels are objects or spans, as in tagging words; give each record the names of its labels"
            raise BadRecordError(record, problem)
    remembering = cache(items)  # A few strings fill the whole column.
    lists = [remembering(cell) if isinstance(cell, str) else items(cell) for cell in cells]
    if not by_position:
        _check_names(lists)
        return [tuple(dict.fromkeys(filter(None, labels))) for labels in lists]
    for record, vector in enumerate(lists):
        if not _is_vector(vector):
            raise BadRecordError(record, "the labels are not a vector of zeros and ones, as those before them are")
    return [tuple(str(place) for place, item in enumerate(vector) if _tick(item)) for vector in lists]


def _check_names(lists: list[Labels]) -> None:
    """Refuse what shows that a list was printed in a form that is not known, rather than learn its pieces."""
    for labels in dict.fromkeys(lists):
        if len(labels) > 1 and all(map(FRACTION.fullmatch, labels)) and any(0 < float(each) < 1 for each in labels):
            problem = "the labels are probabilities; give each record its labels' names, or zeros and ones"
            raise BadRecordError(lists.index(labels), problem)
        for label in filter(_is_fragment, labels):
            problem = f"{quoted(label)} looks like a piece of a list; give the labels' names, separated by commas"
            raise BadRecordError(lists.index(labels), problem)


def _is_fragment(label: str) -> bool:
    unmatched = any(label.count(opening) != label.count(closing) for opening, closing in ("[]", "{}"))
    return unmatched or label.startswith((': "', ": '"))


def single_labels(cells: Sequence[Any], by_position: bool) -> Sequence[Any]:
    """Take the label out of each list, as annotation tools write a list even for one."""
    if first_of_type(cells, list, dict) is None:
        return cells
    sets = label_sets([cell if _is_structured(cell) else [] for cell in cells], by_position)
    if (record := next((record for record, labels in enumerate(sets) if len(labels) > 1), None)) is not None:
        raise BadRecordError(record, SEVERAL)
    return ["".join(labels) if _is_structured(cell) else cell for cell, labels in zip(cells, sets, strict=True)]


def check_no_late_lists(cells: Sequence[str]) -> None:
    """Refuse printed lists after the first records showed single labels: each list would become a class."""
    distinct = [cell for cell in set(cells) if cell.strip()]
    if any(mark in cell for cell in distinct for mark in "#[({") and layout(distinct, None)[0]:
        lists = {cell for cell in distinct if ("#" in cell or printed_items(cell)) and len(items(cell)) > 1}
        raise BadRecordError(next((record for record, cell in enumerate(cells) if cell in lists), 0), SEVERAL)


def ticked(columns: dict[str, Sequence[Any]]) -> list[Labels]:
    """Return the names of the columns in which each record has a yes."""
    ticks = []
    for name, cells in columns.items():
        ticks.append(list(map(_tick, strings(cells))))
        if None in ticks[-1]:
            record = ticks[-1].index(None)
            problem = f"{quoted(name)} holds {quoted(string(cells[record]))}"
            raise BadRecordError(record, f"{problem}; with several --label, each must be 1 or 0, or yes or no")
    return [tuple(compress(columns, row)) for row in zip(*ticks, strict=True)]


def is_yes_or_no(cells: Sequence[Any]) -> bool:
    return any(strings(cells)) and None not in map(_tick, strings(cells))


def _is_vector(labels: Sequence[str]) -> bool:
    """Words such as "x" and "no" may be labels' names, so only numbers and booleans count here."""
    return all(
        label.lower() in ("true", "false") or (label[:1].isdecimal() and _tick(label) is not None) for label in labels
    )


@lru_cache(maxsize=256)
def _tick(cell: str) -> bool | None:
    """Read a yes or a no; None if it is neither."""
    readings = (folded(cell), number(cell, "."), number(cell, ","))
    return next((TICKS[reading] for reading in readings if reading in TICKS), None)
