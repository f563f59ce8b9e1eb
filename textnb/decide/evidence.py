"""Pick the terms that weigh most in each of many records."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from textnb.data.records import Batch
from textnb.decide.contributions import Contributions, Explained, summed_by_key
from textnb.util.arrays import offsets, ranges, spans
from textnb.util.utf8 import sizes_of

_MOST_VALUES = 1_500_000  # at once
_VALUES_PER_PART = 16  # besides one for each class
_LETTERS_PER_PART = 3


class Share(msgspec.Struct, omit_defaults=True, gc=False):
    term: str
    share: float  # of the log odds; negative speaks against the label
    likelihood: dict[str, float] | None = None  # P(term | label), where the model has such a thing


def in_pieces(explain: Callable[[Batch], Contributions], batch: Batch, classes: int, fixed_parts: int) -> Explained:
    """Explain a few records at a time, to bound the memory."""
    if len(batch) == 1:
        return [(slice(0, 1), explain(batch))]
    parts = np.full(len(batch), 1 + fixed_parts + len(batch.features))
    parts += 0 if batch.vectors is None else batch.vectors.shape[1]
    for texts in filter(None, [batch.texts, *batch.fields.values()]):
        parts += sizes_of(texts) // _LETTERS_PER_PART
    return ((rows, explain(batch.slice(rows))) for rows in spans(parts * (classes + _VALUES_PER_PART), _MOST_VALUES))


def heaviest(
    owners: np.ndarray, keys: np.ndarray, shares: np.ndarray, count: int, top: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add up the shares that have the same key, and keep the `top` of each of `count` owners, heaviest first.

    Return their positions, their sums, and where each owner's start. Of equals, the earlier comes first.
    """
    places, sums = summed_by_key(owners, keys, shares)
    owners = owners.take(places)
    sizes = np.abs(sums)
    if top and count > 1:
        near = _near_the_top(owners, sizes, count, top)
        places, sums, owners, sizes = (column.take(near) for column in (places, sums, owners, sizes))
    order = np.lexsort((-sizes, owners))
    counts = np.bincount(owners, minlength=count)
    kept = np.minimum(counts, top) if top is not None else counts
    order = order.take(ranges(offsets(counts)[:-1], kept))
    return places.take(order), sums.take(order), offsets(kept)


def _near_the_top(owners: np.ndarray, sizes: np.ndarray, count: int, top: int) -> np.ndarray:
    """Rule most parts out with a sort of plain numbers, which is several times as quick as `np.lexsort`."""
    ranks = owners - sizes / (2 * sizes.max(initial=0) + 1)
    bounds = offsets(np.bincount(owners, minlength=count))
    lasts = np.minimum(bounds[:-1] + top, bounds[1:]) - 1
    return (ranks <= np.sort(ranks).take(lasts.take(owners))).nonzero()[0]


def by_owner(items: list[Any], bounds: np.ndarray) -> list[list[Any]]:
    return [items[start:end] for start, end in pairwise(bounds.tolist())]
