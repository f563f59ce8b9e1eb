"""Which columns of a table are numeric, and its rows as numbers."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import compress

import numpy as np

from textnb.data.categories import EMPTY, Categories, category
from textnb.data.numbers import Cells, decimal_marks, leniently, mark_shown, mostly_words, numbers
from textnb.errors import InputError
from textnb.util.arrays import run_offsets
from textnb.util.value import Value

Table = Mapping[str, Cells]

MOST_ONE_HOT = 2_000
MOST_CODES = 32  # More different whole numbers than hours or days of the month are amounts rather than codes.
FEWEST_ROWS = 5  # that a category needs for a dense column of its own, where there are over MOST_CODES of them


def are_codes(numbers: np.ndarray) -> bool:
    """Say whether numbers are few, whole and repeated, as ratings and hours are."""
    return are_whole(numbers) and distinct_count(numbers) <= min(MOST_CODES, max(len(numbers) // 3, 2))


def are_whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.rint(numbers)).all())


def distinct_count(numbers: np.ndarray) -> int:
    return len(run_offsets(np.sort(numbers))) - 1


def holds_numbers(cells: Cells) -> bool:
    """Say whether a column is numeric. So is one of amounts with a few words, which are slips and will be refused."""
    if len(cells) > 1000 and mostly_words(cells, 50):
        return False
    values = leniently(cells, mark_shown(cells))
    words = np.isinf(values).sum()
    found = values[np.isfinite(values)]
    return len(found) > 0 and (not words or (words <= (len(found) + 5) / 10 and not are_codes(found)))


class Column(Value, frozen=True, tag="Column"):
    """What training found out about one column."""

    name: str
    numeric: bool
    decimal: str | None = None  # the decimal mark, if the training data showed one
    categories: tuple[str, ...] = ()  # as they were most often spelled
    others: bool = False  # whether training met rarer categories too, which are coded as none of these

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError("the decimal mark is a point or a comma")

    @cached_property
    def known(self) -> dict[str, int]:
        return {category(spelling): code for code, spelling in enumerate(self.categories)}

    @property
    def indicated(self) -> range:
        """The categories that get a dense column. Of two, the second says all there is to say."""
        return range(len(self.categories) == 2 and not self.others, len(self.categories))

    def without_rare(self, cells: Cells, copies: np.ndarray) -> Column:
        """Names and dates would otherwise give every row a dense column of its own."""
        if len(self.categories) <= MOST_CODES:
            return self
        codes = Categories.of(cells).codes(self.known)
        common = np.bincount(codes[codes >= 0], copies[codes >= 0], len(self.categories)) >= FEWEST_ROWS
        return Column(self.name, False, None, tuple(compress(self.categories, common)), not common.all())


class Schema(Value, frozen=True, tag="Schema"):
    """The feature columns of a model, and how to read each."""

    columns: tuple[Column, ...]

    @classmethod
    def infer(cls, table: Table, categorical: Collection[str] = ()) -> Schema:
        """Take a column as numeric if all that it holds are numbers, unless it is named in `categorical`."""
        numeric = {name: cells for name, cells in table.items() if name not in categorical and holds_numbers(cells)}
        marks = decimal_marks(numeric, {})
        return cls(
            tuple(
                Column(name, True, marks[name])
                if name in numeric
                else Column(name, False, None, Categories.of(cells).spelled())
                for name, cells in table.items()
            )
        )

    @classmethod
    def to_show(cls, table: Table) -> Schema:
        """Do `infer`, but take a column with any word in it as it is. Only training need refuse "40+" among ages."""
        schema = cls.infer(table)
        worded = [c.name for c in schema.columns if c.numeric and np.isinf(leniently(table[c.name], c.decimal)).any()]
        return cls.infer(table, worded) if worded else schema

    @classmethod
    def for_dense(cls, table: Table, copies: np.ndarray) -> Schema:
        """Do `infer`, and pool the rare categories of long columns. Each row stands for some `copies`."""
        schema = cls(tuple(column.without_rare(table[column.name], copies) for column in cls.infer(table).columns))
        if not schema.names and (varied := [column.name for column in schema.columns if column.others]):
            raise InputError(f"hardly a value repeats in the column {varied[0]!r}; if it is text, use --text")
        if not schema.names:
            raise InputError("every feature cell is empty; choose other columns with --features")
        return schema

    def numbers(self, table: Table) -> dict[str, np.ndarray]:
        """Read the numeric columns as float64, with NaN for empty cells."""
        require_columns(table, (column.name for column in self.columns))
        remembered = {column.name: column.decimal for column in self.columns if column.numeric}
        marks = decimal_marks({name: table[name] for name in remembered}, remembered)
        return {name: numbers(name, table[name], mark) for name, mark in marks.items()}

    @cached_property
    def names(self) -> list[str]:
        """The names of the dense columns, such as "age" and "outlook=sunny"."""
        return [
            name
            for column in self.columns
            for name in (
                [column.name] if column.numeric else [f"{column.name}={column.categories[i]}" for i in column.indicated]
            )
        ]

    def dense(self, table: Table) -> np.ndarray:
        """Return (rows, len(names)) float64 with categories one-hot; NaN where a cell is empty or its category new."""
        read = self.numbers(table)
        return np.column_stack([read[c.name] if c.numeric else _one_hot(c, table[c.name]) for c in self.columns])


def _one_hot(column: Column, cells: Cells) -> np.ndarray:
    if len(column.categories) > MOST_ONE_HOT:
        raise InputError(
            f"column {column.name!r} has {len(column.categories):,} different values, past the limit of "
            f"{MOST_ONE_HOT:,} for this method; leave it out of --features, or use --method mixed"
        )
    codes = Categories.of(cells).codes(column.known)[:, None]
    return np.where(codes == EMPTY if column.others else codes < 0, np.nan, codes == np.array(column.indicated))


def require_columns(table: Table, names: Iterable[str]) -> None:
    absent = [name for name in names if name not in table]
    if absent:
        raise InputError(f"the model needs the column {absent[0]!r}, which the data lacks; add it, even if empty")
