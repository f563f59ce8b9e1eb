"""Numbers that are not amounts: the few levels of a rating, and codes such as postcodes, whose order means nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from textnb.data.number_columns import Cells, marked_text
from textnb.data.numbers import is_blank

MOST_LEVELS = 32  # as many as there are hours, or days in a month
_CODE_NAME = re.compile(r"(?:.*[\W_])?(?i:zip|zip ?code|post ?code|postal ?code|plz|code|sku|id)|.*[a-z](?:Code|Id|ID)")
_AMOUNT = re.compile(r"[,'$€£¥]|\.\d{3}")  # Nobody writes a code with a currency or in groups of thousands.
_STANDARD_ERRORS = 4  # Among thousands of columns of amounts, hardly one passes by chance.


def are_levels(values: np.ndarray) -> bool:
    """Say whether numbers are few and repeated, as ratings and hours are."""
    return len(np.unique(values)) <= min(MOST_LEVELS, max(len(values) // 3, 2))


def are_whole(values: np.ndarray) -> bool:
    return bool((values == np.rint(values)).all())


def padded_width(distinct: Iterable[Any]) -> int:
    """Return the length of codes that are all digits and equally long, if some begin with a zero; else 0."""
    codes = [str(cell).strip() for cell in distinct if not is_blank(cell)]
    if len(set(map(len, codes))) != 1 or not all(map(str.isdigit, codes)):
        return 0
    return len(codes[0]) if any(code.startswith("0") for code in codes) else 0


def are_codes(name: str, cells: Cells, values: np.ndarray, classes: np.ndarray | None, copies: np.ndarray) -> bool:
    """Say whether a column of numbers holds codes. The rows are distinct, and each stands for some `copies`."""
    filled = ~np.isnan(values)
    values = values[filled]
    if not are_whole(values) or values.min() < 0 or _AMOUNT.search(marked_text(cells, ".,'$€£¥")):
        return False
    distinct = len(np.unique(values))
    padded = set(re.findall(r"^0\d+$", marked_text(cells, "0"), re.MULTILINE))
    if padded and not {str(int(code)) for code in padded}.isdisjoint(cells):
        return True  # Both "01" and "1" occur.
    if 2 * distinct > copies[filled].sum():  # Codes that never come again would tell a model nothing.
        return False
    if _CODE_NAME.fullmatch(name) or max(map(len, padded), default=0) > 2:
        return True
    if classes is None or values.max() <= MOST_LEVELS:
        return False
    return _order_is_arbitrary(values, classes[filled], copies[filled])


def _order_is_arbitrary(values: np.ndarray, classes: np.ndarray, copies: np.ndarray) -> bool:
    """Say whether two rows with one value share a class clearly more often than two with neighbouring values."""
    distinct, places = np.unique(values, return_inverse=True)
    width = int(classes.max()) + 1
    counts = np.bincount(places * width + classes, copies, len(distinct) * width).reshape(-1, width)
    sizes = counts.sum(axis=1)
    repeated = sizes[:-1] > 1
    if repeated.sum() < 2 * _STANDARD_ERRORS:
        return False
    same = (counts * (counts - 1)).sum(axis=1) / np.maximum(sizes * (sizes - 1), 1)
    neighbouring = (counts[:-1] * counts[1:]).sum(axis=1) / (sizes[:-1] * sizes[1:])
    gains = (same[:-1] - neighbouring)[repeated]
    return bool(gains.mean() > _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains)))
