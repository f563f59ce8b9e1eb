"""What each word or cell of some records adds to their scores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textnb.util.arrays import offsets, run_offsets, run_sizes, sorted_hashes

if TYPE_CHECKING:
    from textnb.features.text.terms import Terms


class Contributions(NamedTuple):
    """Parts of scores, in any order. Whatever they leave out is shown as the remainder."""

    records: np.ndarray  # (parts,) whose each is
    keys: np.ndarray  # (parts,) uint64 hashes; a record's parts with the same key are shown as one
    values: np.ndarray  # (parts, classes)
    names: Callable[[np.ndarray], list[str]]  # spells the parts at these positions, as few are ever shown

    @classmethod
    def of_terms(cls, terms: Terms, occurrences: np.ndarray, records: np.ndarray, values: np.ndarray) -> Contributions:
        return cls(records, terms.name_keys(occurrences), values, lambda at: terms.names(occurrences[at]))

    @classmethod
    def of_cells(
        cls, columns: Sequence[str], filled: np.ndarray, values: np.ndarray, name: Callable[[int, int], str]
    ) -> Contributions:
        """Take `filled`, (records, columns), the values of those cells, and a function of a record and a column."""
        records, places = filled.nonzero()
        keys = keys_of(columns)[places]
        return cls(records, keys, values, lambda at: list(map(name, records[at].tolist(), places[at].tolist())))

    @classmethod
    def join(cls, pieces: Sequence[Contributions]) -> Contributions:
        if len(pieces) == 1:
            return pieces[0]
        records, keys, values, spellers = zip(*pieces, strict=True)
        bounds = offsets(np.array(list(map(len, records))))

        def names(at: np.ndarray) -> list[str]:
            spelled = np.empty(len(at), dtype=object)
            sources = bounds.searchsorted(at, side="right") - 1
            for source in set(sources.tolist()):
                own = sources == source
                spelled[own] = spellers[source](at[own] - bounds[source])
            return spelled.tolist()

        return cls(np.concatenate(records), np.concatenate(keys), np.concatenate(values), names)

    def times(self, weight: float) -> Contributions:
        return self._replace(values=weight * self.values)


Explained = Iterable[tuple[slice, Contributions]]  # some rows of a batch, and theirs, numbered from 0


def keys_of(names: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(hash, names), np.int64, len(names)).view(np.uint64)


def summed_by_key(records: np.ndarray, keys: np.ndarray, amounts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return where each record first has each of its keys, and the sum of the amounts (or the count) for that key."""
    keys = keys + records.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    order, _ = sorted_hashes(keys)
    runs = run_offsets(keys.take(order))
    first_of = np.empty_like(order)
    first_of[order] = order.take(runs[:-1]).repeat(run_sizes(runs))
    firsts = (first_of == np.arange(len(keys))).nonzero()[0]
    return firsts, np.bincount(first_of, amounts).take(firsts)
