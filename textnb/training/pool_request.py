"""What there is to learn from besides labelled records."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from textnb.data.records import Columns, Dataset


class Pool(NamedTuple):
    unlabelled: Sequence[Dataset] = ()
    describe: Mapping[Any, str] = {}
    other: Any = None

    def __bool__(self) -> bool:
        return bool(self.unlabelled or self.describe) or self.other is not None


def pool_data(unlabelled: Any, labelled: Dataset | None, text: str | Iterable[str]) -> list[Dataset]:
    """Take texts, a table, a path or what `read` returns; or a list of the last two."""
    from textnb.data.frames import table_of
    from textnb.readers.from_python import as_dataset, as_training_data

    if unlabelled is None:
        return []
    sources = unlabelled if isinstance(unlabelled, list | tuple) else [unlabelled]
    if isinstance(unlabelled, str) or (sources and all(map(_is_source, sources))):
        return [source if isinstance(source, Dataset) else _read(source, labelled, text) for source in sources]
    if labelled and labelled.columns.text:
        return [as_dataset(unlabelled, None, Columns(text=labelled.columns.text))]
    records = list(unlabelled) if isinstance(unlabelled, Iterator) else unlabelled
    is_table = table_of(records) is not None
    return [as_training_data(records, None, text, False, features=() if is_table else None)]


def descriptions(describe: Mapping[Any, str | Iterable[str]] | Iterable[str] | None) -> dict[Any, Any]:
    """A label alone describes itself, and a list of keywords is one description."""
    if describe is None:
        return {}
    if not isinstance(describe, Mapping):
        return {name: name for name in ([describe] if isinstance(describe, str) else describe)}
    return {label: ", ".join(text) if isinstance(text, list | tuple) else text for label, text in describe.items()}


def _is_source(item: Any) -> bool:
    return isinstance(item, Dataset | os.PathLike) or (isinstance(item, str) and os.path.isfile(item))  # noqa: PTH113


def _read(path: Any, labelled: Dataset | None, text: str | Iterable[str]) -> Dataset:
    from textnb.readers.open import read

    if labelled:
        return read(path, labels="ignored", remembered=labelled.columns)
    return read(path, labels="ignored", text=text if isinstance(text, str) else tuple(text))
