"""The few records that rank highest by some merit, kept as the data streams past."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from textnb.data.records import Batch
from textnb.report.measure.places import addresses


@dataclass(frozen=True)
class Shortlist:
    batch: Batch  # the highest first
    merits: np.ndarray
    size: int

    @classmethod
    def of(cls, batch: Batch, merits: np.ndarray, size: int) -> Shortlist:
        """A merit of -inf rules a record out. Copies have equal merits, so only the first with each merit is kept."""
        rows = (merits > -np.inf).nonzero()[0]
        if len(rows) > size:
            rows = rows[merits[rows] >= np.unique(merits[rows])[-size:][0]]
        rows = rows[addresses(batch)[rows].argsort()]
        rows = rows[np.unique(-merits[rows], return_index=True)[1]]
        return cls(batch.take(rows), merits[rows], size)

    def __add__(self, other: Shortlist) -> Shortlist:
        return Shortlist.of(Batch.join([self.batch, other.batch]), np.append(self.merits, other.merits), self.size)
