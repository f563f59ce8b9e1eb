"""Open a command's DATA, and keep its output from destroying any of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textnb.errors import InputError, SettingError
from textnb.settings import ON_COLUMNS

if TYPE_CHECKING:
    from textnb.data.records import Dataset
    from textnb.model import Model

_ABOUT_THE_FILE = ("input_format", "encoding", "sheet", "delimiter")


def open_data(sources: Sequence[str], reading: dict[str, Any], model: Model | None = None, **more: Any) -> Dataset:
    """Read as the options say and, where they are silent, as `model` was trained. `more` goes to `textnb.read`."""
    from textnb.readers.open import read

    options = {**reading, **more}
    vectors = options.pop("vectors", None)
    if model is not None:
        options.update(remembered=model.state.inputs.columns, multi_label=model.state.settings.multi_label)
    if vectors is None:
        return read(*sources, **options)
    from textnb.readers.npy import read_vectors

    return read_vectors(vectors, read(*sources, **options, needs_text=False) if sources else None)


def open_training_data(
    sources: Sequence[str], reading: dict[str, Any], settings: dict[str, Any], **more: Any
) -> Dataset:
    if settings.get("method") in ON_COLUMNS and not reading.keys() & {"features", "vectors"}:
        more["features"] = "all"
    return open_data(sources, reading, multi_label=settings.get("multi_label"), **more)


def open_with_pool(
    sources: Sequence[str],
    unlabelled: Sequence[str],
    reading: dict[str, Any],
    settings: dict[str, Any],
    like: Model | None,
    labels_optional: bool,
) -> tuple[Dataset | None, list[Dataset]]:
    """Open DATA and each --unlabelled. Their columns may differ, so --text is for whichever of them has it."""
    from textnb.data.records import Columns

    labels = "optional" if labels_optional else "required"
    if not unlabelled:
        return open_training_data(sources, reading, settings, model=like, labels=labels), []
    of_file = {name: value for name, value in reading.items() if name in _ABOUT_THE_FILE}
    if not sources:
        if unused := sorted(reading.keys() & {"vectors", "features", "time", "group"}):
            raise SettingError(f"--{unused[0]} does not apply to --unlabelled texts")
        named = {name: reading[name] for name in reading.keys() & {"text", "id"}}
        return None, [open_data([source], of_file | named, labels="ignored") for source in unlabelled]
    text = Columns(text=reading["text"]) if "text" in reading else None
    others = {name: value for name, value in reading.items() if name != "text"}
    data = open_training_data(sources, others, settings, labels=labels, remembered=text).repeatable()
    feeds = [
        data
        if [source] == list(sources)
        else open_data([source], of_file, labels="ignored", remembered=text or data.columns)
        for source in unlabelled
    ]
    if text and all(_folded(each.columns.text) != _folded(text.text) for each in [data, *feeds]):
        raise SettingError(f"neither the labelled nor the unlabelled data has a column called {text.text[0]!r}")
    return data, feeds


def _folded(columns: Sequence[str]) -> list[str]:
    from textnb.readers.columns.names import folded

    return list(map(folded, columns))


def check_model_output(output: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """As `check_output`. A model replaces only a model: `-o *.csv` would otherwise destroy the first file."""
    from textnb.storage.modelfile import is_model

    if str(output) == "-":
        raise SettingError("a model is written to a file; name one, such as -o model.tnb")
    check_output(output, inputs)
    if output.is_file() and output.suffix != ".tnb" and output.stat().st_size and not is_model(output):
        raise SettingError(f"{output} exists and is not a model; choose another output, or delete it first")


def check_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Fail now rather than after the work."""
    if not output.parent.is_dir():
        raise InputError(f"{output}: there is no folder {output.parent}")
    for source in map(str, filter(None, inputs)):
        for path in (Path(source), Path(source.partition("=")[2])):
            if output.is_file() and path.exists() and output.samefile(path):
                raise SettingError(f"{output} is also an input and would be overwritten; choose another output")
