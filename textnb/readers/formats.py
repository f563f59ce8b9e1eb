"""Which reader a file needs, judged by its content first and its name second."""

import re

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.request import Request
from textnb.readers.sources import Source
from textnb.readers.textfile import TextFile
from textnb.records import Dataset

SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".mbox", ".mbx"), "mbox"),
    ".parquet": "parquet",
    ".eml": "mail",
}
BINARY = re.compile(rb"(?P<parquet>PAR1\x15)|(?P<xlsx>PK\x03\x04|\xd0\xcf\x11\xe0)")
FOREIGN = {
    rb"%PDF-": "a PDF; save its text, as with pdftotext",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it in through zstdcat",
    rb"(?s:.){257}ustar": "a tar archive; unpack it and give the folder",
    rb"SQLite format 3\0": "a database; export a table as CSV",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image; give text or a table",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "an archive or office document; save it as plain text",
}
FOREIGN_START = re.compile(b"|".join(b"(%s)" % magic for magic in FOREIGN))
JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*(\{\s*["}]|"[^\n]*",|\]\s*\Z))')
MAIL_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(From |[\w-]+:)")


def read_file(source: Source, request: Request) -> Dataset:
    kind = request.input_format or _binary_kind(source) or _mail_kind(source, request)
    if kind == "parquet":
        from textnb.readers import parquet

        return parquet.read(source, request)
    if kind == "xlsx":
        from textnb.readers import workbooks

        return workbooks.read(source, request)
    if kind in ("mail", "mbox", "text", "html") or (kind is None and SUFFIXES.get(source.suffix) == "html"):
        from textnb.readers import documents

        return documents.read_file(source, request, kind or "html")
    return _read_text(source, request)


def refuse_foreign(name: str, head: bytes) -> None:
    if match := FOREIGN_START.match(head):
        raise InputError(f"{name} is {list(FOREIGN.values())[(match.lastindex or 1) - 1]}")
    if head.find(bytes(8), 0, 1024) >= 0:
        raise InputError(f"{name} is binary data; give text or a table")


def _binary_kind(source: Source) -> str | None:
    head = source.head(1024)
    if match := BINARY.match(head):
        return match.lastgroup
    refuse_foreign(source.name, head)
    return None


def _mail_kind(source: Source, request: Request) -> str | None:
    by_name = SUFFIXES.get(source.suffix)
    if by_name or request.delimiter or not MAIL_START.match(source.head(1024)):
        return by_name if by_name in ("mail", "mbox") else None
    from textnb.readers import mail

    return "mail" if mail.looks_like_mail(source.head(limits.SAMPLE_BYTES)) else None


def _read_text(source: Source, request: Request) -> Dataset:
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
    if kind == "fasttext":
        return lines.read(file, request, fasttext=True)
    if kind in ("json", "jsonl"):
        from textnb.readers import jsonrecords

        return jsonrecords.read(file, request)
    from textnb.readers import delimited

    return delimited.read(file, request, only_if_evident=kind is None) or lines.read(file, request)


def _text_kind(file: TextFile, request: Request) -> str | None:
    by_name = SUFFIXES.get(file.source.suffix)
    if request.delimiter:
        return "csv"
    if JSON_START.match(file.head) or by_name == "json":
        return "json"
    first = file.head[: limits.SAMPLE_BYTES].lstrip().partition(b"\n")[0]
    if re.search(rb"(^|\s)__label__\S", first) and not (by_name == "csv" and re.match(rb"\S+,\S", first)):
        return "fasttext"
    asks_for_columns = request.text or request.features or (request.remembered and request.remembered.features)
    return "csv" if by_name == "csv" or asks_for_columns or not request.needs_text else None
