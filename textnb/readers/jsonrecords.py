"""JSON Lines, and JSON arrays of records."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any

import msgspec

from textnb.readers import limits
from textnb.readers.chunks import after_last_line
from textnb.readers.jsontext import before_last_item, values
from textnb.readers.names import listed
from textnb.readers.nesting import Path, dug
from textnb.readers.plan import BadLineError, BadRecordError
from textnb.readers.request import Request
from textnb.readers.roles import plan_for_records
from textnb.readers.textfile import TextFile
from textnb.records import Dataset


class JsonParser(msgspec.Struct, frozen=True):
    paths: dict[str, Path]
    text: tuple[str, ...]
    array: bool

    def columns(self, data: bytes, last: bool, remarks: dict[str, int]) -> dict[str, Any]:
        keys = tuple(dict.fromkeys(path[0] for path in self.paths.values()))
        required = self.paths[self.text[0]][0] if len(self.text) == 1 else None
        try:
            decoder = _decoder(keys, required, self.array)
            records = decoder.decode(_enclosed(data, last)) if self.array else decoder.decode_lines(data)
            top = {key: list(map(attrgetter(f"key{number}"), records)) for number, key in enumerate(keys)}
        except (ValueError, RecursionError, msgspec.DecodeError):
            # msgspec neither says on which line it failed, nor takes the NaN and half emoji that other programs write.
            records = [self._checked(value, n) for n, (_, value) in enumerate(self._values(data, last))]
            top = {key: [record.get(key) for record in records] for key in keys}
        return {name: dug(top[path[0]], path[1:]) for name, path in self.paths.items()}

    def line_of(self, data: bytes, record: int) -> int:
        offset, _ = next(islice(self._values(data, False), record, None))
        return data.decode().count("\n", 0, offset)

    def _values(self, data: bytes, last: bool) -> Iterator[tuple[int, Any]]:
        return values(data.decode(), array=self.array, last=last)

    def _checked(self, value: Any, number: int) -> dict[str, Any]:
        record = _as_record(value, number)
        if len(self.text) == 1 and self.paths[self.text[0]][0] not in record:
            raise BadRecordError(number, f"the record has no key {listed(self.text)}; add it, or remove the record")
        return record


@lru_cache(maxsize=16)
def _decoder(keys: tuple[str, ...], required: str | None, array: bool) -> msgspec.json.Decoder[Any]:
    """Decode just these keys: the others are skipped without making objects."""
    fields: list[Any] = [(f"key{n}", Any) if key == required else (f"key{n}", Any, None) for n, key in enumerate(keys)]
    rename = {f"key{number}": key for number, key in enumerate(keys)}
    record: Any = msgspec.defstruct("Record", fields, rename=rename, kw_only=True, gc=False)
    return msgspec.json.Decoder(list[record] if array else record)


def _enclosed(items: bytes, last: bool) -> bytes:
    """Make an array of a run of items, which starts with the file's own bracket or with a comma."""
    return b"".join((b"[", memoryview(items)[1:], b"" if last else b"]"))


def _as_record(value: Any, number: int) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise BadRecordError(number, 'a record must be an object, such as {"text": "...", "label": "..."}')
    return value


def read(file: TextFile, request: Request) -> Dataset:
    start = len(file.head) - len(file.head.lstrip())
    array = file.head.startswith(b"[", start)
    sample = _sample(file, array)
    if not array and request.input_format != "jsonl" and (dataset := _read_lone_object(file, sample, request)):
        return dataset
    plan, paths = plan_for_records(file.name, sample, request)
    parser = JsonParser(paths, plan.text, array)
    if array:
        return file.dataset("JSON", parser, plan, before_last_item, start)
    indented = re.match(rb"\s*\{\r?\n", file.head)
    return file.dataset("JSON Lines", parser, plan, _after_last_brace if indented else after_last_line)


def _read_lone_object(file: TextFile, sample: list[dict[str, Any]], request: Request) -> Dataset | None:
    if len(sample) == 1 and file.extend():
        sample = _sample(file, array=False)
    if len(sample) != 1 or not file.complete:
        return None
    from textnb.readers import jsonobject

    return jsonobject.read(file, sample[0], request)


def _after_last_brace(window: bytes, aligned: bool) -> int:
    """Cut between objects that are indented over several lines, as jq prints them."""
    return window.rfind(b"\n{") + 1


def _sample(file: TextFile, array: bool) -> list[dict[str, Any]]:
    """Return the first records. A broken one is reported now only if there is nothing to judge by."""
    while True:
        records: list[dict[str, Any]] = []
        text, offset = file.head.decode(errors="replace"), 0
        try:
            for offset, value in islice(values(text, array=array, last=file.complete), limits.SAMPLE_ROWS):
                records.append(_as_record(value, 0))
                if offset > limits.SAMPLE_BYTES and len(records) > 5:
                    break
        except BadRecordError as error:
            raise BadLineError(text.count("\n", 0, offset), error.problem).located(file.name) from None
        except BadLineError as error:
            # The head may end within the first record. A line of the head that is whole is broken for good.
            if not records and error.line >= text.count("\n") - 1 and file.extend():
                continue
            if not records or (file.complete and len(records) < 2):
                raise error.located(file.name) from None
        return records
