"""Parts that are made from a batch in memory, or from another part."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.plan import BadRecordError, Plan
from textnb.records import Batch, HeldPart, Part


class Amended(msgspec.Struct, frozen=True):
    """A part whose records are all given one label, or have their texts carried through to the output."""

    part: Part
    label: str | tuple[str, ...] | None = None
    keeps_text: bool = False

    @property
    def size(self) -> int:
        return self.part.size

    def read(self) -> Batch:
        batch = self.part.read()
        batch.labels = batch.labels if self.label is None else [self.label] * len(batch)
        batch.kept = {"text": batch.texts or []} if self.keeps_text else batch.kept
        return batch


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
