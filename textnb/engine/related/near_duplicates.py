"""Every search for near copies, behind one index."""

from __future__ import annotations

import numpy as np

from textnb.data.records import Batch
from textnb.engine.related.equal_rows import Rows
from textnb.engine.related.fingerprints import Fingerprints
from textnb.engine.related.near_bags import BagIndex
from textnb.engine.related.near_rows import CloseTogether, OneCellApart, cell_bags
from textnb.engine.related.near_texts import RARE, FingerprintIndex, Links

LARGEST_GROUP = 100
_FAINTEST_TEXT = 0.12  # likeness
_FAINTEST_ROW = 0.3  # Rows have few cells, and share two by chance.


class NearDuplicateIndex:
    """Finds the near copies of some distinct records: by their texts if they have any, and else as rows."""

    def __init__(self, batch: Batch, like: NearDuplicateIndex | None = None) -> None:
        """Take records in the order of their digests. A few of them are searched `like` all."""
        self.rows = Rows(batch) if batch.texts is None else None
        pairs, bags = (None, cell_bags(self.rows)) if self.rows else Fingerprints.of_texts(batch.texts or ())
        self._pairs = None if pairs is None else FingerprintIndex(pairs)
        self._row_indexes = (OneCellApart(self.rows), CloseTogether(self.rows)) if self.rows else ()
        known = Links.join([index.links() for index in (self._pairs, *self._row_indexes) if index])
        # Many rows with the same cells describe one shop or product, which new rows will too.
        index = BagIndex(bags, RARE, _FAINTEST_ROW) if self.rows else BagIndex(bags, LARGEST_GROUP, _FAINTEST_TEXT)
        self._bags: BagIndex | None = index if (like._bags if like else index.adds_to(known)) else None
        self.links = Links.join([known, index.links()]) if self._bags else known

    def sketches(self) -> np.ndarray | None:
        return self._pairs.prints.sketches() if self._pairs else None

    def links_from(self, batch: Batch, quotations: bool) -> Links:
        """Return pairs of one of these records and one of ours."""
        if not len(batch):
            return Links.join([])
        if self._pairs:
            pairs, bags = Fingerprints.of_texts(batch.texts or (), words=self._bags is not None)
            links = [self._pairs.links_from(pairs, quotations)]
        else:
            rows = Rows(batch, like=self.rows)
            bags = cell_bags(rows)
            links = [index.links(rows) for index in self._row_indexes]
        return Links.join([*links, self._bags.links_from(bags)] if self._bags else links)
