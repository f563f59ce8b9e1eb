"""Which reader a file needs, judged by its content first and its name second."""

import re

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.sources import Source
from textnb.readers.bytes.textfile import TextFile
from textnb.readers.request import ReadOptions
from textnb.readers.signatures import (
    BINARY,
    FASTTEXT_LINE,
    FOREIGN_SUFFIXES,
    JSON_START,
    MAIL_START,
    SUFFIXES,
    refuse_foreign,
    refuse_unread_markup,
)


def read_file(source: Source, request: ReadOptions) -> Dataset:
    kind = request.input_format or _binary_kind(source) or _mail_kind(source, request)
    if kind == "parquet":
        from textnb.readers import parquet

        return parquet.read(source, request)
    if kind == "xlsx":
        from textnb.readers import excel

        return excel.read(source, request)
    if kind in ("mail", "mbox", "text", "html") or (kind is None and SUFFIXES.get(source.suffix) == "html"):
        from textnb.readers import documents

        return documents.read_file(source, request, kind or "html")
    return _read_text(source, request)


def _binary_kind(source: Source) -> str | None:
    head = source.head(1024)
    if match := BINARY.match(head):
        return match.lastgroup
    if source.suffix in FOREIGN_SUFFIXES:
        raise InputError(f"{source.name} is {FOREIGN_SUFFIXES[source.suffix]}")
    refuse_foreign(source.name, head)
    return None


def _mail_kind(source: Source, request: ReadOptions) -> str | None:
    by_name = SUFFIXES.get(source.suffix)
    if by_name or request.delimiter or not MAIL_START.match(source.head(1024)):
        return by_name if by_name in ("mail", "mbox") else None
    from textnb.readers import mbox

    return "mail" if mbox.looks_like_mail(source.head(limits.SAMPLE_BYTES)) else None


def _read_text(source: Source, request: ReadOptions) -> Dataset:
    from textnb.readers import lines

    # These need no sample, so a slow pipe is not waited on for more than its first line.
    least = 1 if request.input_format in ("lines", "jsonl") else limits.SAMPLE_BYTES
    file = TextFile(source, request.encoding, least)
    if request.input_format == "lines":
        return lines.read(file, request)
    if file.complete and not file.head.strip():
        if request.labels != "ignored":
            raise InputError(f"{source.name} is empty")
        return lines.read(file, request.but(keep=(), features=(), remembered=None))
    kind = request.input_format or _text_kind(file, request)
    if request.needs_labels and kind is None:
        refuse_unread_markup(source.name, source.suffix, file.head)
    if kind == "fasttext":
        return lines.read(file, request, fasttext=True)
    if kind in ("json", "jsonl"):
        from textnb.readers.json.read import read as read_json

        return read_json(file, request)
    from textnb.readers.csv.read import read as read_csv

    return read_csv(file, request, only_if_evident=kind is None) or lines.read(file, request)


def _text_kind(file: TextFile, request: ReadOptions) -> str | None:
    by_name = SUFFIXES.get(file.source.suffix)
    if request.delimiter:
        return "csv"
    if JSON_START.match(file.head) or by_name == "json":
        return "json"
    first = file.head[: limits.SAMPLE_BYTES].lstrip().partition(b"\n")[0]
    if FASTTEXT_LINE.search(first) and not (by_name == "csv" and re.match(rb"\S+,(?!__label__)\S", first)):
        return "fasttext"
    asks_for_columns = request.text or request.features or (request.remembered and request.remembered.features)
    return "csv" if by_name == "csv" or asks_for_columns or not request.needs_text else None
