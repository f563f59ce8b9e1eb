"""Parquet, through pyarrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
import pyarrow
import pyarrow.parquet

from textnb.data.frames import arrow_values
from textnb.data.records import Batch, Dataset, Part
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.sources import Source
from textnb.readers.columns.names import quoted
from textnb.readers.columns.nesting import Path, dug
from textnb.readers.columns.plan import Plan
from textnb.readers.columns.roles import plan_for_records
from textnb.readers.parts import whole_batch
from textnb.readers.request import ReadOptions

UNREPRESENTABLE = (pyarrow.ArrowException, OverflowError, ValueError)
SMALL_GROUP = 4  # parts' worth: a row group up to this size is left for a worker to read


class ParquetLayout(msgspec.Struct, frozen=True):
    name: str
    plan: Plan
    paths: dict[str, Path]

    @property
    def stored(self) -> list[str]:
        return list(dict.fromkeys(path[0] for path in self.paths.values()))

    def batch(self, table: Any, before: int) -> Batch:
        top = {name: self._column(table, name) for name in self.stored}
        columns = {name: dug(top[path[0]], path[1:]) for name, path in self.paths.items()}
        return whole_batch(self.name, self.plan, columns, before)

    def _column(self, table: Any, name: str) -> Any:
        try:
            return _cells(table.column(name), name in self.plan.only_features)
        except UNREPRESENTABLE as error:
            problem = f"the column {quoted(name)} has values that Python cannot hold ({_reason(error)})"
            raise InputError(f"{self.name}: {problem}; leave it out, or save it as text") from error


class RowGroups(msgspec.Struct, frozen=True):
    layout: ParquetLayout
    path: str
    groups: range
    before: int  # records
    size: int

    def read(self) -> Batch:
        with _decoding(self.layout.name), _opened(self.path) as file:
            table = file.read_row_groups(self.groups, self.layout.stored, use_threads=False)
        return self.layout.batch(table, self.before)


class RowGroupSlice(msgspec.Struct, frozen=True):
    """A slice of a large row group, which can only be decoded from its start."""

    layout: ParquetLayout
    table: Any
    before: int
    size: int

    def read(self) -> Batch:
        return self.layout.batch(self.table, self.before)


def read(source: Source, request: ReadOptions) -> Dataset:
    content = source.plain or source.whole(limits.WHOLE_BYTES)
    with _decoding(source.name), _opened(content) as file:
        # pandas stores its row index as a column, which is no feature.
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        count = file.metadata.num_rows
        first = next(file.iter_batches(limits.SAMPLE_ROWS, columns=names, use_threads=False), None)
        cells = [] if first is None else [_sample_cells(column) for column in first.columns]
        sample = [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]
    layout = ParquetLayout(source.name, *plan_for_records(source.name, sample or [dict.fromkeys(names)], request))
    dataset = layout.plan.dataset(lambda: _parts(content, layout, source.size or 0), source, "Parquet", [])
    if layout.plan.verdicts is None:
        dataset.places = lambda: (f"{source.name}, record {number + 1}" for number in range(count))
    return dataset


def _parts(content: str | bytes, layout: ParquetLayout, size: int) -> Iterator[Part]:
    with _decoding(layout.name), _opened(content) as file:
        total = max(file.metadata.num_rows, 1)
        before = 0

        def share(rows: int) -> int:
            return size * (before + rows) // total - size * before // total

        for groups, rows, weight in _runs(file.metadata):
            if isinstance(content, str) and weight <= SMALL_GROUP * limits.PART_BYTES:
                yield RowGroups(layout, content, groups, before, share(rows))
                before += rows
                continue
            step = max(rows * limits.PART_BYTES // max(weight, 1), 1)
            for table in file.iter_batches(step, groups, layout.stored, use_threads=False):
                yield RowGroupSlice(layout, table, before, share(len(table)))
                before += len(table)


def _runs(metadata: Any) -> Iterator[tuple[range, int, int]]:
    """Gather row groups into runs of a part's size or more, each with its number of rows and of decoded bytes."""
    first = 0
    rows = 0
    weight = 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        rows += group.num_rows
        weight += max(group.total_byte_size, 32 * group.num_rows)  # Repeated values take next to no space.
        if weight >= limits.PART_BYTES or number == metadata.num_row_groups - 1:
            yield range(first, number + 1), rows, weight
            first = number + 1
            rows = 0
            weight = 0


def _cells(column: Any, may_be_array: bool) -> Any:
    if may_be_array and not column.null_count and str(column.type) in ("double", "float", "int64", "int32"):
        chunks = getattr(column, "chunks", [column])
        return np.concatenate([np.from_dlpack(chunk) for chunk in chunks]) if chunks else []
    kind = column.type
    if pyarrow.types.is_timestamp(kind) and kind.unit == "ns":  # which only pandas can represent
        column = column.cast(pyarrow.timestamp("us", kind.tz), safe=False)
    return arrow_values(column)


def _sample_cells(column: Any) -> Any:
    """Most columns will not be used, so one that Python cannot represent must do no harm."""
    try:
        return _cells(column, may_be_array=False)
    except UNREPRESENTABLE:
        return [None] * len(column)


def _opened(content: str | bytes) -> Any:
    file = pyarrow.OSFile(content) if isinstance(content, str) else pyarrow.BufferReader(content)
    return pyarrow.parquet.ParquetFile(file, buffer_size=limits.PART_BYTES, pre_buffer=False)


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name} is not a whole, valid Parquet file ({_reason(error)}); get a fresh copy") from error


def _reason(error: Exception) -> str:
    return ascii(str(error).partition("\n")[0][:120])
