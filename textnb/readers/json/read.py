"""JSON Lines, and JSON arrays of records."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from textnb.data.records import Dataset
from textnb.readers import limits
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.names import folded
from textnb.readers.columns.nesting import column_paths
from textnb.readers.columns.plan import BadLineError
from textnb.readers.columns.roles import plan_for_records
from textnb.readers.json import table
from textnb.readers.json.parse import JsonLayout
from textnb.readers.json.records import JsonParser, check_alike, decoded, new_keys
from textnb.readers.request import ALL, ReadOptions

ARRAY_A_LINE = re.compile(rb"\[\s*[^\s{][^\n]*\]\s*\n\[")  # rows without names, which are not one array
OPEN_LINE = re.compile(rb"[^\n]*+(?:(?<=[{\[,])|(?<=[{\[,]\r))\n")  # the first line of an indented record


def read(file: TextFile, request: ReadOptions) -> Dataset:
    start = len(file.head) - len(file.head.lstrip())
    array = file.head.startswith(b"[", start) and not ARRAY_A_LINE.match(file.head, start)
    layout = JsonLayout(array, indented=array or bool(OPEN_LINE.match(file.head, start)))
    may_be_table = not array and request.input_format != "jsonl"
    size = limits.PART_BYTES if request.features or request.keep else limits.SAMPLE_BYTES
    try:
        sample = _sample(file, layout, start, size, least=2 if may_be_table else 1)
        if sample and isinstance(sample[0], list):
            return table.read_rows(file, _all_rows(file, layout, start), request)
    except BadLineError as error:
        raise error.located(file.name, 1 + file.head.count(b"\n", 0, start)) from None
    bare = str in map(type, sample)
    sample = [{"text": text} for text in sample] if bare else sample
    if may_be_table and len(sample) == 1 and (dataset := table.read(file, sample[0], request)):
        return dataset
    features = request.remembered.features if request.remembered else ()
    wants_all = not bare and (request.keep == ALL or (request.features == ALL and not features))
    piped = file.source.size is None
    if not (bare or piped) and (wants_all or _lacks_a_name(sample, request)):
        sample = [*sample, *_with_new_keys(file, layout, start, sample)]
    plan, paths = plan_for_records(file.name, sample + _omitted(features, sample), request)
    required = paths[plan.text[0]][0] if len(plan.text) == 1 else None
    known = frozenset(column_paths(sample).values()) if wants_all and piped else None
    parser = JsonParser(layout, None if bare else paths, required, known)
    return file.dataset("JSON" if array else "JSON Lines", parser, plan, layout.cut, start)


def _sample(file: TextFile, layout: JsonLayout, start: int, size: int, least: int) -> list[Any]:
    """Return the first records, reading on only if the head has fewer than `least`."""
    while True:
        exhausted = size >= len(file.head)
        records = _leading(file.head[start:size], layout, whole=exhausted and file.complete)
        if len(records) > 5 or (exhausted and (len(records) >= least or not file.extend())):
            return records
        size *= 4


def _leading(head: bytes, layout: JsonLayout, whole: bool) -> list[Any]:
    data = head if whole else head[: layout.cut(head, True)]
    data = data if data.isascii() else data.decode(errors="replace").encode()
    try:
        records = layout.decode(data, whole)
    except BadLineError as error:
        if whole or error.line or layout.array or not layout.indented:
            raise
        return []  # The cut fell within a first object that holds all the records.
    if records:
        check_alike(layout, data, whole, records, Counter(map(type, records)).most_common(1)[0][0])
    return _telling(records)


def _telling(records: list[Any]) -> list[Any]:
    """Keep the first records, and one of each later set of keys."""
    shapes = {tuple(record): record for record in records[limits.SAMPLE_ROWS :] if isinstance(record, dict)}
    return [*records[: limits.SAMPLE_ROWS], *islice(shapes.values(), limits.SAMPLE_ROWS)]


def _all_rows(file: TextFile, layout: JsonLayout, start: int) -> list[list[Any]]:
    while file.extend():
        pass
    return decoded(layout, file.head[start:].decode(errors="replace").encode(), True, list)


def _lacks_a_name(sample: list[dict[str, Any]], request: ReadOptions) -> bool:
    """Whether a column was asked for that the first records do not have."""
    asked = [name for name in request.but(remembered=None).expected_names if not name.isdecimal()]
    return bool(asked) and not set(map(folded, column_paths(sample))).issuperset(map(folded, asked))


def _with_new_keys(file: TextFile, layout: JsonLayout, start: int, sample: list[Any]) -> Iterator[dict[str, Any]]:
    """Search the whole file for the first record that has each further key."""
    known = set(column_paths(sample).values())
    with suppress(BadLineError, UnicodeError):  # It is reported, with its line, when the records are read.
        for chunk in file.chunks(start, layout.cut):
            for _, record, path in new_keys(layout, chunk.load()[0], chunk.last, frozenset(known)):
                known.add(path)
                yield record
            if len(known) > limits.COLUMNS:
                return


def _omitted(features: tuple[str, ...], sample: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a record of the model's features that the sample leaves out, unless it has none of them."""
    present = set(map(folded, column_paths(sample))) if features else set()
    absent = [name for name in features if folded(name) not in present]
    return [dict.fromkeys(absent)] if 0 < len(absent) < len(features) else []
