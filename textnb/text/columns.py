"""The raw cells of table columns as numbers, category codes or dense rows."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from textnb.arrays import run_offsets
from textnb.errors import InputError
from textnb.keytable import KeyTable
from textnb.text.keys import mixed
from textnb.text.numerals import (
    MISSING,
    Cells,
    code_points,
    decimal_marks,
    leniently,
    mark_shown,
    mostly_words,
    numbers,
)
from textnb.value import Value

Table = Mapping[str, Cells]

EMPTY, UNSEEN = -1, -2  # the codes of cells that have no place among the known categories
MOST_ONE_HOT = 2_000
MOST_CODES = 32  # More different whole numbers than hours or days of the month are amounts rather than codes.
FEWEST_ROWS = 5  # that a category needs for a dense column of its own, where there are over MOST_CODES of them
# Programs write a flag either way, so a category that is unseen under one name is looked for under the other.
_TRUTH_TWINS = {"true": "1", "1": "true", "false": "0", "0": "false"}
_WHOLE = re.compile(r"(-?\d+)\.0+")


class Categories(NamedTuple):
    """A column as its distinct values and each row's position among them. The value of an empty cell is ""."""

    values: Sequence[Any]
    rows: np.ndarray
    spellings: Mapping[str, str] = {}  # the commonest, for the values that were written otherwise

    @classmethod
    def of(cls, cells: Cells) -> Categories:
        distinct, rows = factorized(cells)
        forms = [category(cell) for cell in distinct]
        values, merged = factorized(forms)
        return cls(values, merged[rows], {} if forms == distinct else _spellings(distinct, forms, np.bincount(rows)))

    def take(self, rows: np.ndarray) -> Categories:
        return self._replace(rows=self.rows[rows])

    def codes(self, known: Mapping[Any, int]) -> np.ndarray:
        """Return each row's code in `known`, or EMPTY or UNSEEN."""
        codes = [known.get(value, UNSEEN) if value != "" else EMPTY for value in self.values]
        for value in (value for value in _TRUTH_TWINS if value not in known and value in self.values):
            codes[self.values.index(value)] = known.get(_TRUTH_TWINS[value], UNSEEN)
        return np.array(codes, np.int32)[self.rows]

    def spelled(self) -> tuple[str, ...]:
        """Return the categories in order, as they were most often written."""
        return tuple(self.spellings.get(value, value) for value in sorted(self.values) if value)


def category(cell: Any) -> str:
    """Return the one form that all spellings of a category share: "" for an empty cell."""
    text = "" if cell is None else " ".join(normalize("NFKC", str(cell)).casefold().split())
    whole = "." in text and _WHOLE.fullmatch(text)
    return whole[1] if whole else "" if text in MISSING else text


def _spellings(cells: list[Any], forms: list[str], counts: np.ndarray) -> dict[str, str]:
    uses: Counter[tuple[str, str]] = Counter()
    for cell, form, count in zip(cells, forms, counts.tolist(), strict=True):
        uses[form, " ".join(cell.split()) if isinstance(cell, str) and not form.isdigit() else form] += count
    commonest = dict(sorted(uses, key=lambda pair: (uses[pair], pair)))
    return {form: spelling for form, spelling in commonest.items() if form and form != spelling}


def factorized(cells: Cells) -> tuple[list[Any], np.ndarray]:
    """Return the distinct cells, and each row's position among them."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "U":
        letters = code_points(cells)
        factors = mixed(mixed(np.arange(1, letters.shape[1] + 1, dtype=np.uint64)))
        numbers, firsts = KeyTable().add(mixed(np.einsum("ij,j", letters, factors)))
        return cells[firsts].tolist(), numbers.astype(np.intp) - 1
    if isinstance(cells, np.ndarray) and cells.dtype.kind != "O":
        distinct, rows = np.unique(cells, return_inverse=True)
        return distinct.tolist(), rows
    index: defaultdict[Any, int] = defaultdict()
    index.default_factory = index.__len__
    try:
        rows = np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
    except TypeError:
        raise InputError("a feature cell holds a list or an object; give each value a column of its own") from None
    return list(index), rows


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
    words, found = np.isinf(values).sum(), values[np.isfinite(values)]
    return len(found) > 0 and (not words or (words <= (len(found) + 5) / 10 and not are_codes(found)))


class Column(Value, frozen=True):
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


class Schema(Value, frozen=True):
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
