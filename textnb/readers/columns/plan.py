"""Columns of cells to a batch of records."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

import msgspec

from textnb.data.records import Batch, Columns, Dataset, Part
from textnb.errors import InputError
from textnb.readers.bytes.sources import Source
from textnb.readers.columns.cells import BadRecordError, first_of_type, groups, strings
from textnb.readers.columns.exports import Verdicts
from textnb.readers.columns.labels import LabelLayout, check_no_late_lists
from textnb.readers.columns.names import TOTALS, folded, listed
from textnb.readers.columns.ticks import named, ticked
from textnb.readers.columns.times import times


class BadLineError(Exception):
    """A problem this many lines into a part."""

    def __init__(self, line: int, problem: str) -> None:
        self.line = line
        self.problem = problem

    def located(self, name: str, first_line: int = 1) -> InputError:
        return InputError(f"{name}, line {first_line + self.line}: {self.problem}")


def remark(note: str) -> str:
    """Protect text that goes into the template of a remark."""
    return note.replace("{", "{{").replace("}", "}}")


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """Which columns of one input go where, by the input's own spelling of their names."""

    text: tuple[str, ...] = ()
    label: str | None = None
    label_columns: tuple[str, ...] = ()  # in place of `label`
    names_in_columns: bool = False  # whether those hold labels' names, and not a yes or no for their own
    id: str | None = None
    group: str | None = None
    time: str | None = None
    day_first: bool | None = None  # in dates such as 01/02/2024
    features: dict[str, str] = {}  # keyed by the name that the model knows
    keep: tuple[str, ...] = ()
    multi_label: bool = False
    presumed_single: bool = False  # whether only the first records say that it is not multi-label
    label_layout: LabelLayout = LabelLayout()
    verdicts: Verdicts | None = None  # which records an annotator did not accept
    notes: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    named: bool = True  # False for formats such as plain lines, whose columns are our own invention

    @property
    def wanted(self) -> list[str]:
        names = (*self._as_lists, *self.features.values())
        return [name for name in dict.fromkeys(names) if name is not None]

    @property
    def only_features(self) -> frozenset[str]:
        """The columns that may come as NumPy arrays, which cost far less than lists."""
        return frozenset(self.features.values()) - set(self._as_lists)

    @property
    def _as_lists(self) -> tuple[str | None, ...]:
        verdicts = self.verdicts.columns if self.verdicts else ()
        return *self.text, self.label, *self.label_columns, self.id, self.group, self.time, *verdicts, *self.keep

    def batch(self, columns: dict[str, Any], remarks: dict[str, int] | None = None) -> Batch:
        """Raise BadRecordError, or return the records."""
        batch = Batch(
            count=len(next(iter(columns.values()))),
            texts=self._texts(columns) if self.text else None,
            labels=self._labels(columns),
            ids=None if self.id is None else strings(columns[self.id]),
            groups=None if self.group is None else groups(columns[self.group]),
            times=None if self.time is None else times(self.time, columns[self.time], self.day_first),
            features={known: columns[name] for known, name in self.features.items()},
            kept={name: columns[name] for name in self.keep},
            remarks=remarks or {},
        )
        return batch if self.verdicts is None else self.verdicts.applied(batch, columns)

    def of_records(self, items: Sequence[Any], columns: dict[str, Any]) -> Sequence[Any]:
        """Given an item for each row of the columns, leave out those of the rows that `batch` leaves out."""
        return items if self.verdicts is None else list(compress(items, self.verdicts.accepted(columns)))

    def without_total(self, batch: Batch) -> Batch:
        """Take the label off a table's last row if that is a spreadsheet's sum, so that it is skipped and counted."""
        labels = list(batch.labels or ())
        textless = not (batch.texts and batch.texts[-1].strip())
        if labels and labels.count(labels[-1]) == 1 and textless and folded(str(labels[-1])).rstrip(":") in TOTALS:
            batch.labels = [*labels[:-1], ""]
        return batch

    def dataset(self, parts: Callable[[], Iterable[Part]], source: Source, kind: str, notes: list[str]) -> Dataset:
        columns = Columns(
            self.text, self.label, self.id, tuple(self.features), self.group, self.time, self.label_columns
        )
        return Dataset(
            parts,
            name=source.name,
            size=source.size,
            columns=columns if self.named else None,
            labelled=self.label is not None or bool(self.label_columns),
            multi_label=self.multi_label,
            description=", ".join([kind, *self._roles()] if self.named else [kind]),
            notes=[*notes, *self.notes],
            hints=self.hints,
        )

    def _roles(self) -> list[str]:
        roles = {
            "text": self.text,
            "features": tuple(self.features.values()),
            "labels": self.label_columns or (self.label,),
            "ids": (self.id,),
            "groups": (self.group,),
            "times": (self.time,),
        }
        return [f"{role} from {listed(names, 6)}" for role, names in roles.items() if names and None not in names]

    def _texts(self, columns: dict[str, Any]) -> Sequence[str]:
        texts = [_flat(columns[name], name, "--text") for name in self.text]
        return texts[0] if len(texts) == 1 else ["\n".join(filter(None, row)) for row in zip(*texts, strict=True)]

    def _labels(self, columns: dict[str, Any]) -> Sequence[Any] | None:
        if self.label_columns:
            return (named if self.names_in_columns else ticked)({name: columns[name] for name in self.label_columns})
        if self.label is None:
            return None
        cells = columns[self.label]
        if self.multi_label:
            return self.label_layout.label_sets(cells)
        labels = _flat(self.label_layout.single_labels(cells), self.label, "--label")
        if self.presumed_single:
            check_no_late_lists(labels)
        return labels


def _flat(cells: Sequence[Any], name: str, flag: str) -> Sequence[str]:
    result = strings(cells)
    if result is not cells and (record := first_of_type(cells, dict)) is not None:
        raise BadRecordError(record, f'"{name}" holds an object; name one of its keys, as in {flag} {name}.KEY')
    return result
