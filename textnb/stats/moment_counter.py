"""The moments of the records that stream past."""

from __future__ import annotations

import numpy as np

from textnb.data.records import Batch
from textnb.errors import InputError, ModelError
from textnb.features.embeddings.embedding import Embedding
from textnb.stats.moments import Form, Moments, ratio
from textnb.util.value import Value

MOST_CELLS = 100_000_000  # in all the covariance matrices together
_WAITING_CELLS = 4_000_000  # Adding moments costs as much as many rows do, so rows are summarised in bulk.
_LEAST_LEFT = 1e-9  # of a column's scatter; what is left of it after subtracting more would be mostly rounding


class RowMoments(Value, frozen=True, tag="RowMoments"):
    """Moments that refuse a subtraction which would leave nothing reliable."""

    moments: Moments
    bounded: int  # the leading columns that come from text, and so have no wild values

    def __add__(self, other: RowMoments) -> RowMoments:
        return RowMoments(self.moments + other.moments, self.bounded)

    def __sub__(self, other: RowMoments) -> RowMoments:
        rest = self.moments - other.moments
        if _cancelled(self.moments, rest)[self.bounded :].any():
            raise ModelError(
                "these records hold values so far from all the others that the model cannot be restored without them; "
                "nothing was changed. Train it again on the records to keep"
            )
        return RowMoments(rest, self.bounded)

    def reindex_classes(self, positions: np.ndarray, classes: int) -> RowMoments:
        if self.moments.form == "full":
            check_size(classes, self.moments.means.shape[1])
        return RowMoments(self.moments.reindex_classes(positions, classes), self.bounded)


def _cancelled(whole: Moments, rest: Moments) -> np.ndarray:
    """Tell which columns still differ between classes, but by far less than what was taken out of them."""
    centre = ratio((rest.present * rest.means).sum(axis=0), rest.present.sum(axis=0))
    between = (rest.present * (rest.means - centre) ** 2).sum(axis=0)
    before = whole.squares if whole.form == "pooled" else whole.squares * (rest.present > 0)
    differs = between > rest.counts.sum() * (1e-12 * centre) ** 2
    return differs & (between + rest.squares.sum(axis=0) < _LEAST_LEFT * before.max(axis=0, initial=0))


def check_size(matrices: int, columns: int) -> None:
    if matrices * columns**2 > MOST_CELLS:
        raise InputError(
            f"{matrices:,} covariance matrices of {columns:,} dimensions are past the limit of {MOST_CELLS:,} numbers; "
            "use fewer dimensions, or a simpler --method (lda, then gaussian)"
        )


def moments_of(
    embedding: Embedding, form: Form, rows: np.ndarray, labels: np.ndarray, classes: int, copies: np.ndarray
) -> RowMoments:
    if form != "diagonal":
        check_size(classes if form == "full" or np.isnan(rows.min()) else 1, rows.shape[1])
    return RowMoments(Moments.of(rows, labels, classes, form, copies), embedding.text_width(rows.shape[1]))


class MomentCounter:
    def __init__(self, embedding: Embedding | None, form: Form) -> None:
        """With no embedding, take the records' own vectors at the width of the first ones."""
        self._embedding = embedding
        self._form = form
        self._waiting: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._total: RowMoments | None = None
        self._classes = 0

    def add(self, batch: Batch, classes: np.ndarray, copies: np.ndarray | None = None) -> None:
        self._embedding = self._embedding or Embedding(given=np.shape(batch.vectors)[1])  # type: ignore[arg-type]
        self._waiting.append((self._embedding.rows(batch), classes, np.ones(len(batch)) if copies is None else copies))
        self._classes = max(self._classes, int(classes.max()) + 1)
        room = max(_WAITING_CELLS, self._total.moments.scatter.size if self._total else 0)
        if sum(rows.size for rows, _, _ in self._waiting) >= room:
            self.result(self._classes)

    def result(self, classes: int) -> RowMoments:
        total = self._total and self._total.reindex_classes(np.arange(len(self._total.moments.counts)), classes)
        if self._waiting and self._embedding:
            rows, labels, copies = map(np.concatenate, zip(*self._waiting, strict=True))
            added = moments_of(self._embedding, self._form, rows, labels, classes, copies)
            total = total + added if total else added
        assert total is not None
        self._total = total
        self._waiting = []
        return total
