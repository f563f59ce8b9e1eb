"""What a sample knows of its related records. `group_sample.py` works it out, and `folds.py` holds them out by it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.stats.tally import cells_of
from textnb.util.scramble import scrambled


class Relatives(NamedTuple):
    """The counted records that share a group with another, whether they are in the sample or not."""

    batch: Batch
    digests: np.ndarray
    classes: np.ndarray
    groups: np.ndarray
    copies: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Relatives]) -> Relatives:
        parts = [part for part in parts if len(part.batch)] or parts[:1]
        batches, *columns = zip(*parts, strict=True)
        return parts[0] if len(parts) == 1 else cls(Batch.join(batches), *map(np.concatenate, columns))

    @property
    def cells(self) -> np.ndarray:
        return cells_of(self.digests, self.classes)

    @property
    def keys(self) -> np.ndarray:
        """What tells the rows apart: one record may be in several classes, and in several of the user's groups."""
        return self.cells + scrambled(self.groups.copy())

    def take(self, rows: np.ndarray) -> Relatives:
        return Relatives(self.batch.take(rows), *(column[rows] for column in self[1:]))


class Grouping(NamedTuple):
    """How the rows of a sample are held out."""

    groups: np.ndarray  # uint64, equal for related records
    observations: np.ndarray  # how many independent records a row's copies are
    leaving: np.ndarray  # how many of its copies are held out with it; 0 for all
    relatives: Relatives | None = None
    sketches: np.ndarray | None = None  # (rows, bytes) of texts, by which to know their near copies later

    def take(self, rows: np.ndarray) -> Grouping:
        sketches = None if self.sketches is None else self.sketches[rows]
        return Grouping(self.groups[rows], self.observations[rows], self.leaving[rows], self.relatives, sketches)
