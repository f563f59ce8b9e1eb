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
    """Take texts, a table, a path or what `read` returns; or a list of the last."""
    from textnb.data.frames import table_of
    from textnb.readers.from_python import as_dataset, as_training_data

    if unlabelled is None:
        return []
    if isinstance(unlabelled, list | tuple) and unlabelled and isinstance(unlabelled[0], Dataset):
        return list(unlabelled)
    if isinstance(unlabelled, str | os.PathLike):
        from textnb.readers.open import read

        return [read(unlabelled, text=text if isinstance(text, str) else tuple(text), labels="ignored")]
    if labelled and labelled.columns.text:
        return [as_dataset(unlabelled, None, Columns(text=labelled.columns.text))]
    records = list(unlabelled) if isinstance(unlabelled, Iterator) else unlabelled
    is_table = not isinstance(records, Dataset) and table_of(records) is not None
    return [as_training_data(records, None, text, False, features=() if is_table else None)]
