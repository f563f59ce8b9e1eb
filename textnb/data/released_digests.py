"""Digest rule 1 for table rows, which released models need in order to forget, and the hashing that rules share.

Nothing here may change its results. Rule 1 knows no schema, so it confuses the codes "01" and "1".
"""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from textnb.data.categories import category, factorized
from textnb.data.number_columns import Cells, decimal_marks, leniently, mostly_words
from textnb.data.numbers import MISSING, is_word
from textnb.data.records import Batch
from textnb.util.utf8 import utf8

# The cells that textnb 0.1 read as a blank or a number. Today's grammar reads these alike, and more.
_BLANKS = (*MISSING, "none", "nil", "missing", "-", "--", "–", "—", ".")
_NUMERALS = [
    re.compile(
        rf"(\()?[-+]?[$€£¥₹₩₽]? ?-?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}([{other}'’ ])(?:\d{{2,3}}\2)*\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:e[-+]?\d+)? ?[%$€£¥₹₩₽]?(?(1)\))"
    )
    for mark, other in (".,", ",.")
]


def hashes(contents: Iterable[bytes], count: int) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, contents), dtype=np.uint64, count=count)


def mixed(digests: np.ndarray) -> np.ndarray:
    """Apply the finalizer of SplitMix64, in place. The bits of round numbers differ only at the top."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        digests ^= digests >> np.uint64(shift)
        digests *= np.uint64(factor)
    digests ^= digests >> np.uint64(31)
    return digests


def released_row_digests(batch: Batch) -> np.ndarray:
    digests = np.ones(len(batch), np.uint64) if batch.texts is None else hashes(utf8(batch.texts), len(batch))
    masked = {name: _masked(cells) for name, cells in batch.features.items()}
    numeric = {name: cells for name, cells in masked.items() if not mostly_words(cells, 8)}
    marks = decimal_marks(numeric, {}, infer_thousands=False)
    for name, cells in sorted(batch.features.items()):
        digests = mixed(digests + (_cell_keys(cells, marks[name]) if name in numeric else _each(_cell_keys, cells)))
    return digests


def _masked(cells: Cells) -> Cells:
    """Put a word in place of each cell that only a later grammar reads as a number or a blank, such as "5 USD"."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub":
        return cells
    return ["word" if isinstance(cell, str | timedelta) and _is_newly_read(cell) else cell for cell in _listed(cells)]


def _is_newly_read(cell: str | timedelta) -> bool:
    text = " ".join(str(cell).lower().replace("−", "-").split())
    return not (text in _BLANKS or any(numeral.fullmatch(text) for numeral in _NUMERALS) or is_word(cell))


def _listed(cells: Cells) -> Any:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def _cell_keys(cells: Cells, mark: str | None = None) -> np.ndarray:
    numbers = leniently(_masked(cells), mark) + 0.0  # Adding zero turns -0.0 into 0.0.
    keys = numbers.view(np.uint64)
    others = np.flatnonzero(~np.isfinite(numbers))
    if len(others):
        words = cells[others] if isinstance(cells, np.ndarray) else [cells[row] for row in others.tolist()]
        keys[others] = _each(_category_keys, words)
    return keys


def _category_keys(cells: Cells) -> np.ndarray:
    return hashes(utf8(list(map(category, cells))), len(cells))


def _each(keys_of: Callable[[Cells], np.ndarray], cells: Cells) -> np.ndarray:
    """Key each distinct cell once."""
    distinct, rows = factorized(cells)
    return keys_of(distinct)[rows]
