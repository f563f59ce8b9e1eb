"""The grammar of one table cell: numbers as people write them, and the words for a missing value."""

from __future__ import annotations

import math
import re
from typing import Any

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "?", "#n/a", "#na", "<na>", "\\n")
SPREADSHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!")
# In a column of categories these are real answers.
MISSING_AMONG_NUMBERS = ("none", "nil", "missing", "-", "--", "–", "—", ".")
_BLANKS = frozenset(MISSING + SPREADSHEET_ERRORS + MISSING_AMONG_NUMBERS)

_TO_ASCII = str.maketrans("−－＋，．％（）０１２３４５６７８９", "--+,.%()0123456789")
_CURRENCY_SIGN = r"(?:[a-z]{0,2}\$|[¢-¥֏؋৳฿៛\u20a0-\u20cf﷼＄￠￡￥￦])"
_CURRENCY_NAME = r"(?:usd|eur|gbp|jpy|cny|chf|cad|aud|inr|krw|brl|sek|nok|dkk|pln|czk|rub|kr|zł|kč|руб|円|元|원)"
# By decimal mark. Data that released models can forget depends on this pattern: see `released_digests`.
_NUMERAL = {
    mark: re.compile(
        rf"""
        (?P<open>\()?                                   # accountants put a negative amount in brackets
        (?P<sign>[-+]?) (?:{_CURRENCY_SIGN}|{_CURRENCY_NAME}[ ])? [ ]? (?P<late_sign>-?)
        (?=[{mark}]?\d)
        (?P<whole> \d* | [1-9]\d{{0,2}} (?P<gap>[{other}'’ ]) (?:\d{{2,3}}(?P=gap))* \d{{3}} )
        (?:[{mark}](?P<fraction>\d*))?
        (?P<power>e[-+]?\d+)?
        [ ]? (?:(?P<percent>%)|{_CURRENCY_SIGN}|{_CURRENCY_NAME})?
        (?(open)\))
        """,
        re.VERBOSE,
    )
    for mark, other in (".,", ",.")
}


def number(cell: Any, mark: str) -> float:
    """Read one cell whose decimal mark is `mark`: NaN if it is blank, infinity if it is no number."""
    text = " ".join(str(cell).lower().split())
    text = text if text.isascii() else text.translate(_TO_ASCII)
    if text in _BLANKS:
        return math.nan
    found = _NUMERAL[mark if isinstance(cell, str) else "."].fullmatch(text)
    if not found:
        return math.inf
    whole = found["whole"].replace(found["gap"] or " ", "")
    size = float(f"{whole}.{found['fraction'] or 0}{found['power'] or ''}") / (100 if found["percent"] else 1)
    return -size if found["open"] or "-" in (found["sign"], found["late_sign"]) else size


def is_number(cell: Any) -> bool:
    """Say whether a cell is a number, with either decimal mark."""
    return any(math.isfinite(number(cell, mark)) for mark in ".,")


def is_blank(cell: Any) -> bool:
    """Say whether a cell would be a missing value in a column of numbers."""
    return math.isnan(number(cell, "."))


def is_word(cell: Any) -> bool:
    """Say whether a cell is neither blank nor a number."""
    return math.isinf(number(cell, ".")) and math.isinf(number(cell, ","))
