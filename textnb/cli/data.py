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
