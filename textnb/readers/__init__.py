"""Files, folders and pipes to batches of records."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from textnb.records import Columns, Dataset

FORMATS = (
    *("csv", "tsv", "raw-tsv", "jsonl", "json", "parquet", "xlsx"),
    *("fasttext", "lines", "text", "html", "mail", "mbox"),
)


def read(
    *sources: str | os.PathLike[str],
    text: str | Sequence[str] = (),
    label: str | None = None,
    id: str | None = None,
    features: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    input_format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    labels: Literal["required", "optional", "ignored"] = "required",
    multi_label: bool = False,
    remembered: Columns | None = None,
    needs_text: bool = True,
) -> Dataset:
    """Open files, folders, pipes, `-` or `LABEL=PATH` as one data set, which is read when it is used.

    The format, the encoding and the `text`, `label` and `id` columns are found when they are evident, and named in the
    result's `description`. `features` are columns to classify by, and `keep` columns to carry through; either may be
    "all". `remembered` are the columns that a model was trained on, which are used if the input has them.
    """
    from textnb.readers.inputs import read_inputs  # Imported here so that FORMATS can be had without NumPy.
    from textnb.readers.request import Request, checked_delimiter, checked_encoding, checked_format, names

    request = Request(
        text=names(text),
        label=label,
        id=id,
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
