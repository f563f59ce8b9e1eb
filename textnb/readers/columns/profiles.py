"""What the first cells of a column look like."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from textnb.data.numbers import is_blank, is_number
from textnb.features.text.unicode import UNSPACED, pattern
from textnb.readers.columns.cells import string

FRACTION = re.compile(r"[.,]\d*[1-9]")
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T,]+\d.{0,24})?")
CELL_START = 120  # enough of a cell to tell what it is


is_missing = lru_cache(maxsize=1024)(is_blank)  # Most columns repeat a few values.


def word_count(cell: str) -> int:
    start = cell[:CELL_START]
    unspaced = 0 if start.isascii() else len(pattern(UNSPACED).findall(start))
    return len(start.split()) + unspaced // 3


class Profile:
    """The evidence on whether a column holds text, labels or neither."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self._cells = cells

    @cached_property
    def values(self) -> list[str]:
        spelt = (string(cell).strip() for cell in self._cells if not isinstance(cell, dict))
        return [value for value in spelt if len(value) > CELL_START or not is_missing(value)]

    @cached_property
    def numeric(self) -> bool:
        return bool(self.values) and all(len(value) <= CELL_START and is_number(value) for value in set(self.values))

    @cached_property
    def measured(self) -> bool:
        """Whether it holds fractions or dates, which nobody means as classes without saying so."""
        if self.numeric:
            return any(map(FRACTION.search, self.values))
        return self.dated

    @cached_property
    def dated(self) -> bool:
        return bool(self.values) and all(DATE.fullmatch(value[:CELL_START]) for value in self.values)

    @cached_property
    def variety(self) -> float:
        return len(set(self.values)) / max(len(self.values), 1)

    @property
    def wordy(self) -> bool:
        return bool(self.values) and not self.numeric and not self.measured

    @cached_property
    def length(self) -> float:
        """The mean number of words at the start of a cell."""
        return sum(map(word_count, self.values)) / len(self.values) if self.wordy else 0

    @property
    def prose(self) -> bool:
        return self.length >= 5 or (self.length >= 2.5 and self.variety > 0.5)

    @property
    def serial(self) -> bool:
        return self.variety == 1 and len(self.values) > (5 if self.numeric else 20)

    @property
    def settled(self) -> bool:
        """Whether each of its categories has come up again, so that a new one would be a surprise."""
        return self.categorical and len(self.values) >= 10 and 1 not in Counter(self.values).values()

    @property
    def categorical(self) -> bool:
        return bool(self.values) and not self.measured and not self.prose and self.variety <= 0.7
