"""What training found out about one column, and how the model reads its cells from then on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from msgspec.structs import replace

from textnb.data.categories import EMPTY, Categories, category, factorized, missing_words
from textnb.data.digests import number_keys
from textnb.data.number_columns import Cells, has_undecided_points
from textnb.data.numbers import MISSING, have_units
from textnb.errors import InputError
from textnb.features.table.codes import MOST_LEVELS, padded_width
from textnb.util.value import Value

MOST_ONE_HOT = 2_000
FEWEST_ROWS = 5  # that a category needs for an indicator of its own, where there are over MOST_LEVELS categories


class Column(Value, frozen=True, omit_defaults=True, tag="Column"):
    name: str
    numeric: bool
    decimal: str | None = None  # the decimal mark, if the training data showed one
    categories: tuple[str, ...] = ()  # as they were most often spelled
    others: bool = False  # whether training met rarer categories too, which are coded as none of these
    missing: tuple[str, ...] = MISSING  # the words that are no category
    digits: int = 0  # the length of its codes, if some begin with a zero
    limits: tuple[float, float] | None = None  # a number outside them is learned as a missing cell
    had_outliers: bool = False  # whether training met such numbers; if so, they are missing in classifying too

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError("the decimal mark is a point or a comma")

    @classmethod
    def of_categories(cls, name: str, cells: Cells) -> Column:
        distinct, _ = factorized(cells)
        column = cls(name, False, missing=missing_words(distinct), digits=padded_width(distinct))
        return replace(column, categories=column.read(cells).spelled())

    def read(self, cells: Cells) -> Categories:
        return Categories.of(cells, self.missing, self.digits)

    def category(self, cell: object) -> str:
        return category(cell, self.missing, self.digits)

    def codes(self, cells: Cells) -> np.ndarray:
        """Return each cell's position in `categories`, or EMPTY or UNSEEN."""
        return self.read(cells).codes(self.known)

    @cached_property
    def known(self) -> dict[str, int]:
        return {self.category(spelling): code for code, spelling in enumerate(self.categories)}

    def widened(self, others: Sequence[Column]) -> Column:
        """Return this with the widest limits of all, and with only those words missing that are so in all."""
        ends = [end for column in (self, *others) for end in column.limits or ()]
        missing = tuple(word for word in self.missing if all(word in other.missing for other in others))
        return replace(self, limits=(min(ends), max(ends)) if ends else None, missing=missing)

    def outliers(self, values: np.ndarray) -> np.ndarray:
        low, high = self.limits or (-np.inf, np.inf)
        return (values < low) | (values > high)

    def without_outliers(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.outliers(values), np.nan, values)

    def number_keys(self, values: np.ndarray) -> np.ndarray:
        """Key numbers for a digest, and outliers apart.

        A merge can widen the limits, and a row that was counted without its outlier must not be forgotten with it.
        """
        return number_keys(values) ^ (self.outliers(values) * np.uint64(2**62))

    def category_remarks(self, found: Categories) -> dict[str, int]:
        """Warn of amounts that were taken for categories, as `Batch.remarks` has it."""
        remark = (
            f"the cells of {self._name_in_remarks} are taken as categories; if they are amounts, remove their units"
        )
        return {remark: 1} if len(found.values) > MOST_LEVELS and have_units(found.values) else {}

    @property
    def _name_in_remarks(self) -> str:
        return repr(self.name).replace("{", "{{").replace("}", "}}")

    def number_remarks(self, cells: Cells, values: np.ndarray) -> dict[str, int]:
        """Return what the user should know of how these cells were read, as `Batch.remarks` has it."""
        name = self._name_in_remarks
        counts = {
            f"numbers in {name} that lie far from the rest are taken as missing: {{}}": self.outliers(values).sum()
        }
        if self.decimal is None and has_undecided_points(cells) and np.nanmax(np.abs(values)) < 1000:
            counts[f"in {name}, a point before three digits is read as a decimal point, not as grouping thousands"] = 1
        return {remark: int(count) for remark, count in counts.items() if count}

    @property
    def indicated(self) -> range:
        """The categories that get an indicator in a dense row. Of two categories, the second's is enough."""
        return range(len(self.categories) == 2 and not self.others, len(self.categories))

    def one_hot(self, cells: Cells) -> np.ndarray:
        """Return (rows, indicated) zeros and ones, with NaN where a cell is empty or its category is new."""
        if len(self.categories) > MOST_ONE_HOT:
            raise InputError(
                f"column {self.name!r} has {len(self.categories):,} different values, past the limit of "
                f"{MOST_ONE_HOT:,} for this method; leave it out of --features, or use --method mixed"
            )
        codes = self.codes(cells)[:, None]
        return np.where(codes == EMPTY if self.others else codes < 0, np.nan, codes == np.array(self.indicated))

    def without_rare(self, cells: Cells, copies: np.ndarray) -> Column:
        """Pool the rare categories. Names and dates would otherwise give every row an indicator of its own."""
        if len(self.categories) <= MOST_LEVELS:
            return self
        codes = self.codes(cells)
        common = np.bincount(codes[codes >= 0], copies[codes >= 0], len(self.categories)) >= FEWEST_ROWS
        return replace(self, categories=tuple(compress(self.categories, common)), others=not common.all())
