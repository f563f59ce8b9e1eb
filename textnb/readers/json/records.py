"""A run of JSON records as columns."""

from functools import lru_cache
from typing import Any, TypedDict

import msgspec

from textnb.readers.bytes.text_parts import Parser, Remarks
from textnb.readers.columns.cells import BadRecordError
from textnb.readers.columns.names import quoted
from textnb.readers.columns.nesting import Path, column_paths, dug
from textnb.readers.columns.plan import BadLineError
from textnb.readers.json.parse import Layout

KINDS = {dict: "an object", list: "a list", str: "a string"}


class JsonParser(Parser, frozen=True):
    layout: Layout
    paths: dict[str, Path] | None  # None if the records are bare strings
    required: str | None  # the key that every record must have
    known: frozenset[str] | None = None  # if given, a record may have no other columns

    def columns(self, data: bytes, last: bool, remarks: Remarks) -> dict[str, Any]:
        if self.paths is None:
            return {"text": decoded(self.layout, data, last, str, str)}
        keys = tuple(dict.fromkeys(path[0] for path in self.paths.values()))
        records = decoded(self.layout, data, last, dict if self.known else _only_these(keys), dict)
        top = {key: [record.get(key) for record in records] for key in keys}
        if self.required and None in top[self.required]:
            self._check_required(records)
        if self.known and not self.known.issuperset(column_paths(records)):
            self._check_known(records, self.known)
        return {name: dug(top[path[0]], path[1:]) for name, path in self.paths.items()}

    def lines(self, data: bytes, last: bool) -> list[int]:
        return self.layout.lines(data, last)

    def _check_required(self, records: list[dict[str, Any]]) -> None:
        for number, record in enumerate(records):
            if self.required not in record:
                raise BadRecordError(
                    number, f"the record has no key {quoted(str(self.required))}; add it, or remove the record"
                )

    def _check_known(self, records: list[dict[str, Any]], known: frozenset[str]) -> None:
        for number, record in enumerate(records):
            for name, path in column_paths([record]).items():
                if name not in known and dug([record], path)[0] not in (None, {}, []):
                    remedy = "save the input to a file, so that all its keys can be found, or name the columns"
                    raise BadRecordError(number, f"the key {quoted(name)} is in none of the first records; {remedy}")


@lru_cache(maxsize=16)
def _only_these(keys: tuple[str, ...]) -> Any:
    """Return a type that has just these keys, so that msgspec skips the others."""
    return TypedDict("Record", dict.fromkeys(keys, Any), total=False)  # type: ignore[operator]


def decoded(layout: Layout, data: bytes, last: bool, record: Any, kind: type) -> list[Any]:
    try:
        return layout.decode(data, last, record)
    except msgspec.ValidationError:
        check_alike(layout, data, last, layout.decode(data, last), kind)
        raise


def check_alike(layout: Layout, data: bytes, last: bool, records: list[Any], kind: type) -> None:
    for number, record in enumerate(records):
        if type(record) is not kind or kind not in KINDS:
            expected = f"{KINDS[kind]}, as the first is" if kind in KINDS else 'an object, such as {"text": "..."}'
            raise BadLineError(layout.lines(data, last)[number], f"a record must be {expected}")
