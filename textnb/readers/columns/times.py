"""A column of dates or numbers, as numbers that put its records in order of time."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np

from textnb.data.number_columns import decimal_marks, leniently
from textnb.errors import InputError
from textnb.readers.columns.cells import BadRecordError, string
from textnb.readers.columns.names import quoted

DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)\b")
# The hours from UTC of the zones that mail may name (RFC 5322). Other names are taken as UTC.
ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
NO_YEAR = datetime(4, 1, 1)  # fills in what a date leaves out
REMEDY = "write the column's dates as 2024-01-31"


class DateOrderError(InputError):
    """Dates that could have the day or the month first."""

    column = ""


def day_comes_first(cells: Iterable[Any]) -> bool | None:
    """Judge by the first date that can be read in only one way. With dots, the day always comes first."""
    for found in filter(None, map(DAY_AND_MONTH.search, map(string, cells))):
        if found[2] == "." or max(int(found[1]), int(found[3])) > 12:
            return int(found[3]) <= 12
    return None


def checked_order(source: str, column: str, cells: Sequence[Any]) -> bool | None:
    """As `day_comes_first`, but refuse dates whose order matters and is not shown."""
    order = day_comes_first(cells)
    if order is None and (unclear := next(filter(DAY_AND_MONTH.search, map(string, cells)), None)):
        problem = f"{quoted(unclear)} in {quoted(column)} could have the day or the month first"
        error = DateOrderError(f"{source}: {problem}, and no other date shows which; {REMEDY}")
        error.column = column
        raise error
    return order


def times(column: str, cells: Sequence[Any], day_first: bool | None = None) -> np.ndarray:
    """Return numbers as they are, dates as seconds since 1970 (UTC if they name no zone), and NaN for blanks."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        return (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    spelt = [string(cell).strip() for cell in cells]
    distinct = list(dict.fromkeys(spelt))
    day_first = day_comes_first(distinct) if day_first is None else day_first
    values = dict(zip(distinct, leniently(distinct, decimal_marks({"": distinct}, {})[""]).tolist(), strict=True))
    for text in [text for text, value in values.items() if math.isinf(value)]:
        try:
            moment = _date(text, day_first)
            values[text] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except ValueError as error:
            raise BadRecordError(spelt.index(text), f"{quoted(text)} in {quoted(column)} {error}; {REMEDY}") from None
    return np.fromiter(map(values.__getitem__, spelt), np.float64, len(spelt))


def _date(text: str, day_first: bool | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    found = DAY_AND_MONTH.search(text)
    if found and day_first is None:
        raise ValueError("could have the day or the month first, and no other date shows which")
    moment = _written_date(text, bool(found and day_first))
    if found and moment.day != int(found[1 if day_first else 3]):
        raise ValueError(f"does not have the {'day' if day_first else 'month'} first, as other dates do")
    return moment


def _written_date(text: str, day_first: bool) -> datetime:
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        moment: datetime = parser.parse(text, default=NO_YEAR, dayfirst=day_first, tzinfos=_zone)
        if moment.year != NO_YEAR.year:
            return moment
    raise ValueError("is neither a date with a year nor a number")


def _zone(name: str | None, offset: int | None) -> int:
    return offset or 3600 * ZONES.get(name or "", 0)
