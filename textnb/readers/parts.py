"""Parts of an input that had to be read in one piece."""

from collections.abc import Iterator, Sequence
from typing import Any

from textnb.data.records import Batch, HeldPart, Part
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.columns.plan import BadRecordError, Plan


def whole_batch(name: str, plan: Plan, columns: dict[str, Any], before: int = 0) -> Batch:
    try:
        return plan.batch(columns)
    except BadRecordError as error:
        raise InputError(f"{name}, record {before + error.record + 1}: {error.problem}") from None


def held_parts(batch: Batch, size: int | None) -> Iterator[Part]:
    """Divide records into parts, which share the `size` of their file."""
    texts: Sequence[str] = batch.texts or ()
    weight = sum(map(len, texts)) + 8 * len(batch) * (1 + len(batch.features))
    step = max(len(batch) * limits.PART_BYTES // max(weight, 1), 1)
    for start in range(0, len(batch), step):
        stop = min(start + step, len(batch))
        piece = batch.slice(slice(start, stop))
        piece.remarks = {} if start else batch.remarks
        yield HeldPart(piece, (size or 0) * stop // len(batch) - (size or 0) * start // len(batch))
