"""The most informative terms of a text, each as a variable that is "no" or "yes"."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.classifiers.columns.tree import information_gain
from textnb.data.categories import Categories
from textnb.data.records import Batch
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import run_numbers
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value


class TermPresence(Value, frozen=True, tag="TermPresence"):
    counting: Counting
    keys: np.ndarray  # (terms,) uint64, ascending

    @classmethod
    def of(cls, counting: Counting, counts: TermCounts, min_count: int | None, most: int) -> TermPresence:
        """Choose the terms that say most about the class."""
        keys, cells = counts.live(min_count)
        gains = information_gain(cells.terms, cells.classes, cells.values, counts.documents)
        return cls(counting, np.sort(keys[np.argsort(-gains, kind="stable")[:most]]))

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    def read(self, batch: Batch) -> list[Categories]:
        present = np.zeros((len(self.keys) + 1, len(batch)), np.uint8)
        for rows, terms in self.counting.chunks(batch):
            present[:, rows][self._table.find(terms.keys), run_numbers(terms.sizes)] = 1
        return [Categories(("no", "yes"), row) for row in present[1:]]
