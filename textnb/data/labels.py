"""Which spellings of a label are one class, and the order of classes."""

from __future__ import annotations

import enum
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np

from textnb.data.records import Label
from textnb.errors import InputError, SettingError

MAX_CLASSES = 10_000


class Counted(enum.Enum):
    """A class that is no label. Multi-label models count every record in it, to know how many lack each label."""

    EVERY_RECORD = enum.auto()


def class_key(label: Any, exact: bool) -> Hashable | None:
    """Return what the spellings of one class have in common; None for a missing label."""
    if label is Counted.EVERY_RECORD:
        return label
    if label is None or label != label or not (text := str(label)).strip():
        return None
    if exact:
        return text
    folded = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    # pandas writes 1 as 1.0 once a column has a blank.
    return folded[:-2] if folded.endswith(".0") and folded[:-2].lstrip("+-").isdecimal() else folded


def check_label(label: Any) -> None:
    if isinstance(label, tuple | list):
        raise InputError(f"{label!r} is a list of labels; train with multi_label=True (--multi-label) for those")
    if not isinstance(label, Label | Counted):
        raise InputError(f"a label must be a string, a number or a boolean, not {type(label).__name__}")


def check_class_count(count: int, source: str) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"{source} has over {MAX_CLASSES:,} different labels, the limit; choose another with --label")


def sort_key(label: Any) -> tuple[bool, bool, Any]:
    """Numbers come before strings, and the class of every record before both."""
    return label is not Counted.EVERY_RECORD, isinstance(label, str), label


def label_text(label: Any) -> Any:
    """Return a label, or each of a list of labels, as it is written in JSON and CSV."""
    return list(map(str, label)) if isinstance(label, list | tuple) else str(label)


class Labels:
    """Finds a model's classes by name."""

    def __init__(self, labels: Sequence[Label], exact: bool) -> None:
        self.names = list(labels)
        self._exact = exact
        self._positions = {class_key(label, exact): place for place, label in enumerate(labels)}
        # A number or a boolean has no spelling to be exact about: files write 1 as 1.0, and True as true or TRUE.
        values = {label: place for place, label in enumerate(labels) if not isinstance(label, str)}
        self._values = {class_key(label, exact=False): place for label, place in values.items()} | values

    def position(self, label: Any) -> int | None:
        place = self._positions.get(class_key(label, self._exact))
        if place is not None or not self._values or not isinstance(label, Label):
            return place
        return self._values.get(label, self._values.get(class_key(label, exact=False)))

    def respelled(self, labels: Sequence[Any] | None) -> Sequence[Any] | None:
        """Return records' labels, with each that stands for one of these numbers or booleans replaced by it."""
        if labels is None or not (self._exact and self._values):
            return labels

        @cache
        def spelled(label: Any) -> Any:
            if isinstance(label, tuple):
                return tuple(map(spelled, label))
            return label if (place := self.position(label)) is None else self.names[place]

        return list(map(spelled, labels))

    def positions(self, labels: Sequence[Label]) -> np.ndarray:
        """Return the class of each label, or -1."""
        return np.array([-1 if place is None else place for place in map(self.position, labels)], dtype=np.intp)

    def extended(self, *groups: Sequence[Label]) -> Labels:
        """Return these classes and those of the groups, each spelled as where it first occurs."""
        labels = self
        for group in groups:
            if new := [label for label in group if labels.position(label) is None]:
                labels = Labels(sorted([*labels.names, *new], key=sort_key), self._exact)
        check_class_count(len(labels.names), "the model")
        return labels

    def find(self, label: Any) -> int:
        if (place := self.position(label)) is None:
            raise SettingError(f"the model has no label {label!r}; it has {listed(self.names)}")
        return place


class ClassNumbers(dict[Any, int]):
    """Numbers the spellings of labels as they come, and their classes."""

    def __init__(self, exact: bool, source: str) -> None:
        self._exact = exact
        self._source = source
        self.classes: dict[Hashable, int] = {}
        self._class_of: list[int] = []
        self._seen = np.zeros(0, dtype=np.int64)

    def __missing__(self, label: Any) -> int:
        if (key := class_key(label, self._exact)) is not None:
            check_label(label)
        self._class_of.append(-1 if key is None else self.classes.setdefault(key, len(self.classes)))
        check_class_count(len(self.classes), self._source)
        return self.setdefault(label, len(self))

    def encode(self, labels: Sequence[Any]) -> np.ndarray:
        """Return each label's class, or -1 where it is missing."""
        spellings = np.fromiter(map(self.__getitem__, labels), dtype=np.intp, count=len(labels))
        seen = np.bincount(spellings, minlength=len(self))
        seen[: len(self._seen)] += self._seen
        self._seen = seen
        return np.array(self._class_of, dtype=np.intp)[spellings]

    def spellings(self) -> Counter[Label]:
        counted = zip(self, self._seen.tolist(), self._class_of, strict=True)
        return Counter({label: count for label, count, number in counted if number >= 0})


def commonest_spellings(spellings: Counter[Any], exact: bool) -> dict[Hashable, Any]:
    """Return the name of each class, by its key."""
    ranked = sorted(spellings, key=lambda label: (spellings[label], str(label)))
    return {
        class_key(label, exact): label.strip() if isinstance(label, str) and not exact else label for label in ranked
    }


def spelling_notes(spellings: Counter[Any], exact: bool) -> list[str]:
    """Tell the user of each class that was spelled in several ways."""
    by_class = defaultdict(list)
    for label in sorted(spellings, key=str):
        by_class[class_key(label, exact)].append(label)
    names = commonest_spellings(spellings, exact)
    return [
        f"the labels {listed(labels)} are one class, {names[key]!r}; --exact-labels keeps them apart"
        for key, labels in by_class.items()
        if len(labels) > 1
    ]


def listed(names: Sequence[Any], most: int = 8) -> str:
    """Name the first few."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
