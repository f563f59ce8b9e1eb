"""A run of JSON records as columns."""

import re
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from textnb.readers.bytes.text_parts import Parser, Remarks
from textnb.readers.columns.cells import BadRecordError
from textnb.readers.columns.names import quoted
from textnb.readers.columns.nesting import Path, column_paths, dug
from textnb.readers.columns.plan import BadLineError
from textnb.readers.json.parse import JsonLayout

KINDS = {dict: "an object", list: "a list", str: "a string"}


class JsonParser(Parser, frozen=True):
    layout: JsonLayout
    paths: dict[str, Path] | None  # None if the records are bare strings
    required: str | None  # the key that every record must have
    known: frozenset[Path] | None = None  # if given, a record may have no other columns

    def columns(self, data: bytes, last: bool, remarks: Remarks) -> dict[str, Any]:
        if self.paths is None:
            return {"text": decoded(self.layout, data, last, str)}
        for number, _, path in new_keys(self.layout, data, last, self.known) if self.known else ():
            remedy = "save the input to a file, so that all its keys can be found, or name the columns"
            raise BadRecordError(number, f"the key {quoted('.'.join(path))} is in none of the first records; {remedy}")
        top = self._top_level(data, last, tuple(dict.fromkeys(path[0] for path in self.paths.values())))
        return {name: dug(top[path[0]], path[1:]) for name, path in self.paths.items()}

    def lines(self, data: bytes, last: bool) -> list[int]:
        return self.layout.lines(data, last)

    def _top_level(self, data: bytes, last: bool, keys: tuple[str, ...]) -> dict[str, list[Any]]:
        with suppress(msgspec.ValidationError, UnusualKeyError):
            records = self.layout.decode(data, last, _record_type(keys, self.required))
            return {key: list(map(attrgetter(f"key{number}"), records)) for number, key in enumerate(keys)}
        records = decoded(self.layout, data, last, dict)
        for number, record in enumerate(records):
            if self.required is not None and self.required not in record:
                problem = f"the record has no key {quoted(self.required)}; add it, or remove the record"
                raise BadRecordError(number, problem)
        return {key: dug(records, (key,)) for key in keys}


class UnusualKeyError(Exception):
    """A key with a quote, a backslash or a control character, which msgspec allows in no Struct."""


@lru_cache(maxsize=16)
def _record_type(keys: tuple[str, ...], required: str | None, exact: bool = False) -> Any:
    """Return a type that has just these keys, so that msgspec skips the others or, if `exact`, refuses them."""
    if re.search(r'["\\\0-\x1f]', "".join(keys)):
        raise UnusualKeyError
    names = {f"key{number}": key for number, key in enumerate(keys)}
    kind = msgspec.Raw if exact else Any
    fields: list[Any] = [(name, kind) if key == required else (name, kind, None) for name, key in names.items()]
    return msgspec.defstruct("Record", fields, rename=names, kw_only=True, gc=False, forbid_unknown_fields=exact)


def new_keys(
    layout: JsonLayout, data: bytes, last: bool, known: Set[Path]
) -> Iterator[tuple[int, dict[str, Any], Path]]:
    """For each key that is not known, yield the number of the first record that has it, that record, and the key."""
    if all(len(path) == 1 for path in known):
        with suppress(msgspec.ValidationError, UnusualKeyError):
            layout.decode(data, last, _record_type(tuple(sorted(key for (key,) in known)), None, exact=True))
            return
    records = decoded(layout, data, last, dict)
    seen = {path[:length] for path in known for length in range(1, len(path) + 1)}
    if seen.issuperset(column_paths(records).values()):
        return
    for number, record in enumerate(records):
        for path in set(column_paths([record]).values()) - seen:
            seen.add(path)
            yield number, record, path


def decoded(layout: JsonLayout, data: bytes, last: bool, kind: type) -> list[Any]:
    try:
        return layout.decode(data, last, kind)
    except msgspec.ValidationError:
        check_alike(layout, data, last, layout.decode(data, last), kind)
        raise


def check_alike(layout: JsonLayout, data: bytes, last: bool, records: list[Any], kind: type) -> None:
    for number, record in enumerate(records):
        if type(record) is not kind or kind not in KINDS:
            expected = f"{KINDS[kind]}, as the others are" if kind in KINDS else 'an object, such as {"text": "..."}'
            raise BadLineError(layout.lines(data, last)[number], f"a record must be {expected}")
