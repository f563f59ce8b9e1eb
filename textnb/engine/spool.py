"""Records that are parsed and set aside on disk, so that all can be checked before any is counted."""

from __future__ import annotations

import copy
import pickle
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from textnb.data.digests import digests_of
from textnb.data.records import Batch, Dataset, Part, remarks
from textnb.engine.workers import Workers
from textnb.errors import TextNBError
from textnb.util.arrays import offsets

IN_MEMORY_BYTES = 32_000_000


class Spool:
    """`index` has the id, label and digest of each record.

    If the records are to be `distinct`, it has only the last copy of each, as learning them one by one would keep.
    """

    def __init__(self, data: Dataset, workers: Workers, *, distinct: bool) -> None:
        self._data = data
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        sizes = []
        indexes = []
        for packed, index in workers.map(_packed, data):
            sizes.append(self._write(packed))
            indexes.append(index)
        self._byte_bounds, self._row_bounds = (offsets(np.array(each)) for each in (sizes, list(map(len, indexes))))
        whole = Batch.join(indexes or [Batch(count=0, texts=[], labels=[])])
        whole.kept = {"row": range(len(whole))}
        self.index = whole.take(_last_copies(digests_of(whole))) if distinct else whole
        self.notes = remarks(sum((Counter(index.remarks) for index in indexes), Counter[str]()))
        if repeats := len(whole) - len(self.index):
            self.notes.append(f"{repeats:,} repeated messages count once, under the label given last")

    def records(self, entries: Batch) -> Dataset:
        """Return the records that some rows of the index stand for, under the labels that those rows have."""
        entries = entries.take(np.argsort(entries.kept["row"]))
        rows = np.array(entries.kept["row"], dtype=np.intp)
        bounds = rows.searchsorted(self._row_bounds)
        sizes = np.diff(self._byte_bounds) * np.diff(bounds) // np.diff(self._row_bounds).clip(1)

        def parts() -> Iterator[Part]:
            for number, (start, end) in enumerate(pairwise(bounds)):
                if start < end:
                    labels = entries.labels and entries.labels[start:end]
                    yield Packed(self._read(number), rows[start:end] - self._row_bounds[number], labels, sizes[number])

        data = copy.copy(self._data)
        data.parts = parts
        data.size = max(int(sizes.sum()), len(rows))
        data.labelled = entries.labels is not None
        return data

    def _write(self, packed: bytes) -> int:
        try:
            return self._file.write(packed)
        except OSError as error:
            raise TextNBError(f"cannot set data aside: {error.strerror}; point TMPDIR at a folder with room") from None

    def _read(self, number: int) -> bytes:
        start, end = self._byte_bounds[number : number + 2].tolist()
        self._file.seek(start)
        return self._file.read(end - start)


class Packed(Struct):
    batch: bytes
    rows: np.ndarray
    labels: Sequence[Any] | None
    size: int

    def read(self) -> Batch:
        return replace(pickle.loads(self.batch).take(self.rows), labels=self.labels)


def _last_copies(digests: np.ndarray) -> np.ndarray:
    from_the_end = np.unique(digests[::-1], return_index=True)[1]
    return np.sort(len(digests) - 1 - from_the_end)


def _packed(part: Part) -> tuple[bytes, Batch]:
    """Return a part's records, and their index."""
    batch = part.read()
    index = Batch(
        count=len(batch), labels=batch.labels, ids=batch.ids, digests=digests_of(batch), remarks=batch.remarks
    )
    return pickle.dumps(replace(batch, raw=None)), index
