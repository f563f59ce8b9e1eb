"""Files that are one document or message each, and mailboxes."""

import re
from collections.abc import Iterator

import msgspec

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.encodings import UTF8, encoding_of, undecodable
from textnb.readers.formats import SUFFIXES, refuse_foreign
from textnb.readers.lines import kept_columns
from textnb.readers.request import Request
from textnb.readers.sources import Source, compression_of, reading, spelled_out, suffix_of
from textnb.records import Batch, Dataset, HeldPart, Part

HTML_START = re.compile(r"\s*<(!doctype html|html)\b", re.IGNORECASE)


class Files(msgspec.Struct, frozen=True):
    """Some of a folder's files."""

    folder: str  # absolute
    name: str  # of the folder, for messages
    paths: list[str]  # within the folder
    prefix: str  # of the ids
    labels: list[str] | list[tuple[str]] | None
    size: int
    kind: str | None  # "mail", "html" or "text"; None to judge each file
    encoding: str | None

    def read(self) -> Batch:
        contents = [content_of(f"{self.folder}/{path}", f"{self.name}/{path}") for path in self.paths]
        if self.kind == "mail":
            from textnb.readers import mail

            batch = mail.read_messages(contents)
        else:
            names = [f"{self.name}/{path}" for path in self.paths]
            batch = _documents(names, contents, self.kind, self.encoding)
        batch.ids, batch.labels = [spelled_out(self.prefix + path) for path in self.paths], self.labels
        return batch


def content_of(path: str, name: str) -> bytes:
    with reading(name), open(path, "rb", buffering=0) as file:  # noqa: PTH123  # A Path costs more than a small file.
        content = file.readall()
    return Source(path).whole(limits.RECORD_BYTES) if compression_of(content) else content


def _documents(names: list[str], contents: list[bytes], kind: str | None, encoding: str | None) -> Batch:
    remarks: dict[str, int] = {}
    texts = [_decoded(name, content, encoding, remarks) for name, content in zip(names, contents, strict=True)]
    for number, (name, text) in enumerate(zip(names, texts, strict=True)):
        if kind == "html" or (kind is None and (SUFFIXES.get(suffix_of(name)) == "html" or HTML_START.match(text))):
            from textnb.readers.html import visible_text

            texts[number] = visible_text(text)
    return Batch(count=len(texts), texts=texts, remarks=remarks)


def _decoded(name: str, content: bytes, encoding: str | None, remarks: dict[str, int]) -> str:
    refuse_foreign(name, content)
    encoding = encoding or encoding_of(content) or UTF8
    if encoding != UTF8:
        note = f"files read as {encoding}: {{}}; if that is wrong, pass --encoding"
        remarks[note] = remarks.get(note, 0) + 1
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise undecodable(name, error, 1, encoding) from None


class Keeping(msgspec.Struct, frozen=True):
    """A part whose texts are also carried through to the output."""

    part: Part

    @property
    def size(self) -> int:
        return self.part.size

    def read(self) -> Batch:
        batch = self.part.read()
        batch.kept = {"text": batch.texts or []}
        return batch


def keeping(dataset: Dataset, request: Request) -> Dataset:
    if kept_columns(dataset.name, request, ("text",)):
        parts = dataset.parts
        dataset.parts = lambda: map(Keeping, parts())
    return dataset


def read_file(source: Source, request: Request, kind: str) -> Dataset:
    """Open a mailbox, or a file that is a single message or document."""
    is_mail = kind in ("mail", "mbox")
    description = "mail" if is_mail else "one HTML document" if kind == "html" else "one document"
    if request.needs_labels:
        raise InputError(f"{source.name} is {description}, which has no labels; give it one with LABEL={source.name}")

    def parts() -> Iterator[Part]:
        if is_mail:
            from textnb.readers import mail

            yield from mail.file_parts(source, request.input_format)
        else:
            batch = _documents([source.name], [source.whole(limits.RECORD_BYTES)], kind, request.encoding)
            yield HeldPart(batch, source.size or 0)

    dataset = Dataset(parts, name=source.name, size=source.size, labelled=False, mail=is_mail, description=description)
    return keeping(dataset, request)
