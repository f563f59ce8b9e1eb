"""What the name and the first bytes of a file say of its format."""

import re

from textnb.errors import InputError

SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".mbox", ".mbx"), "mbox"),
    ".parquet": "parquet",
    **dict.fromkeys((".eml", ".emlx"), "mail"),
}
BINARY = re.compile(rb"(?P<parquet>PAR1\x15)|(?P<xlsx>PK\x03\x04|\xd0\xcf\x11\xe0)")
ARFF = "in Weka's ARFF format; save it from Weka as CSV"
FOREIGN_SUFFIXES = {
    ".arff": ARFF,
    ".spacy": "a spaCy DocBin; write a line of JSON for each of its documents, with doc.text and doc.cats",
}
FOREIGN = {
    rb"(?:\xef\xbb\xbf)?(?:\s*+%[^\n]*+\n)*+\s*+(?i:@relation)\s": ARFF,
    rb"%PDF-": "a PDF; save its text, as with pdftotext",
    rb"(?s:.){257}ustar": "a tar archive; unpack it and give the folder",
    rb"SQLite format 3\0": "a database; export a table as CSV",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image; give text or a table",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "an archive or office document; save it as plain text",
}
FOREIGN_START = re.compile(b"|".join(b"(%s)" % magic for magic in FOREIGN))
# Text in which records and their labels are marked up in a way that no reader here knows.
UNREAD_SUFFIXES = {
    **dict.fromkeys((".yaml", ".yml"), "YAML"),
    **dict.fromkeys((".svm", ".libsvm", ".svmlight"), "in the format of LIBSVM"),
    ".xml": "XML",
    ".sql": "SQL",
    ".toml": "TOML",
}
MARKUP_START = re.compile(rb"(?i)\s*<(?:(?P<XML>\?xml)|(?P<HTML>!doctype html|html|table))\b(?![^\n]*\t)")  # no TSV
FASTTEXT_LINE = re.compile(rb'(^|\s)__label__\S|^"__label__[^\s"]+\s')
JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*(\{\s*["}]|"[^\n]*",|\[\s*"|\]\s*\Z))')
MAIL_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(From |[\w-]+:)")


def refuse_foreign(name: str, head: bytes) -> None:
    if match := FOREIGN_START.match(head):
        raise InputError(f"{name} is {list(FOREIGN.values())[(match.lastindex or 1) - 1]}")
    if head.find(bytes(8), 0, 1024) >= 0:
        raise InputError(f"{name} is binary data; give text or a table")


def refuse_unread_markup(name: str, suffix: str, head: bytes) -> None:
    """Call this only where labels are needed. Otherwise such a file may be meant as lines of text."""
    found = MARKUP_START.match(head)
    if kind := found.lastgroup if found else UNREAD_SUFFIXES.get(suffix):
        raise InputError(f"{name} is {kind}, whose records cannot be read; save them as CSV or JSON Lines")
