"""Which records are related, and so are held out together.

Related are copies, near copies, texts that quote each other, and the records of one of the user's groups.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.data.digests import digests_of
from textnb.data.records import Batch
from textnb.engine.related.equal_rows import recur_by_chance
from textnb.engine.related.near_duplicates import LARGEST_GROUP, NearDuplicateIndex
from textnb.engine.related.near_texts import NEAR_COPY, Links
from textnb.stats.tally import cells_of
from textnb.util.arrays import ranks_within
from textnb.util.scramble import scrambled

# Links are followed from the strongest down, as long as a group stays small. A larger one is no leak but a template
# that new records will follow too, or a chain of records that have little in common.
_LIKENESSES = (1.0, 0.8, NEAR_COPY, 0.3, 0.2, 0.14, 0.1, 0.07, 0.0)
_LARGEST_SHARE = 0.5  # of a class
_LARGEST_JOINED_SHARE = 0.05  # for several of the user's groups, which one stray pair of records is enough to join


class Relations:
    """The relations among some records. No number here depends on the order of the records."""

    def __init__(self, batch: Batch, digests: np.ndarray, classes: np.ndarray, copies: np.ndarray) -> None:
        """Take records that each stand for some `copies`. One digest may occur several times."""
        self.digests = digests
        _, self.firsts, self.exact = np.unique(digests, return_index=True, return_inverse=True)
        self._classes = classes
        self._named = np.zeros(len(batch), np.uint64) if batch.groups is None else batch.groups
        self.likeness = NearDuplicateIndex(batch.take(self.firsts))
        separate = np.zeros(len(self.firsts), dtype=bool)
        if self.likeness.rows:
            separate = recur_by_chance(self.likeness.rows, np.bincount(self.exact, copies))
        self.separate = separate[self.exact]  # the rows that chance repeats, which are no copies of anything
        links = self.likeness.links  # between distinct records, as `exact` numbers them
        self.links = links.take(~separate[links.first] & ~separate[links.second])

    @classmethod
    def of(cls, batch: Batch, classes: np.ndarray | None = None) -> Relations:
        ones = np.ones(len(batch), dtype=np.intp)
        return cls(batch, digests_of(batch), ones - 1 if classes is None else classes, ones)

    @cached_property
    def near(self) -> np.ndarray:
        """A number for each record, which its copies and near copies share."""
        links = self.links.take(self.links.likeness >= NEAR_COPY)
        return components(np.arange(len(self.firsts)), links)[self.exact]

    @cached_property
    def copy_sets(self) -> list[np.ndarray]:
        """The positions of the records in each set of two or more copies."""
        rows = ((np.bincount(self.near)[self.near] > 1) & ~self.separate).nonzero()[0]
        rows = rows[self.near[rows].argsort(kind="stable")]
        return np.split(rows, np.diff(self.near[rows]).nonzero()[0] + 1) if len(rows) else []

    @cached_property
    def groups(self) -> np.ndarray:
        """A 64-bit key for each record, which is equal for those that are held out together."""
        return grouped(self.digests, self._classes, self._named, self.separate, self.record_links)

    @property
    def record_links(self) -> Links:
        return Links(self.firsts[self.links.first], self.firsts[self.links.second], self.links.likeness)

    @property
    def templated(self) -> int:
        """How many records are not held out with their near copies, as there are too many of those."""
        parted = np.bincount(self.near, self.groups != self.groups[self.firsts[self.near]]) > 0
        return int(np.count_nonzero(parted[self.near] & ~self.separate))


def grouped(
    digests: np.ndarray, classes: np.ndarray, named: np.ndarray, separate: np.ndarray, links: Links
) -> np.ndarray:
    """Return each record's group. `named` are the user's groups, or 0; a `separate` record is no copy of its equals."""
    cells = cells_of(digests, classes)
    own = digests.copy()
    own[separate] = scrambled(scrambled(cells[separate]) + ranks_within(cells[separate]).astype(np.uint64))
    keys, nodes = np.unique(np.where(named != 0, named, own), return_inverse=True)
    if named.any():  # Copies may be in different groups.
        order = np.lexsort((named, digests))
        again = (np.diff(digests[order]) == 0).nonzero()[0]
        links = Links.join([links, Links(order[again], order[again + 1], np.ones(len(again)))])
    links = links.take(~separate[links.first] & ~separate[links.second])
    links = Links(nodes[links.first], nodes[links.second], links.likeness)
    distinct = np.unique(cells + named, return_index=True)[1]
    share = _LARGEST_JOINED_SHARE if named.any() else _LARGEST_SHARE
    room = (share * np.bincount(classes[distinct])).clip(2, LARGEST_GROUP)
    return keys[_small_components(len(keys), links, nodes[distinct], classes[distinct], room)[nodes]]


def _small_components(count: int, links: Links, nodes: np.ndarray, classes: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Return each node's largest component that fits the `room` in every class, given each record's node and class."""
    chosen = roots = np.arange(count)
    for likeness in _LIKENESSES if len(links.first) else ():
        roots = components(roots, links.take(links.likeness >= likeness))
        cells, sizes = np.unique(roots[nodes] * len(room) + classes, return_counts=True)
        too_large = np.bincount(cells // len(room), sizes > room[cells % len(room)], count) > 0
        chosen = np.where(too_large[roots], chosen, roots)
    return chosen


def components(roots: np.ndarray, links: Links) -> np.ndarray:
    """Return for each node the lowest one that it is linked to, directly or not, starting from these `roots`."""
    roots = roots.copy()
    pairs = np.stack([links.first, links.second])
    while (pairs := roots[pairs][:, roots[pairs[0]] != roots[pairs[1]]]).size:
        np.minimum.at(roots, pairs.max(axis=0), pairs.min(axis=0))
        while not np.array_equal(jumped := roots[roots], roots):
            roots = jumped
    return roots
