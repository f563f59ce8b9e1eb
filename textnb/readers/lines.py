"""A document on each line, plain or with fastText's labels."""

import re
from typing import Any

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.text_parts import Parser, Remarks
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.names import quoted
from textnb.readers.columns.plan import Plan
from textnb.readers.request import ALL, ReadOptions

PREFIX = "__label__"
# A label ends at a space or at punctuation that separates it from the text or the next label.
LABEL = re.compile(rf"{PREFIX}(?<![^\s,;|]{PREFIX})([^\s,;|]+)[,;|]*[ \t]*")


class LineParser(Parser, frozen=True):
    labelled: bool
    blanks: bool  # whether a blank line is a record

    def columns(self, data: bytes, last: bool, remarks: Remarks) -> dict[str, Any]:
        lines = _lines(data)
        if not self.blanks:
            lines = list(filter(str.strip, lines))
        if not self.labelled:
            return {"text": lines}
        pieces = list(map(LABEL.split, lines))
        labels = [piece[1] if len(piece) == 3 else piece[1::2] or "" for piece in pieces]
        return {"text": ["".join(piece[::2]) for piece in pieces], "label": labels}

    def lines(self, data: bytes, last: bool) -> list[int]:
        return [number for number, line in enumerate(_lines(data)) if self.blanks or line.strip()]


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
    labelled = fasttext and request.reads_labels
    plan = Plan(
        text=("text",),
        label="label" if labelled else None,
        keep=kept_columns(file.name, request, ("text", "label") if fasttext else ("text",)),
        multi_label=labelled and (_has_several_labels(file) if request.multi_label is None else request.multi_label),
        named=False,
    )
    parser = LineParser(fasttext, blanks=request.labels == "ignored")
    return file.dataset("fastText lines" if fasttext else "one document a line", parser, plan, _after_last_line)


def _has_several_labels(file: TextFile) -> bool:
    lines = file.head[: limits.SAMPLE_BYTES].decode(errors="replace").split("\n")
    return any(len(LABEL.findall(line)) > 1 for line in lines)


def kept_columns(name: str, request: ReadOptions, available: tuple[str, ...]) -> tuple[str, ...]:
    """Check what is asked of an input that has no columns but the `available` ones that we make up."""
    if request.features or (request.remembered and request.remembered.features):
        raise InputError(f"{name} is not a table, so it has no features; give a table with a header row")
    asked = tuple(piece.strip().lower() for names in request.keep for piece in names.split(","))
    if asked != ALL and (unknown := [column for column in asked if column not in available]):
        raise InputError(f"{name} has no column {quoted(unknown[0])}; --keep can take {' or '.join(available)}")
    return available if asked == ALL else asked
