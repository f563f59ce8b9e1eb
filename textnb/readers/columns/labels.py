"""A column of labels: whether its cells are single names, lists of names or vectors, and each record's labels."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec

from textnb.readers.columns.cells import BadRecordError, first_of_type, string
from textnb.readers.columns.label_objects import object_labels
from textnb.readers.columns.lists import items, printed_items
from textnb.readers.columns.names import quoted
from textnb.readers.columns.ticks import is_vector, tick

SEVERAL = "the record has a list of labels; pass --multi-label, or give each one label"
PERHAPS_SEVERAL = "the record has a list of labels; pass --multi-label, or --no-multi-label if it is one name"
SPANS = "the labels are objects or spans, as in tagging words; give each record the names of its labels"
FRACTION = re.compile(r"[01]?\.\d+|[01]|\d(?:\.\d+)?e-\d+")
_OPENING_QUOTE = re.compile(r"""(?<!\w)[ub]?['"]""")  # as "(Don't know, can't say)" has none
LabelSet = tuple[str, ...]


class LabelLayout(msgspec.Struct, frozen=True):
    """How a column writes its labels, as its first cells show."""

    several: bool = False  # whether a record may have more than one
    by_position: bool = False  # whether a cell is a vector such as [1, 0, 0]

    @classmethod
    def of(cls, sample: Sequence[Any], multi_label: bool | None) -> "LabelLayout":
        """Unless `multi_label` says so, a string is a list only if plainly printed as one: "Food, Drink" is a class."""
        structured = [cell for cell in sample if _is_structured(cell)]
        texts = {string(cell).strip() for cell in sample} - {""}
        if not (structured or multi_label or _are_printed_lists(texts)):
            return cls()
        lists = set(map(items, structured or texts))
        has_bit_strings = not structured and any(re.fullmatch("0[01]+", text) for text in texts)
        vectors = (set(map(_vector, lists)) if has_bit_strings else lists) - {()}
        by_position = _are_vectors(vectors) and dict not in map(type, structured)
        sizes = [sum(map(bool, map(tick, one))) for one in vectors] if by_position else map(len, map(set, lists))
        several = max(sizes, default=0) > 1
        several = several if multi_label is None else multi_label
        return cls(several, by_position and bool(several or structured))

    def label_sets(self, cells: Sequence[Any]) -> list[LabelSet]:
        """Return each record's labels. Those of a vector are the positions of its ones, counted from 0."""
        for record, cell in enumerate(cells if first_of_type(cells, list, dict) is not None else ()):
            if isinstance(cell, list | dict) and object_labels(cell) is None:
                raise BadRecordError(record, SPANS)
        remembering = cache(items)  # A few strings fill the whole column.
        lists = [remembering(cell) if isinstance(cell, str) else items(cell) for cell in cells]
        read = {}
        for one in dict.fromkeys(lists):
            if problem := self._problem(one):
                raise BadRecordError(lists.index(one), problem)
            read[one] = self._labels(one)
        return [read[one] for one in lists]

    def single_labels(self, cells: Sequence[Any]) -> Sequence[Any]:
        """Take the label out of each list, as annotation tools write a list even for one."""
        if first_of_type(cells, list, dict) is None:
            return cells
        sets = self.label_sets([cell if _is_structured(cell) else [] for cell in cells])
        if (record := next((record for record, labels in enumerate(sets) if len(labels) > 1), None)) is not None:
            raise BadRecordError(record, SEVERAL)
        return ["".join(labels) if _is_structured(cell) else cell for cell, labels in zip(cells, sets, strict=True)]

    def _labels(self, names: LabelSet) -> LabelSet:
        if self.by_position:
            return tuple(str(place) for place, item in enumerate(_vector(names)) if tick(item))
        return tuple(dict.fromkeys(filter(None, names)))

    def _problem(self, names: LabelSet) -> str | None:
        """Name what shows that a list was printed in a form that is not known, so that its pieces are not learned."""
        if self.by_position:
            unlike = "the labels are not a vector of zeros and ones, as those before them are"
            return None if is_vector(_vector(names)) else unlike
        if len(names) > 1 and all(map(FRACTION.fullmatch, names)) and any(0 < float(name) < 1 for name in names):
            return "the labels are probabilities; give each record its labels' names, or zeros and ones"
        if len(set(names)) == 2 < len(names) and is_vector(names):
            return "the labels are a vector of zeros and ones, and not every record has one as long; make them alike"
        for name in filter(_is_fragment, names):
            return f"{quoted(name)} looks like a piece of a list; give the labels' names, separated by commas"
        return None


def check_no_late_lists(cells: Sequence[str]) -> None:
    """Refuse printed lists after the first records showed single labels: each list would become a class."""
    distinct = [cell for cell in set(cells) if cell.strip()]
    if any(mark in cell for cell in distinct for mark in "#[({") and LabelLayout.of(distinct, None).several:
        lists = {cell for cell in distinct if ("#" in cell or printed_items(cell)) and len(items(cell)) > 1}
        raise BadRecordError(next((record for record, cell in enumerate(cells) if cell in lists), 0), PERHAPS_SEVERAL)


def perhaps_several(classes: Sequence[str]) -> str | None:
    """Return a class that is made of others, as "a, b" is of "a" and "b". The data may be multi-label."""
    classes = [name for name in classes if not re.fullmatch(r"\d+[.-]\d+|0\d+", name)]  # as 1.5, 1-2 and 01
    layout = LabelLayout.of(classes, multi_label=True)
    try:
        sets = layout.label_sets(classes)
    except BadRecordError:
        return None
    alone = {labels[0] for labels in sets if len(labels) == 1}
    joined = (name for name, labels in zip(classes, sets, strict=True) if len(labels) > 1 and alone.issuperset(labels))
    return next(joined, None)


def _is_structured(cell: Any) -> bool:
    return isinstance(cell, list) or (isinstance(cell, dict) and object_labels(cell) is not None)


def _are_printed_lists(cells: set[str]) -> bool:
    """Whether they have quoted names in brackets, or vectors, or labels that doccano joined as "a#b"."""
    if all((found := printed_items(cell)) and is_vector(found) for cell in cells):
        return True
    quoted_lists = (cell for cell in cells if printed_items(cell) and _OPENING_QUOTE.search(cell))
    joined = (cell for cell in cells if "#" in cell and " #" not in cell)  # "Room #1" is one label.
    return any(quoted_lists) or any(cells.intersection(items(cell)) - {cell} for cell in joined)


def _vector(names: LabelSet) -> LabelSet:
    """Zeros and ones may be written with nothing between them."""
    return tuple(names[0]) if len(names) == 1 and not names[0].strip("01") else names


def _are_vectors(lists: set[LabelSet]) -> bool:
    """One list alone, such as [0, 1] or [x, y], could as well be of names, unless an item comes twice."""
    lengths = set(map(len, lists))
    if len(lengths) != 1 or min(lengths) < 2 or not all(map(is_vector, lists)):
        return False
    one = min(lists)
    could_be_names = one == ("0", "1") or all(item.isalpha() and item.lower() not in ("true", "false") for item in one)
    return len(lists) > 1 or len(set(one)) < len(one) or not could_be_names


def _is_fragment(name: str) -> bool:
    pairs = ("[]", "{}", "()") if "'" in name or '"' in name else ("[]", "{}")  # "1)" and ":)" are names.
    unmatched = any(name.count(pair[0]) != name.count(pair[1]) for pair in pairs)
    return unmatched or bool(re.match(r""": ["'\[]|\w+\(\[""", name))
