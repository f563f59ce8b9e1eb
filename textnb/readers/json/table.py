"""A whole table in one JSON object: records under a key, or rows or columns as pandas writes them."""

from typing import Any

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.encodings import encoding_note
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.columns.cells import string
from textnb.readers.columns.label_objects import could_be_labels, object_labels
from textnb.readers.columns.names import TEXT, distinct, ends_among, listed, quoted
from textnb.readers.columns.nesting import dug
from textnb.readers.columns.profiles import Profile
from textnb.readers.columns.roles import plan_for_records
from textnb.readers.csv.header import expected_names, named_cells
from textnb.readers.parts import held_parts, whole_batch
from textnb.readers.request import ALL, ReadOptions


def read(file: TextFile, whole: dict[str, Any], request: ReadOptions) -> Dataset | None:
    """Open the table that the file's only object holds; None if that object is itself a record."""
    kind, records = _records(file.name, whole)
    return _dataset(file, kind, records, request) if records else None


def read_rows(file: TextFile, rows: list[list[Any]], request: ReadOptions) -> Dataset:
    """Open rows such as ["some text", "label"]. Their columns go by number, unless the first row names them."""
    if all(list(map(type, row)) == [str, dict] for row in rows):  # spaCy's pairs of a text and its annotations
        pairs = [{"text": text, **({"cats": more} if _are_scores(more) else more)} for text, more in rows]
        return _dataset(file, "JSON pairs", pairs, request)
    first = list(map(string, rows[0]))
    headed = named_cells(first, expected_names(request)) >= 2
    names = distinct([*(first if headed else []), *[""] * max(map(len, rows))])
    return _dataset(file, "JSON rows", [dict(zip(names, row, strict=False)) for row in rows[headed:]], request)


def _dataset(file: TextFile, kind: str, records: list[dict[str, Any]], request: ReadOptions) -> Dataset:
    plan, paths = plan_for_records(
        file.name, records if ALL in (request.keep, request.features) else records[: limits.SAMPLE_ROWS], request
    )
    columns = {name: dug(records, path) for name, path in paths.items()}
    batch = whole_batch(file.name, plan, columns)
    size = file.source.size
    notes = encoding_note(file.name, file.encoding)
    dataset = plan.dataset(lambda: held_parts(batch, size), file.source, kind, notes)
    numbers = plan.of_records(range(1, len(records) + 1), columns)
    dataset.places = lambda: (f"{file.name}, record {number}" for number in numbers)
    return dataset


def _records(name: str, whole: dict[str, Any]) -> tuple[str, list[dict[str, Any]]]:
    if any(isinstance(value, str) and ends_among(key, TEXT) for key, value in whole.items()):
        return "", []
    if isinstance(whole.get("data"), dict) and "annotations" in whole:  # one task of Label Studio
        return "", []
    names = whole.get("columns")
    rows = whole.get("data")
    if isinstance(names, list) and isinstance(rows, list) and set(map(type, rows)) == {list}:
        if any(len(row) != len(names) for row in rows):
            raise InputError(f'{name}: every row of "data" must have a cell for each of the {len(names)} "columns"')
        return "JSON rows", [dict(zip(map(str, names), row, strict=True)) for row in rows]
    tables = [key for key, value in whole.items() if isinstance(value, list) and set(map(type, value)) == {dict}]
    if len(tables) > 1:
        raise InputError(f"{name} has several lists of records, {listed(tables)}; save the one you want by itself")
    if tables:
        return f"JSON records under {quoted(tables[0])}", whole[tables[0]]
    if all(map(_are_texts, whole.values())) and len(set(map(len, whole.values()))) > 1:  # Columns are equally long.
        return "JSON texts by label", [{"text": text, "label": key} for key, texts in whole.items() for text in texts]
    columns = [dict(enumerate(value)) if isinstance(value, list) else value for value in whole.values()]
    if not columns or not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return "", []
    if all(key.isdecimal() for key in whole) or not all(str(row).isdecimal() for row in columns[0]):
        return "JSON records by key", [{"id": key, **record} for key, record in zip(whole, columns, strict=True)]
    return "JSON columns", [{key: cells[row] for key, cells in zip(whole, columns, strict=True)} for row in columns[0]]


def _are_texts(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {str} and Profile(value[: limits.SAMPLE_ROWS]).prose


def _are_scores(more: dict[str, Any]) -> bool:
    return could_be_labels(more) and object_labels(more) is not None
