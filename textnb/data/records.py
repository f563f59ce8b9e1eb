"""Records as they travel from readers to models."""

from __future__ import annotations

import builtins
import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, Protocol

import msgspec
import numpy as np

from textnb.util.value import Value

Label = str | int | float | bool


class Columns(Value, frozen=True, tag="Columns"):
    """Which columns or keys of the input play which part."""

    text: tuple[str, ...] = ()
    label: str | None = None
    id: str | None = None
    features: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    label_columns: tuple[str, ...] = ()  # a yes or no column for each label; `label` is then None


class Batch(msgspec.Struct, kw_only=True):
    """Consecutive records, column by column. Every sequence has one entry per record."""

    count: int
    texts: Sequence[str] | None = None
    labels: Sequence[Any] | None = None  # None or "" where missing; a tuple of labels in multi-label data
    ids: Sequence[str] | None = None  # None: the records are known by their numbers
    digests: np.ndarray | None = None  # uint64; set when a record's identity is not its content, as in mail
    raw: Sequence[bytes | str | None] | None = None  # what each text was taken from: a message, or a page's HTML
    partly_read: np.ndarray | None = None  # bool: some of the record was left unread, so it could be of any class
    surely_shown: Sequence[tuple[str, str] | None] | None = None  # mail's text and links without what may be hidden
    groups: np.ndarray | None = None  # uint64: a digest of each record's thread, author or the like; 0 for none
    times: np.ndarray | None = None  # float64, later is larger; NaN for none
    vectors: np.ndarray | None = None  # (records, dimensions)
    features: dict[str, Sequence[Any]] = {}  # cells as the file had them: strings, numbers or None
    fields: dict[str, Sequence[str]] = {}  # further texts whose terms are tagged with the key, such as mail headers
    kept: dict[str, Sequence[Any]] = {}  # columns carried through to the output
    remarks: dict[str, int] = {}  # a note for the user, such as "{} rows spill over", and the count that fills it

    def __len__(self) -> int:
        return self.count

    def take(self, rows: Sequence[int] | np.ndarray) -> Batch:
        """Return the records at these positions."""
        positions = np.asarray(rows, dtype=np.intp)
        listed = cache(positions.tolist)

        def pick(columns: list[Any]) -> Any:
            (column,) = columns
            return column[positions] if isinstance(column, np.ndarray) else [column[row] for row in listed()]

        return _combined([self], pick, len(positions))

    def slice(self, rows: builtins.slice) -> Batch:
        return _combined([self], lambda columns: columns[0][rows], len(range(self.count)[rows]))

    def pieces(self, most: int) -> Iterable[Batch]:
        """Cut it into batches of at most this many records. There is at least one."""
        if self.count <= most:
            return [self]
        return (self.slice(slice(start, start + most)) for start in range(0, self.count, most))

    @staticmethod
    def join(batches: Sequence[Batch]) -> Batch:
        """Return all the records of one or more batches, in order."""

        def concatenate(columns: list[Any]) -> Any:
            if all(isinstance(column, np.ndarray) for column in columns):
                return np.concatenate(columns)
            return list(chain.from_iterable(columns))

        return _combined(batches, concatenate, sum(map(len, batches)))


def remarks(counts: Mapping[str, int]) -> list[str]:
    """Return the notes for the user that `Batch.remarks`, or a sum of them, stands for."""
    return [remark.format(count) for remark, count in counts.items()]


def _combined(batches: Sequence[Batch], combine: Callable[[list[Any]], Any], count: int) -> Batch:
    result = Batch(count=count)
    batches = [batch for batch in batches if len(batch)] or batches[:1]
    of_mail = "raw", "partly_read", "surely_shown"
    for name in ("texts", "labels", "ids", "digests", "groups", "times", "vectors", *of_mail):
        columns = [getattr(batch, name) for batch in batches]
        if all(column is not None for column in columns):
            setattr(result, name, combine(columns))
    for name in ("features", "fields", "kept"):
        tables = [getattr(batch, name) for batch in batches]
        keys = dict.fromkeys(chain.from_iterable(tables))
        padded = {
            key: [t[key] if key in t else [""] * len(b) for t, b in zip(tables, batches, strict=True)] for key in keys
        }
        setattr(result, name, {key: combine(columns) for key, columns in padded.items()})
    return result


class Part(Protocol):
    """About a megabyte of input that any process can read. It pickles, and is small if it lies in a plain file."""

    @property
    def size(self) -> int:
        """Its share of `Dataset.size`."""

    def read(self) -> Batch: ...


class HeldPart(msgspec.Struct):
    """A part that is already in memory."""

    batch: Batch
    size: int

    def read(self) -> Batch:
        return self.batch


class ChangedPart(msgspec.Struct):
    """A part whose batch is changed as it is read, in whichever process that is. So the function must pickle."""

    part: Part
    change: Callable[[Batch], Batch]

    @property
    def size(self) -> int:
        return self.part.size

    def read(self) -> Batch:
        return self.change(self.part.read())


class Dataset:
    """Records that are read when needed, in parts. It can be read again unless it comes from a pipe."""

    def __init__(
        self,
        parts: Callable[[], Iterable[Part]],
        *,
        name: str = "the data",
        size: int | None = None,
        columns: Columns | None = None,
        labelled: bool = True,
        mail: bool = False,
        vectors: bool = False,
        description: str = "",
        notes: Sequence[str] = (),
        hints: Sequence[str] = (),
        multi_label: bool = False,
        reviewed: bool = False,
        places: Callable[[], Iterator[str]] | None = None,
    ) -> None:
        self.parts = parts
        self.name = name  # for messages
        self.size = size  # in bytes; None for a pipe
        self.columns = columns or Columns()
        self.labelled = labelled
        self.mail = mail
        self.vectors = vectors  # whether its batches have them
        self.description = description  # the format and the columns found, for the summary
        self.notes = list(notes)  # what the user should know about how it is read
        self.hints = list(hints)  # flags that training or a report might want
        self.multi_label = multi_label  # whether each record has a tuple of labels
        self.reviewed = reviewed  # whether its records were picked for being hard, and so are no fair test
        self.places = places  # reads it again, to say where a person finds each record: "a.csv, row 163"

    def batches(self) -> Iterator[Batch]:
        return (part.read() for part in self.parts())

    def changed(self, change: Callable[[Batch], Batch]) -> Dataset:
        """Return the data with each batch changed as it is read."""
        result = copy.copy(self)
        result.parts = lambda: (ChangedPart(part, change) for part in self.parts())
        return result

    def repeatable(self) -> Dataset:
        """Return the same records in a form that can be read twice. Those of a pipe are held in memory."""
        if self.size is not None:
            return self
        parts = list(self.parts())
        result = copy.copy(self)
        result.parts = lambda: parts
        return result

    def collect(self) -> Batch:
        """Read every record into memory."""
        return Batch.join(list(self.batches()) or [Batch(count=0, texts=[], labels=[])])
