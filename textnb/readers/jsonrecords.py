"""JSON Lines, and JSON arrays of records."""

import re
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter, methodcaller
from typing import Any, NotRequired, TypedDict

import msgspec

from textnb.readers import limits
from textnb.readers.jsontext import NOT_AN_OBJECT, CutShortError, Layout
from textnb.readers.nesting import Path, dug
from textnb.readers.plan import BadLineError
from textnb.readers.request import Request
from textnb.readers.roles import plan_for_records
from textnb.readers.textfile import TextFile
from textnb.records import Dataset

ARRAY_A_LINE = re.compile(rb"\[[^\n{]*\]\s*\n\[")
OPEN_LINE = re.compile(rb"[^\n]*+(?:(?<=[{\[,])|(?<=[{\[,]\r))\n")


class JsonParser(msgspec.Struct, frozen=True):
    layout: Layout
    paths: dict[str, Path] | None  # None if the records are bare strings
    required: str | None  # the key that every record must have

    def columns(self, data: bytes, last: bool, remarks: dict[str, int]) -> dict[str, Any]:
        if self.paths is None:
            return {"text": self.layout.decode(data, last, str)}
        keys = tuple(dict.fromkeys(path[0] for path in self.paths.values()))
        record, getters = _record_type(keys, self.required)
        records = self.layout.decode(data, last, record)
        top = {key: list(map(getter, records)) for key, getter in zip(keys, getters, strict=True)}
        return {name: dug(top[path[0]], path[1:]) for name, path in self.paths.items()}

    def line_of(self, data: bytes, last: bool, record: int) -> int:
        return self.layout.line_of(data, last, record)


@lru_cache(maxsize=16)
def _record_type(keys: tuple[str, ...], required: str | None) -> tuple[Any, list[Callable[[Any], Any]]]:
    """Return a type that has just these keys, so that the others are skipped, and a function to get each."""
    if re.search(r'["\\\0-\x1f]', "".join(keys)):  # A Struct cannot have such keys.
        kinds = {key: Any if key == required else NotRequired[Any] for key in keys}
        return TypedDict("Record", kinds), [methodcaller("get", key) for key in keys]  # type: ignore[operator]
    names = {f"key{number}": key for number, key in enumerate(keys)}
    fields: list[Any] = [(name, Any) if key == required else (name, Any, None) for name, key in names.items()]
    return msgspec.defstruct("Record", fields, rename=names, kw_only=True, gc=False), list(map(attrgetter, names))


def read(file: TextFile, request: Request) -> Dataset:
    start = len(file.head) - len(file.head.lstrip())
    array = file.head.startswith(b"[", start) and not ARRAY_A_LINE.match(file.head, start)
    layout = Layout(array, indented=array or bool(OPEN_LINE.match(file.head, start)))
    may_be_table = not array and request.input_format != "jsonl"
    try:
        sample = _sample(file, layout, start, least=2 if may_be_table else 1)
    except BadLineError as error:
        raise error.located(file.name, 1 + file.head.count(b"\n", 0, start)) from None
    bare = str in map(type, sample)
    sample = [{"text": text} for text in sample] if bare else sample
    if may_be_table and len(sample) == 1:
        from textnb.readers import jsonobject

        if dataset := jsonobject.read(file, sample[0], request):
            return dataset
    plan, paths = plan_for_records(file.name, sample, request)
    parser = JsonParser(layout, None if bare else paths, paths[plan.text[0]][0] if len(plan.text) == 1 else None)
    return file.dataset("JSON" if array else "JSON Lines", parser, plan, layout.cut, start)


def _sample(file: TextFile, layout: Layout, start: int, least: int) -> list[Any]:
    """Return the first records, reading on only if the head has fewer than `least`."""
    size = limits.SAMPLE_BYTES
    while True:
        exhausted = size >= len(file.head)
        records = _leading(file.head[start:size], layout, whole=exhausted and file.complete)
        if len(records) > 5 or (exhausted and (len(records) >= least or not file.extend())):
            return records
        size *= 4


def _leading(head: bytes, layout: Layout, whole: bool) -> list[Any]:
    data = (head if whole else head[: layout.cut(head, True)]).decode(errors="replace").encode()
    try:
        records = layout.decode(data, whole)[: limits.SAMPLE_ROWS]
    except CutShortError:
        if whole:
            raise
        return []
    kinds = list(map(type, records))
    if not (set(kinds) <= {dict} or set(kinds) == {str}):
        first = next(number for number, kind in enumerate(kinds) if kind is not dict)
        raise BadLineError(layout.line_of(data, whole, first), NOT_AN_OBJECT)
    return records
