"""The cells of a table column as categories, whatever their spelling."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from textnb.data.number_columns import Cells, code_points
from textnb.data.numbers import MISSING, SPREADSHEET_ERRORS
from textnb.errors import InputError
from textnb.util.hash_table import KeyTable
from textnb.util.scramble import scrambled

# the codes of cells that have no place among the known categories
EMPTY = -1
UNSEEN = -2
# Programs write a flag either way, so a category that is unseen under one name is looked for under the other.
_TRUTH_TWINS = {"true": "1", "1": "true", "false": "0", "0": "false"}
_WHOLE = re.compile(r"(-?\d+)\.0+")
_ANSWERS = frozenset(("TRUE", "FALSE", "YES", "NO"))
# What shows that NA beside it is a code too: EU, LATAM, EU-West, Fe, de, or the name of a continent.
_PEER_OF_NA = re.compile(
    r"[A-Z][A-Z0-9]{1,4}([-_].+)?|[A-Za-z][a-z]|(?i:europe|asia|africa|oceania|emea|apac|latam)\b.*"
)


class Categories(NamedTuple):
    """A column as its distinct values and each row's position among them. The value of an empty cell is ""."""

    values: Sequence[Any]
    rows: np.ndarray
    spellings: Mapping[str, str] = {}  # each value's commonest spelling, where that is not the value itself

    @classmethod
    def of(cls, cells: Cells, missing: Collection[str] | None = None, digits: int = 0) -> Categories:
        """The arguments are those of `category`. By default, the cells themselves show which words are `missing`."""
        distinct, rows = factorized(cells)
        missing = missing_words(distinct) if missing is None else missing
        forms = [category(cell, missing, digits) for cell in distinct]
        values, merged = factorized(forms)
        return cls(values, merged[rows], {} if forms == distinct else _spellings(distinct, forms, np.bincount(rows)))

    def take(self, rows: np.ndarray) -> Categories:
        return self._replace(rows=self.rows[rows])

    def codes(self, known: Mapping[Any, int]) -> np.ndarray:
        """Return each row's code in `known`, or EMPTY or UNSEEN."""
        codes = [known.get(value, UNSEEN) if value != "" else EMPTY for value in self.values]
        for value in (value for value in _TRUTH_TWINS if value not in known and value in self.values):
            codes[self.values.index(value)] = known.get(_TRUTH_TWINS[value], UNSEEN)
        return np.array(codes, np.int32)[self.rows]

    def spelled(self) -> tuple[str, ...]:
        """Return the categories in order, as they were most often written."""
        return tuple(self.spellings.get(value, value) for value in sorted(self.values) if value)


def category(cell: Any, missing: Collection[str] = MISSING, digits: int = 0) -> str:
    """Return the one form that all spellings of a category share, or "" for a word that means `missing`.

    A whole number is padded to `digits` with zeros, which spreadsheets and data frames drop from codes.
    """
    text = "" if cell is None else " ".join(normalize("NFKC", str(cell)).casefold().split())
    if "." in text and (whole := _WHOLE.fullmatch(text)):
        text = whole[1]
    if text in missing:
        return ""
    return text.zfill(digits) if text.isdigit() else text


def missing_words(distinct: Collection[Any]) -> tuple[str, ...]:
    """Return the words that mean a missing value in a column with these cells. Beside EU and APAC, NA is a place."""
    words = MISSING + SPREADSHEET_ERRORS
    texts = (str(cell).strip() for cell in distinct if cell is not None)
    others = [text for text in texts if text.lower() not in words]
    peers = sum(bool(_PEER_OF_NA.fullmatch(text)) and text.upper() not in _ANSWERS for text in others)
    return tuple(word for word in words if word != "na") if peers >= max(len(others) / 2, 1) else words


def _spellings(cells: list[Any], forms: list[str], counts: np.ndarray) -> dict[str, str]:
    uses: Counter[tuple[str, str]] = Counter()
    for cell, form, count in zip(cells, forms, counts.tolist(), strict=True):
        uses[form, " ".join(cell.split()) if isinstance(cell, str) and not form.isdigit() else form] += count
    commonest = dict(sorted(uses, key=lambda pair: (uses[pair], pair)))
    return {form: spelling for form, spelling in commonest.items() if form and form != spelling}


def factorized(cells: Cells) -> tuple[list[Any], np.ndarray]:
    """Return the distinct cells, and each row's position among them."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "U":
        letters = code_points(cells)
        factors = scrambled(scrambled(np.arange(1, letters.shape[1] + 1, dtype=np.uint64)))
        numbers, firsts = KeyTable().add(scrambled(np.einsum("ij,j", letters, factors)))
        return cells[firsts].tolist(), numbers.astype(np.intp) - 1
    if isinstance(cells, np.ndarray) and cells.dtype.kind != "O":
        distinct, rows = np.unique(cells, return_inverse=True)
        return distinct.tolist(), rows
    index: defaultdict[Any, int] = defaultdict()
    index.default_factory = index.__len__
    try:
        rows = np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
    except TypeError:
        raise InputError("a feature cell holds a list or an object; give each value a column of its own") from None
    return list(index), rows
