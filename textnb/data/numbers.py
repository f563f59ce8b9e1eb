"""The grammar of one table cell: numbers as people write them, and the words for a missing value."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "?", "#n/a", "#na", "<na>", "\\n")
SPREADSHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!")
# Excel translates its errors: #VALUE! is #WERT! or #¡VALOR!, and #N/A is #N/D or #NV. LibreOffice numbers some.
# A category may look the same, so these are missing only among numbers.
_ANY_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/.]*[!?]|#[^\W\d]/[^\W\d](?: .*)?|#nv|#getting_data|#{3,}|err:\d{3}")
# In a column of categories these are real answers.
_MISSING_AMONG_NUMBERS = ("none", "nil", "missing", "undefined", "(null)", "(blank)", "nat", "-", "--", ".", "..")
_BLANKS = frozenset(MISSING + _MISSING_AMONG_NUMBERS)

_TO_ASCII = str.maketrans("−–—－＋，．％٪（）", "----+,.%%()", "\u200e\u200f\u061c")  # The last set direction.
_TO_ASCII |= {ord(zero) + digit: ord(str(digit)) for zero in "０٠۰" for digit in range(10)}
_TO_ASCII_BY_MARK = {mark: _TO_ASCII | str.maketrans("٫٬", mark + other) for mark, other in (".,", ",.")}
_CURRENCY_SIGN = r"(?:[a-z]{0,2}\$|[¢-¥֏؋৳฿៛\u20a0-\u20cf﷼＄￠￡￥￦])"
_CURRENCY_CODE = (
    "(?:usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|hkd|sgd|inr|idr|krw|brl|mxn|zar|aed|sek|nok|dkk|pln|czk|huf|ron|try|rub"
    "|uah|rp)"
)
_CURRENCY_WORD = r"(?:kr|fr|rs|tl|lei|zł|kč|руб|р|грн|лв|円|元|원)"
_CURRENCY = rf"(?:{_CURRENCY_SIGN}|{_CURRENCY_CODE}|{_CURRENCY_WORD}\.?)"
_ACCOUNTANTS_ZERO = re.compile(rf"{_CURRENCY_SIGN} ?-|- ?{_CURRENCY_SIGN}")
_MEASUREMENT = re.compile(r"-?\d+(?:(?:[.,]\d+)+ ?| )(?![A-Z][a-z]{2})[^\d\s.]{1,5}")  # "24 Main" is a name.
_NUMERAL = {  # by decimal mark
    mark: re.compile(
        rf"""
        (?:{_CURRENCY_SIGN}[ ]?(?=\())? (?P<open>\()?   # accountants put a negative amount in brackets
        (?P<sign>[-+]?)
        (?:{_CURRENCY_SIGN}|{_CURRENCY_CODE}|{_CURRENCY_WORD}[. ])?  # with nothing between, RS232 is a name
        [ ]? (?P<late_sign>-?)
        (?=[{mark}]?\d)
        (?P<whole> \d* | [1-9]\d{{0,2}} (?P<gap>[{other}'’ ]) (?:\d{{2,3}}(?P=gap))* \d{{3}} )
        (?: [{mark}]--? | [{mark}](?P<fraction>\d+)(?P<last_sign>-)? | [{mark}] )?  # 5,- is five; SAP writes 5,00-
        (?P<power>e[-+]?\d+)?
        [ ]? (?:(?P<percent>%)|°|{_CURRENCY})?
        (?(open)\))
        """,
        re.VERBOSE,
    )
    for mark, other in (".,", ",.")
}


def number(cell: Any, mark: str) -> float:
    """Read one cell whose decimal mark is `mark`: NaN if it is blank, infinity if it is no number."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    text = str(cell).lower()
    text = " ".join((text if text.isascii() else text.translate(_TO_ASCII_BY_MARK[mark])).split())
    if text in _BLANKS:
        return math.nan
    if found := _NUMERAL[mark if isinstance(cell, str) else "."].fullmatch(text):
        return _value(found)
    return math.nan if _ANY_ERROR.fullmatch(text) else 0.0 if _ACCOUNTANTS_ZERO.fullmatch(text) else math.inf


def _value(found: re.Match[str]) -> float:
    whole = found["whole"].replace(found["gap"] or " ", "")
    size = float(f"{whole}.{found['fraction'] or 0}{found['power'] or ''}") / (100 if found["percent"] else 1)
    return -size if found["open"] or "-" in found.group("sign", "late_sign", "last_sign") else size


def is_number(cell: Any) -> bool:
    """Say whether a cell is a number, with either decimal mark."""
    return any(math.isfinite(number(cell, mark)) for mark in ".,")


def is_blank(cell: Any) -> bool:
    """Say whether a cell would be a missing value in a column of numbers."""
    return math.isnan(number(cell, "."))


def is_word(cell: Any) -> bool:
    """Say whether a cell is neither blank nor a number."""
    return math.isinf(number(cell, ".")) and math.isinf(number(cell, ","))


def have_units(cells: Sequence[Any]) -> bool:
    """Say whether most are like "2.5 kg". They are not read as numbers, since another may be "500 g"."""
    first = cells[:100]
    return 2 * sum(bool(_MEASUREMENT.fullmatch(str(cell).strip())) for cell in first) > len(first)
