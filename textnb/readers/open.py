"""The inputs named on a command line, as one data set."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from textnb.data.records import Columns, Dataset
from textnb.errors import InputError, SettingError
from textnb.readers.bytes.sources import Source, spelled_out
from textnb.readers.columns.times import DateOrderError, day_comes_first
from textnb.readers.formats import read_file
from textnb.readers.joining import Input, columns_of, joined
from textnb.readers.request import ReadOptions, checked_delimiter, checked_encoding, checked_format, names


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

    The format, the encoding and the columns are found when they are evident, and named in the result's `description`.

    Args:
        *sources: The inputs, which are read in order.
        text: The column of text, or several to join.
        label: The column of labels, or a yes/no column for each label.
        id: The column of ids.
        group: A column such as a thread or an author. Records with one value are held out together.
        time: A column of dates or numbers. Accuracy is estimated on later records, from earlier ones.
        features: Columns to classify by, or "all".
        keep: Columns to carry through to the output, or "all".
        input_format: The format, if it is not found, such as "csv" or "lines".
        encoding: The encoding, if it is not found.
        delimiter: The separator of cells, if it is not found.
        sheet: The sheet of a workbook.
        labels: Whether labels are "required", "optional" or "ignored".
        multi_label: Whether a record has any number of labels. By default, as the first records show.
        remembered: The columns that a model was trained on, which are used if the input has them.
        needs_text: False if the records are classified by something else, such as vectors.

    Example:
        >>> import textnb
        >>> data = textnb.read("corpora/golf.csv", label="play", features="all")
        >>> len(data.collect())
        14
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
    return joined(inputs, request)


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
    return request.but(remembered=columns_of(earlier)) if earlier and not request.remembered else request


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
    inputs[0].dataset.notes += folder.notes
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
