"""A record's identity: a 64-bit digest of what the model sees of it. It is saved in ledgers, so it must not change."""

from collections.abc import Callable, Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from textnb.data.categories import category, factorized
from textnb.data.numbers import Cells, decimal_marks, leniently, mostly_words
from textnb.data.records import Batch
from textnb.util.utf8 import utf8


def digests_of(batch: Batch) -> np.ndarray:
    if batch.digests is not None:
        return batch.digests
    if batch.features:
        return _row_digests(batch)
    if batch.texts is not None:
        return _digests(utf8(batch.texts), len(batch))
    return _digests((row.astype("<f8").tobytes() for row in np.asarray(batch.vectors)), len(batch))


def _row_digests(batch: Batch) -> np.ndarray:
    digests = np.ones(len(batch), np.uint64) if batch.texts is None else _digests(utf8(batch.texts), len(batch))
    numeric = {name: cells for name, cells in batch.features.items() if not mostly_words(cells, 8)}
    marks = decimal_marks(numeric, {})
    for name, cells in sorted(batch.features.items()):
        digests += _cell_keys(cells, marks[name]) if name in numeric else _by_distinct(_cell_keys, cells)
        # The finalizer of SplitMix64: the bits of round numbers differ only at the top.
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            digests ^= digests >> np.uint64(shift)
            digests *= np.uint64(factor)
    return digests


def _cell_keys(cells: Cells, mark: str | None = None) -> np.ndarray:
    """Give 1.5, "1.50" and "1,5" one key, and True and " TRUE" another. The decimal `mark` says what "1.000" is."""
    numbers = leniently(cells, mark) + 0.0  # Adding zero turns -0.0 into 0.0.
    keys = numbers.view(np.uint64)
    others = np.flatnonzero(~np.isfinite(numbers))
    if len(others):
        words = cells[others] if isinstance(cells, np.ndarray) else [cells[row] for row in others.tolist()]
        keys[others] = _by_distinct(_category_keys, words)
    return keys


def _category_keys(cells: Cells) -> np.ndarray:
    return _digests(utf8(list(map(category, cells))), len(cells))


def _by_distinct(keys_of: Callable[[Cells], np.ndarray], cells: Cells) -> np.ndarray:
    distinct, rows = factorized(cells)
    return keys_of(distinct)[rows]


def _digests(contents: Iterable[bytes], count: int) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, contents), dtype=np.uint64, count=count)
