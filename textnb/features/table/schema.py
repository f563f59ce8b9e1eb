"""Which columns of a table are numeric, and its rows as numbers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from textnb.data.digests import DIGEST_RULE, category_keys, row_digests
from textnb.data.number_columns import Cells, decimal_marks, leniently, numbers
from textnb.data.records import Batch
from textnb.data.released_digests import released_row_digests
from textnb.errors import InputError
from textnb.features.table.column import Column
from textnb.features.table.numeric import numeric_columns
from textnb.util.value import Value

Table = Mapping[str, Cells]


class Schema(Value, frozen=True, tag="Schema"):
    """The feature columns of a model, and how to read each."""

    columns: tuple[Column, ...]
    infers_thousands: bool = False  # whether 8.876 among 530 and 902 is read as 8876 where no decimal mark is known

    @classmethod
    def infer(
        cls,
        table: Table,
        copies: np.ndarray | None = None,
        classes: np.ndarray | None = None,
        *,
        categorical: Collection[str] = (),
        amounts: Collection[str] = (),
    ) -> Schema:
        """Take a column as numeric if it holds numbers that are no codes. The caller may name either kind.

        Each row stands for some `copies`, which count only in a table of one column: in a wider one they may be mere
        repeats. The rows' `classes` help to tell codes from amounts, and slips from a rare class.
        """
        undecided = {name: cells for name, cells in table.items() if name not in categorical}
        numeric = numeric_columns(undecided, copies if len(table) == 1 else None, classes, amounts)
        return cls(tuple(numeric.get(name) or Column.of_categories(name, table[name]) for name in table), True)

    @classmethod
    def to_show(cls, table: Table) -> Schema:
        """Do `infer`, but take a column with any word in it as it is. Only training need refuse "40+" among ages."""
        schema = cls.infer(table)
        worded = [c.name for c in schema.columns if c.numeric and np.isinf(leniently(table[c.name], c.decimal)).any()]
        return cls.infer(table, categorical=worded) if worded else schema

    @classmethod
    def for_dense(cls, table: Table, copies: np.ndarray, classes: np.ndarray | None = None) -> Schema:
        """Do `infer`, and pool the rare categories of long columns."""
        columns = cls.infer(table, copies, classes).columns
        schema = cls(tuple(column.without_rare(table[column.name], copies) for column in columns), True)
        if not schema.names and (varied := [column.name for column in schema.columns if column.others]):
            raise InputError(f"hardly a value repeats in the column {varied[0]!r}; if it is text, use --text")
        if not schema.names:
            raise InputError("every feature cell is empty; choose other columns with --features")
        return schema

    def widened(self, others: Sequence[Schema]) -> Schema:
        """Return the schema of a merged model: it takes as a value whatever any of its parts does."""
        theirs = [{column.name: column for column in other.columns} for other in others]
        columns = (c.widened([each[c.name] for each in theirs if c.name in each]) for c in self.columns)
        return replace(self, columns=tuple(columns))

    def numbers(self, table: Table) -> dict[str, np.ndarray]:
        """Read the numeric columns as float64, with NaN for empty cells and for slips like those of training."""
        read = self._as_written(table)
        return read | {c.name: c.without_outliers(read[c.name]) for c in self.columns if c.had_outliers}

    def to_learn(self, batch: Batch) -> Batch:
        """Return the rows with their numbers parsed, and every outlier made a missing cell."""
        return self._without_outliers(batch, self._as_written(batch.features))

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
        return np.column_stack([read[c.name] if c.numeric else c.one_hot(table[c.name]) for c in self.columns])

    def with_digests(self, batch: Batch, rule: int) -> Batch:
        """Give rows one digest only if each of their cells is read alike, and then do `to_learn`."""
        read = self._as_written(batch.features)
        if rule != DIGEST_RULE:
            return replace(batch, digests=released_row_digests(self._with_commas_read(batch, read)))
        keys = {}
        remarks = dict(batch.remarks)
        for column in self.columns:
            cells = batch.features[column.name]
            if column.numeric:
                keys[column.name] = column.number_keys(read[column.name])
                remarks |= column.number_remarks(cells, read[column.name])
            else:
                found = column.read(cells)
                keys[column.name] = category_keys(found)
                remarks |= column.category_remarks(found)
        return replace(self._without_outliers(batch, read), digests=row_digests(batch, keys), remarks=remarks)

    def _without_outliers(self, batch: Batch, read: Mapping[str, np.ndarray]) -> Batch:
        numbers = {c.name: c.without_outliers(read[c.name]) for c in self.columns if c.numeric}
        return replace(batch, features={**batch.features, **numbers})

    def _as_written(self, table: Table) -> dict[str, np.ndarray]:
        for name in (column.name for column in self.columns if column.name not in table):
            raise InputError(f"the model needs the column {name!r}, which the data lacks; add it, even if empty")
        remembered = {column.name: column.decimal for column in self.columns if column.numeric}
        numeric = {name: table[name] for name in remembered}
        marks = decimal_marks(numeric, remembered, infer_thousands=self.infers_thousands)
        return {name: numbers(name, table[name], mark) for name, mark in marks.items()}

    def _with_commas_read(self, batch: Batch, read: Mapping[str, np.ndarray]) -> Batch:
        """Parse the columns in which training met decimal commas: a few rows may not show that 1.000 is a thousand."""
        features = dict(batch.features)
        for name in (column.name for column in self.columns if column.decimal == ","):
            features[name] = np.where(np.isnan(read[name]), np.array(features[name], object), read[name]).tolist()
        return replace(batch, features=features)
