"""The labels that records came with, as numbered classes."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from textnb.data.labels import ClassNumbers, Labels, class_key, listed
from textnb.util.arrays import run_numbers

_ROWS_NAMED = 5


class Truth:
    """Classes are sorted by name. They are named as in `known`, or else by their commonest spelling."""

    def __init__(self, given: Sequence[Any], exact: bool, multi: bool, source: str, known: Sequence[Any] = ()) -> None:
        self.multi = multi
        self._exact = exact
        tags = list(map(tags_of, given)) if multi else []
        numbers = ClassNumbers(exact, source)
        found = numbers.encode(list(chain.from_iterable(tags)) if multi else given)
        self._spellings: Counter[Any] = numbers.spellings()
        ranked = sorted(self._spellings, key=lambda label: (self._spellings[label], str(label)))
        names = {class_key(label, exact): str(label) if exact else str(label).strip() for label in ranked}
        names.update((class_key(label, exact), str(label)) for label in known)
        self.labels = sorted(names.values())
        self.names = Labels(self.labels, exact)
        classes = np.array([*(self.names.find(names[key]) for key in numbers.classes), -1], dtype=np.intp)[found]
        if multi:
            self.kept = np.arange(len(given))
            self.values = np.zeros((len(given), len(self.labels)), dtype=bool)
            self.values[run_numbers(np.array(list(map(len, tags)), dtype=int))[classes >= 0], classes[classes >= 0]] = (
                True
            )
        else:
            self.kept = (classes >= 0).nonzero()[0]  # the positions of the records that have a label
            self.values = classes[self.kept]  # each one's class; in multi-label data a row of booleans
        self._skipped = (classes < 0).nonzero()[0][: 0 if multi else None]

    def __len__(self) -> int:
        return len(self.kept)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.values.sum(axis=0) if self.multi else np.bincount(self.values, minlength=len(self.labels))

    def has(self, number: int) -> np.ndarray:
        """Say which records are of this class."""
        return self.values[:, number] if self.multi else self.values == number

    def named(self, value: np.ndarray) -> str | list[str]:
        """Spell one of `values`."""
        return [self.labels[at] for at in value.nonzero()[0]] if self.multi else self.labels[value]

    def notes(self) -> list[str]:
        spellings: dict[Hashable, list[Any]] = defaultdict(list)
        for label in sorted(self._spellings, key=str):
            spellings[class_key(label, self._exact)].append(label)
        notes = [
            f"the labels {listed(same)} are one class, {self.labels[self.names.find(same[0])]!r}"
            for same in spellings.values()
            if len(set(map(str, same))) > 1
        ]
        if count := len(self._skipped):
            records = "record" if count == 1 else "records"
            numbers = (self._skipped + 1).tolist()
            notes.append(f"skipped {count:,} {records} with no label: {records} {listed(numbers, _ROWS_NAMED)}")
        return notes


def tags_of(label: Any) -> Sequence[Any]:
    return label if isinstance(label, tuple | list) else (label,)
