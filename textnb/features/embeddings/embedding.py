"""Records as dense rows, for the methods that need them: text embedded, vectors as given, and table columns."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from textnb.data.records import Batch
from textnb.errors import InputError
from textnb.features.embeddings import lsa
from textnb.features.embeddings.pretrained import Encoder
from textnb.features.table.schema import Schema
from textnb.util.arrays import offsets
from textnb.util.value import Value

LARGEST = 1e100  # Squares of such numbers must still add up within a float.


class Embedding(Value, frozen=True, tag="Embedding"):
    """A row is the text's vector or the given one, then the table's columns. NaN marks a missing cell."""

    text: lsa.LSA | Encoder | None = None
    given: int = 0  # the width of the records' own vectors, which stand in for their text
    schema: Schema | None = None

    @property
    def in_workers(self) -> bool:
        """Whether worker processes help. ONNX Runtime already uses every core, and vectors are slow to send."""
        return not self.given and not isinstance(self.text, Encoder)

    def rows(self, batch: Batch) -> np.ndarray:
        """Return a matrix of floats. A blank text, or one with no term that the LSA knows, is a row of zeros."""
        pieces = []
        if isinstance(self.text, lsa.LSA):
            pieces.append(self.text.embed(batch.texts or [""] * len(batch), batch.fields))
        elif self.text is not None:
            pieces.append(self.text.embed(batch.texts or [""] * len(batch)))
        if self.given:
            pieces.append(_checked(self._given(batch), "the vectors"))
        if self.schema is not None:
            pieces.append(_checked(self.schema.dense(batch.features), "the columns"))
        return pieces[0] if len(pieces) == 1 else np.hstack(pieces)

    def as_if_new(self, rows: np.ndarray) -> np.ndarray:
        """Take the rows of training records, and estimate what they would be for new records. See `LSA.as_if_new`."""
        if not isinstance(self.text, lsa.LSA):
            return rows
        width = self.text_width(rows.shape[1])
        return np.hstack([self.text.as_if_new(rows[:, :width]), rows[:, width:]])

    def evidence(self, rows: np.ndarray) -> np.ndarray:
        """Tell which rows have a known term or a cell that is not missing."""
        width = self.text_width(rows.shape[1])
        return rows[:, :width].any(axis=1) | ~np.isnan(rows[:, width:]).all(axis=1)

    def text_width(self, columns: int) -> int:
        """Return how many of a row's leading columns come from its text."""
        return 0 if self.text is None else columns - (len(self.schema.names) if self.schema else 0)

    @cached_property
    def names(self) -> list[str]:
        """The names of the columns that do not come from text."""
        return [f"dimension {number + 1}" for number in range(self.given)] + (self.schema.names if self.schema else [])

    @cached_property
    def bounds(self) -> list[int]:
        """Where, among those, each given dimension and each table column starts; then where the last one ends."""
        table = [1 if c.numeric else len(c.indicated) for c in self.schema.columns] if self.schema else []
        return offsets(np.array([1] * self.given + table, dtype=np.intp)).tolist()

    def recipe(self) -> Any:
        """Return what two models must share for their rows to mean the same."""
        text: Any = self.text
        if isinstance(text, Encoder):
            text = text.fingerprint, text.recipe, text.lsa
        return text, [name.casefold() for name in self.names]

    def __str__(self) -> str:
        parts = [str(self.text)] if self.text is not None else []
        parts += [f"vectors of {self.given:,} dimensions"] if self.given else []
        if self.schema is not None:
            parts.append(f"{len(self.schema.columns):,} column{'s' * (len(self.schema.columns) > 1)}")
        return " and ".join(parts)

    def _given(self, batch: Batch) -> np.ndarray:
        vectors = np.asarray(batch.vectors)
        if vectors.shape[1:] != (self.given,):
            raise InputError(f"the vectors have {vectors.shape[-1]:,} dimensions, but the model's had {self.given:,}")
        return vectors if vectors.dtype in (np.float32, np.float64) else vectors.astype(np.float64)


def _checked(rows: np.ndarray, what: str) -> np.ndarray:
    largest = max(abs(float(extreme.reduce(rows, axis=None, initial=0))) for extreme in (np.fmax, np.fmin))
    if largest > LARGEST:
        raise InputError(f"{what} hold a number of size {largest:g}; correct it, or leave it empty (NaN) if unknown")
    return rows
