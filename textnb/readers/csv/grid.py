"""Rows of a CSV file or sheet, which may be blank, short or long, to even columns."""

from collections.abc import Sequence
from typing import Any

import msgspec

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.columns.cells import string
from textnb.readers.columns.names import distinct, folded, quoted
from textnb.readers.columns.plan import BadRecordError, Plan
from textnb.readers.columns.roles import find_plan
from textnb.readers.csv.header import Heading, Rows, is_footer
from textnb.readers.request import ReadOptions


class Grid(msgspec.Struct, frozen=True):
    """The shape that a table's rows should have."""

    width: int
    header: list[str] | None
    positions: dict[str, int]  # of the columns to read
    needed: int  # how many cells a row must have to reach its text and features
    overflow: str | None  # the last column, if it is text and so may take in the cells after it
    delimiter: str  # with the space after it, if one is typed

    def is_record(self, row: Sequence[Any]) -> bool:
        """In a single column an empty row is an empty text. In a wider table it is spacing."""
        if self.width == 1 or len(row) > limits.COLUMNS:
            return True
        return any(map(str.strip, map(string, row))) and not (is_footer(row) or self._repeats_header(row))

    def _repeats_header(self, row: Sequence[Any]) -> bool:
        if not self.header or len(row) < self.width or row[self.width - 1] != self.header[-1]:
            return False
        # After the byte-order mark of a joined file, the first name's quotes are not markup.
        return [string(cell).strip('\ufeff"') for cell in row[: self.width]] == self.header

    def spilt_text(self, row: list[str], record: int) -> str | None:
        """Return the last text of a row that has too many cells, with them joined to it. Refuse what cannot fit."""
        if len(row) > limits.COLUMNS:
            raise BadRecordError(record, f"the row has over {limits.COLUMNS:,} cells; put its text in double quotes")
        if len(row) < self.needed and 2 * len(row) <= self.width > 1:
            remedy = "complete or remove it, and put any text that has line breaks in double quotes"
            raise BadRecordError(record, f"the row has only {len(row)} of the table's {self.width} cells; {remedy}")
        if not "".join(row[self.width :]).strip():
            return None
        if self.overflow is None:
            remedy = f"put any text that has {quoted(self.delimiter[0])} in double quotes, or name every column"
            raise BadRecordError(record, f"the row has more cells than the table's {self.width}; {remedy}")
        return self.delimiter.join(row[self.width - 1 :]).rstrip(self.delimiter)


def lay_out(name: str, rows: Rows, heading: Heading, request: ReadOptions, delimiter: str) -> tuple[Plan, Grid]:
    """Give the columns their parts, judging by the table's first rows."""
    names = distinct(heading.names)
    width = len(heading.names)
    header = list(heading.header[:width]) if heading.header else None
    body = [row for row in rows[heading.start :] if 2 * len(row) >= width and list(row[:width]) != header]
    sample: dict[str, Sequence[Any]] = {
        column: [row[at] for row in body if at < len(row)] for at, column in enumerate(names)
    }
    if not header:  # Here nothing but the cells can show which column is the text, so let it have all that spills.
        sample[names[-1]] = [" ".join(row[width - 1 :]) for row in body]
    unnamed = [column for column, given in zip(names, heading.names, strict=True) if not given]
    plan = find_plan(name, sample, request, unnamed)
    _refuse_twins(name, plan, heading.names, request)
    numbers = {column: at for at, column in enumerate(names)}
    positions = {column: numbers[column] for column in plan.wanted or names[:1]}
    needed = 1 + max((numbers[column] for column in (*plan.text, *plan.features.values())), default=-1)
    return plan, Grid(width, header, positions, needed, names[-1] if names[-1] in plan.text else None, delimiter)


def _refuse_twins(name: str, plan: Plan, given: list[str], request: ReadOptions) -> None:
    spellings = list(map(folded, given))
    for flag, columns, asked in (("--text", plan.text, request.text), ("--label", [plan.label], request.label)):
        for column in columns:
            if column in given and spellings.count(folded(column)) > 1 and not any(map(str.isdecimal, asked)):
                raise InputError(
                    f"{name} has several columns named {quoted(column)}; pass {flag} with a column's number"
                )


def title_note(name: str, heading: Heading) -> list[str]:
    rows = "1 row" if heading.titles == 1 else f"{heading.titles} rows"
    return [f"{name}: skipped {rows} above the table"] if heading.titles else []
