"""JSON Lines, and JSON arrays of records."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter, methodcaller
from typing import Any, NotRequired, TypedDict

import msgspec

from textnb.data.records import Dataset
from textnb.readers import limits
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.names import folded
from textnb.readers.columns.nesting import Path, column_paths, dug
from textnb.readers.columns.plan import BadLineError
from textnb.readers.columns.roles import plan_for_records
from textnb.readers.json.parse import NOT_AN_OBJECT, CutShortError, Layout
from textnb.readers.request import ALL, ReadOptions

ARRAY_A_LINE = re.compile(rb"\[[^\n{]*\]\s*\n\[")  # rows without names, which are not one array
OPEN_LINE = re.compile(rb"[^\n]*+(?:(?<=[{\[,])|(?<=[{\[,]\r))\n")  # the first line of an indented record


class JsonParser(msgspec.Struct, frozen=True):
    layout: Layout
    paths: dict[str, Path] | None  # None if the records are bare strings
    required: str | None  # the key that every record must have
    allowed: tuple[str, ...]  # if any, a record may have no other keys

    def columns(self, data: bytes, last: bool, remarks: dict[str, int]) -> dict[str, Any]:
        if self.paths is None:
            return {"text": self.layout.decode(data, last, str)}
        keys = tuple(dict.fromkeys(path[0] for path in self.paths.values()))
        record, getters = _record_type(keys, self.required, self.allowed)
        records = self.layout.decode(data, last, record)
        top = {key: list(map(getter, records)) for key, getter in zip(keys, getters, strict=True)}
        return {name: dug(top[path[0]], path[1:]) for name, path in self.paths.items()}

    def line_of(self, data: bytes, last: bool, record: int) -> int:
        return self.layout.line_of(data, last, record)


@lru_cache(maxsize=16)
def _record_type(
    keys: tuple[str, ...], required: str | None, allowed: tuple[str, ...]
) -> tuple[Any, list[Callable[[Any], Any]]]:
    """Return a type that has just these keys, so that the others are skipped, and a function to get each."""
    if re.search(r'["\\\0-\x1f]', "".join(keys + allowed)):  # A Struct cannot have such keys.
        kinds = {key: Any if key == required else NotRequired[Any] for key in keys}
        return TypedDict("Record", kinds), [methodcaller("get", key) for key in keys]  # type: ignore[operator]
    names = {f"key{number}": key for number, key in enumerate(dict.fromkeys(keys + allowed))}
    fields: list[Any] = [(name, Any) if key == required else (name, Any, None) for name, key in names.items()]
    record = msgspec.defstruct(
        "Record", fields, rename=names, kw_only=True, gc=False, forbid_unknown_fields=bool(allowed)
    )
    return record, [attrgetter(name) for name in islice(names, len(keys))]


def read(file: TextFile, request: ReadOptions) -> Dataset:
    start = len(file.head) - len(file.head.lstrip())
    array = file.head.startswith(b"[", start) and not ARRAY_A_LINE.match(file.head, start)
    layout = Layout(array, indented=array or bool(OPEN_LINE.match(file.head, start)))
    may_be_table = not array and request.input_format != "jsonl"
    size = limits.PART_BYTES if request.features else limits.SAMPLE_BYTES
    try:
        sample = _sample(file, layout, start, size, least=2 if may_be_table else 1)
    except BadLineError as error:
        raise error.located(file.name, 1 + file.head.count(b"\n", 0, start)) from None
    bare = str in map(type, sample)
    sample = [{"text": text} for text in sample] if bare else sample
    if may_be_table and len(sample) == 1:
        from textnb.readers.json import table

        if dataset := table.read(file, sample[0], request):
            return dataset
    known = request.remembered.features if request.remembered else ()
    plan, paths = plan_for_records(file.name, sample + _omitted(known, sample), request)
    required = paths[plan.text[0]][0] if len(plan.text) == 1 else None
    allowed = tuple(dict.fromkeys(chain.from_iterable(sample))) if request.features == ALL and not known else ()
    parser = JsonParser(layout, None if bare else paths, required, allowed)
    return file.dataset("JSON" if array else "JSON Lines", parser, plan, layout.cut, start)


def _sample(file: TextFile, layout: Layout, start: int, size: int, least: int) -> list[Any]:
    """Return the first records, reading on only if the head has fewer than `least`."""
    while True:
        exhausted = size >= len(file.head)
        records = _leading(file.head[start:size], layout, whole=exhausted and file.complete)
        if len(records) > 5 or (exhausted and (len(records) >= least or not file.extend())):
            return records
        size *= 4


def _leading(head: bytes, layout: Layout, whole: bool) -> list[Any]:
    data = (head if whole else head[: layout.cut(head, True)]).decode(errors="replace").encode()
    try:
        records = layout.decode(data, whole)
    except CutShortError:
        if whole:
            raise
        return []
    kinds = list(map(type, records))
    if not (set(kinds) <= {dict} or set(kinds) == {str}):
        first = next(number for number, kind in enumerate(kinds) if kind is not dict)
        raise BadLineError(layout.line_of(data, whole, first), NOT_AN_OBJECT)
    shapes = {tuple(record): record for record in records[limits.SAMPLE_ROWS :] if isinstance(record, dict)}
    return [*records[: limits.SAMPLE_ROWS], *islice(shapes.values(), limits.SAMPLE_ROWS)]  # Later ones may add keys.


def _omitted(features: tuple[str, ...], sample: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a record of the model's features that the sample leaves out, unless it has none of them."""
    present = set(map(folded, column_paths(sample))) if features else set()
    absent = [name for name in features if folded(name) not in present]
    return [dict.fromkeys(absent)] if 0 < len(absent) < len(features) else []
