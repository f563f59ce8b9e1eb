"""A document on each line, plain or with fastText's labels."""

import re
from itertools import islice
from typing import Any

import msgspec

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.names import quoted
from textnb.readers.columns.plan import Plan
from textnb.readers.request import ALL, ReadOptions

PREFIX = "__label__"
LABEL = re.compile(rf"{PREFIX}(?<!\S{PREFIX})(\S+)[ \t]*")


class LineParser(msgspec.Struct, frozen=True):
    labelled: bool
    blanks: bool  # whether a blank line is a record

    def columns(self, data: bytes, last: bool, remarks: dict[str, int]) -> dict[str, Any]:
        lines = _lines(data)
        if not self.blanks:
            lines = list(filter(str.strip, lines))
        if not self.labelled:
            return {"text": lines}
        pieces = list(map(LABEL.split, lines))
        labels = [piece[1] if len(piece) == 3 else piece[1::2] or "" for piece in pieces]
        return {"text": ["".join(piece[::2]) for piece in pieces], "label": labels}

    def line_of(self, data: bytes, last: bool, record: int) -> int:
        numbers = (number for number, line in enumerate(_lines(data)) if self.blanks or line.strip())
        return next(islice(numbers, record, None))


def _after_last_line(window: bytes, aligned: bool) -> int:
    return window.rfind(b"\n") + 1


def _lines(data: bytes) -> list[str]:
    text = data.decode()
    lines = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
    return lines if lines[-1] else lines[:-1]


def read(file: TextFile, request: ReadOptions, *, fasttext: bool = False) -> Dataset:
    if request.needs_labels and not fasttext:
        remedy = f"label all of it with LABEL={file.name}, or pass --delimiter if it is a table"
        raise InputError(f"{file.name} looks like plain lines of text, which have no labels; {remedy}")
    if column := request.group or request.time:
        raise InputError(f"{file.name} is not a table, so it has no column {quoted(column)} for --group or --time")
    plan = Plan(
        text=("text",),
        label="label" if fasttext and request.reads_labels else None,
        keep=kept_columns(file.name, request, ("text", "label") if fasttext else ("text",)),
        multi_label=bool(request.multi_label),
        named=False,
    )
    parser = LineParser(fasttext, blanks=request.labels == "ignored")
    return file.dataset("fastText lines" if fasttext else "one document a line", parser, plan, _after_last_line)


def kept_columns(name: str, request: ReadOptions, available: tuple[str, ...]) -> tuple[str, ...]:
    """Check what is asked of an input that has no columns but the `available` ones that we make up."""
    if request.features or (request.remembered and request.remembered.features):
        raise InputError(f"{name} is not a table, so it has no features; give a table with a header row")
    asked = tuple(piece.strip().lower() for names in request.keep for piece in names.split(","))
    if asked != ALL and (unknown := [column for column in asked if column not in available]):
        raise InputError(f"{name} has no column {quoted(unknown[0])}; --keep can take {' or '.join(available)}")
    return available if asked == ALL else asked
