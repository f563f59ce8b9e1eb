"""The inputs named on a command line, as one data set."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from textnb.data.records import Batch, ChangedPart, Columns, Dataset, HeldPart, Part
from textnb.errors import InputError, SettingError
from textnb.readers.bytes.sources import Source, spelled_out
from textnb.readers.bytes.whole_files import WholeFile, WholeFiles
from textnb.readers.columns.times import DateOrderError, day_comes_first
from textnb.readers.formats import read_file
from textnb.readers.request import ReadOptions, checked_delimiter, checked_encoding, checked_format, names


class Input(msgspec.Struct):
    dataset: Dataset
    label: str | None  # given to all its records
    has_ids: bool


def read(
    *sources: str | os.PathLike[str],
    text: str | Sequence[str] = (),
    label: str | Sequence[str] | None = None,
    id: str | None = None,
    group: str | None = None,
    time: str | None = None,
    features: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    input_format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    labels: Literal["required", "optional", "ignored"] = "required",
    multi_label: bool | None = None,
    remembered: Columns | None = None,
    needs_text: bool = True,
) -> Dataset:
    """Open files, folders, pipes, `-` or `LABEL=PATH` as one data set, which is read when it is used.

    The format, the encoding and the `text`, `label` and `id` columns are found when they are evident, and named in the
    result's `description`. `features` are columns to classify by, and `keep` columns to carry through; either may be
    "all". `remembered` are the columns that a model was trained on, which are used if the input has them.

    Records with one value in the `group` column are held out together, and `time` is a column of dates or numbers.
    Several `label` columns are a yes or no for each label. `multi_label` is found from the data unless it is given.
    """
    request = ReadOptions(
        text=names(text),
        label=names(label),
        id=id,
        group=group,
        time=time,
        features=names(features),
        keep=names(keep),
        input_format=checked_format(input_format),
        encoding=checked_encoding(encoding),
        delimiter=checked_delimiter(delimiter),
        sheet=sheet,
        labels=labels,
        multi_label=multi_label,
        remembered=remembered,
        needs_text=needs_text,
    )
    return read_inputs(sources, request)


def read_inputs(sources: Sequence[str | os.PathLike[str]], request: ReadOptions) -> Dataset:
    named = [_label_and_path(source) for source in sources]
    if not named:
        raise SettingError("no data was given; name a file, a folder, or - for standard input")
    if sum(path == "-" for _, path in named) > 1:
        raise SettingError("standard input can be read only once; give - once")
    inputs: list[Input] = []
    for label, path in named:
        inputs += _opened(path, label, _following(request, inputs), several=len(named) > 1)
    return _joined(inputs, request)


def _label_and_path(source: str | os.PathLike[str]) -> tuple[str | None, str]:
    if not isinstance(source, str | os.PathLike):
        raise SettingError(f"a source must be a path, not a {type(source).__name__}; give each as its own argument")
    whole = os.fspath(source)
    cuts = [at for at, letter in enumerate(whole) if letter == "=" and at and isinstance(source, str)]
    readings = [(None, whole), *((whole[:at], whole[at + 1 :]) for at in cuts)]
    for label, path in readings:
        # The shell leaves a tilde alone after an equals sign.
        for spelling in (path, os.path.expanduser(path)):  # noqa: PTH111
            if spelling == "-" or os.path.exists(spelling):  # noqa: PTH110  # Unlike Path's, this one never raises.
                return label and spelled_out(label), spelling
    raise InputError(f"{readings[bool(cuts)][1] or repr(whole)} does not exist; check the path")


def _following(request: ReadOptions, earlier: list[Input]) -> ReadOptions:
    """Later inputs are read by the columns of the first, if they have them."""
    return request.but(remembered=_columns(earlier)) if earlier and not request.remembered else request


def _columns(inputs: list[Input]) -> Columns | None:
    return next((i.dataset.columns for i in inputs if i.dataset.columns.text or i.dataset.columns.features), None)


def _opened(path: str, label: str | None, request: ReadOptions, several: bool) -> list[Input]:
    request = request.but(given_label=label)
    if path == "-" or not Path(path).is_dir():
        impatient = request.labels == "ignored" or request.input_format == "lines"
        dataset = _file(Source(path, impatient=impatient), request)
        return [Input(dataset, label, dataset.columns.id is not None)]
    from textnb.readers.folders import Folder

    folder = Folder(path, request)
    if not folder.paths or not folder.holds_collections():
        return [Input(folder.dataset(prefix_ids=several), label, True)]
    inputs: list[Input] = []
    for subfolder, file in folder.collections():
        inputs += _member(file, label, subfolder, _following(request, inputs))
    inputs[0].dataset.notes += getattr(folder, "notes", [])
    return inputs


def _file(source: Source, request: ReadOptions) -> Dataset:
    """Open a file. If its first dates do not show whether the day or the month comes first, later ones may."""
    try:
        return read_file(source, request)
    except DateOrderError as error:
        if source.size is None:
            raise
        plain = read_file(source, request.but(time=None, keep=(error.column,), labels="ignored", needs_text=False))
        order = day_comes_first(cell for batch in plain.batches() for cell in batch.kept[error.column])
        if order is None:
            raise
    return read_file(source, request.but(day_first=order))


def _member(file: str, label: str | None, subfolder: str | None, request: ReadOptions) -> list[Input]:
    """A table with a column called "label" or the like keeps it, as its subfolder may be a year or a shard."""
    if label is None and subfolder is not None and request.labels != "ignored":
        own = _opened(file, None, request.but(labels="optional", infers_label=False), several=True)
        return own if own[0].dataset.labelled or not subfolder else _opened(file, subfolder, request, several=True)
    return _opened(file, label, request, several=True)


def _joined(inputs: list[Input], request: ReadOptions) -> Dataset:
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
        columns=_columns(inputs) or datasets[0].columns,
        labelled=labelled,
        multi_label=multi_label,
        mail=datasets[0].mail,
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
