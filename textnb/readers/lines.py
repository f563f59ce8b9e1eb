"""A document on each line, plain or with fastText's labels."""

import re
from typing import Any

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.text_parts import Parser, Remarks
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.lists import items
from textnb.readers.columns.names import quoted
from textnb.readers.columns.plan import Plan
from textnb.readers.request import ALL, ReadOptions

PREFIX = "__label__"
# A label ends at a space or at punctuation that separates it from the text or the next label.
LABEL = re.compile(rf"{PREFIX}(?<![^\s,;|]{PREFIX})([^\s,;|]+)[,;|]*[ \t]*")
LABEL_LIST = re.compile(rf"{PREFIX}(?<!\S{PREFIX})(\S+)[ \t]*")  # in a file that has "__label__a,b some text"
QUOTED_LINE = re.compile(rf'^"({PREFIX}[^\s"]++[ \t].*)"$')  # as a program that writes CSV leaves it


class LineParser(Parser, frozen=True):
    label: re.Pattern[str] | None  # None for plain lines
    blanks: bool  # whether a blank line is a record

    def columns(self, data: bytes, last: bool, remarks: Remarks) -> dict[str, Any]:
        lines = _lines(data)
        if not self.blanks:
            lines = list(filter(str.strip, lines))
        if self.label is None:
            return {"text": lines}
        if f'"{PREFIX}'.encode() in data:
            lines = [QUOTED_LINE.sub(lambda found: found[1].replace('""', '"'), line) for line in lines]
        pieces = list(map(self.label.split, lines))
        labels = [piece[1] if len(piece) == 3 else piece[1::2] or "" for piece in pieces]
        if self.label == LABEL_LIST:
            labels = [list(items(",".join(piece[1::2]).replace(PREFIX, ""))) for piece in pieces]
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
    head = file.head[: limits.SAMPLE_BYTES].decode(errors="replace") if fasttext else ""
    has_lists = _has_label_lists(head)
    several = has_lists or any(len(LABEL.findall(line.lstrip('"'))) > 1 for line in head.split("\n"))
    plan = Plan(
        text=("text",),
        label="label" if labelled else None,
        keep=kept_columns(file.name, request, ("text", "label") if fasttext else ("text",)),
        multi_label=labelled and (several if request.multi_label is None else request.multi_label),
        named=False,
    )
    parser = LineParser((LABEL_LIST if has_lists else LABEL) if fasttext else None, blanks=request.labels == "ignored")
    return file.dataset("fastText lines" if fasttext else "one document a line", parser, plan, _after_last_line)


def _has_label_lists(head: str) -> bool:
    """Tell "__label__a,b some text" from "__label__a,some text": what follows the comma is mostly another label."""
    names = set(LABEL.findall(head))
    following = [name for found in LABEL_LIST.findall(head) for name in items(found)[1:] if PREFIX not in name]
    return 2 * sum(name in names for name in following) > len(following)


def kept_columns(name: str, request: ReadOptions, available: tuple[str, ...]) -> tuple[str, ...]:
    """Check what is asked of an input that has no columns but the `available` ones that we make up."""
    if request.features or (request.remembered and request.remembered.features):
        raise InputError(f"{name} is not a table, so it has no features; give a table with a header row")
    asked = tuple(piece.strip().lower() for names in request.keep for piece in names.split(","))
    if asked != ALL and (unknown := [column for column in asked if column not in available]):
        raise InputError(f"{name} has no column {quoted(unknown[0])}; --keep can take {' or '.join(available)}")
    return available if asked == ALL else asked
