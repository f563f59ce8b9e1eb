"""Several inputs as one data set."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import msgspec

from textnb.data.records import Batch, ChangedPart, Columns, Dataset, HeldPart, Part
from textnb.errors import InputError
from textnb.readers.bytes.sources import spelled_out
from textnb.readers.bytes.whole_files import WholeFile, WholeFiles
from textnb.readers.request import ReadOptions


class Input(msgspec.Struct):
    dataset: Dataset
    label: str | None  # given to all its records
    has_ids: bool


def columns_of(inputs: list[Input]) -> Columns | None:
    return next((i.dataset.columns for i in inputs if i.dataset.columns.text or i.dataset.columns.features), None)


def joined(inputs: list[Input], request: ReadOptions) -> Dataset:
    datasets = [one.dataset for one in inputs]
    if len({dataset.mail for dataset in datasets}) > 1:
        mail, other = (next(d.name for d in datasets if d.mail == flag) for flag in (True, False))
        raise InputError(f"{mail} is mail and {other} is not; give them separately, or pass --input-format")
    labelled = request.labels != "ignored" and any(one.label or one.dataset.labelled for one in inputs)
    with_ids = any(one.has_ids for one in inputs)
    multi_label = bool(request.multi_label) or any(dataset.multi_label for dataset in datasets)
    sizes = [dataset.size for dataset in datasets]
    names = [dataset.name for dataset in datasets]
    return Dataset(
        _in_turn(datasets, [partial(_parts, one, labelled, with_ids, multi_label) for one in inputs]),
        name=", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1} more",
        size=None if None in sizes else sum(filter(None, sizes)),
        columns=columns_of(inputs) or datasets[0].columns,
        labelled=labelled,
        multi_label=multi_label,
        mail=datasets[0].mail,
        reviewed=any(dataset.reviewed for dataset in datasets),
        description="; ".join(dict.fromkeys(dataset.description for dataset in datasets)),
        notes=[note for dataset in datasets for note in dataset.notes],
        hints=datasets[0].hints,
        places=None if None in sizes else partial(_places, datasets),
    )


def _places(datasets: list[Dataset]) -> Iterator[str]:
    """An input that has no rows or lines, such as a folder, names its records by their ids or their numbers."""
    for dataset in datasets:
        if dataset.places:
            yield from dataset.places()
            continue
        ids = (name for batch in dataset.batches() for name in batch.ids or [""] * len(batch))
        yield from (name or f"{dataset.name}, record {number}" for number, name in enumerate(ids, 1))


def _in_turn(datasets: list[Dataset], readers: list[Callable[[], Iterable[Part]]]) -> Callable[[], Iterable[Part]]:
    if all(isinstance(dataset.parts, WholeFile) for dataset in datasets):
        return WholeFiles(list(map(WholeFile, readers, (dataset.size or 0 for dataset in datasets))))
    return lambda: (part for parts in readers for part in parts())


def _parts(one: Input, labelled: bool, with_ids: bool, multi_label: bool) -> Iterable[Part]:
    parts = one.dataset.parts()
    if with_ids and not one.has_ids:
        parts = _numbered(parts, one.dataset.name)
    if not labelled:
        return parts
    if one.dataset.labelled and one.label is None:
        alike = multi_label == one.dataset.multi_label
        return parts if alike else (ChangedPart(part, _as_label_sets) for part in parts)
    label = ((one.label,) if one.label else ()) if multi_label else one.label or ""
    return (ChangedPart(part, partial(_all_labelled, label)) for part in parts)


def _all_labelled(label: str | tuple[str, ...], batch: Batch) -> Batch:
    batch.labels = [label] * len(batch)
    return batch


def _as_label_sets(batch: Batch) -> Batch:
    batch.labels = [(label,) if label and isinstance(label, str) else label or () for label in batch.labels or ()]
    return batch


def _numbered(parts: Iterable[Part], name: str) -> Iterator[Part]:
    """Beside inputs that have ids, a bare number could pass for one of them. Counting means parsing here, in order."""
    before = 0
    for part in parts:
        batch = part.read()
        batch.ids = [f"{spelled_out(name)}:{before + number + 1}" for number in range(len(batch))]
        before += len(batch)
        yield HeldPart(batch, part.size)
