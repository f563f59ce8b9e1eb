"""Vectors from a .npy file, a row per record."""

import copy
import os
from collections.abc import Iterator

import msgspec
import numpy as np

from textnb.data.records import Batch, Dataset, HeldPart, Part
from textnb.errors import InputError

_PART_BYTES = 8_000_000


def read_vectors(path: str | os.PathLike[str], records: Dataset | None) -> Dataset:
    """Give each of the records its row; with none, each row is a record. The file is never read whole."""
    vectors = _open(path)
    step = _PART_BYTES // vectors[:1].nbytes + 1

    def parts() -> Iterator[Part]:
        done = 0
        for batch in records.batches() if records else [Batch(count=len(vectors))]:
            rows = vectors[done : done + len(batch)]
            done = done + len(batch)
            if len(rows) == len(batch):
                batch = msgspec.structs.replace(batch, vectors=np.asarray(rows))
                yield from (
                    HeldPart(batch.slice(slice(at, at + step)), rows[at : at + step].nbytes)
                    for at in range(0, len(rows), step)
                )
        if done != len(vectors):
            raise InputError(f"{path} has {len(vectors):,} rows for {done:,} records; it needs one for each, in order")

    data = copy.copy(records) if records else Dataset(parts, name=str(path), labelled=False)
    data.parts = parts
    data.vectors = True
    data.size = None if records and records.size is None else vectors.nbytes
    data.description = ", ".join(filter(None, [data.description, f"vectors from {path}"]))
    return data


def _open(path: str | os.PathLike[str]) -> np.ndarray:
    try:
        vectors = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError):
        raise InputError(f"{path} is not a whole .npy file of numbers; write one with numpy.save") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf" or not vectors.size:
        raise InputError(f"{path} holds {vectors.dtype} {vectors.shape}; it must be a matrix, a row per record")
    return vectors
