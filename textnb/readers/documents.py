"""Files that are one document or message each, and mailboxes."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import cast

import msgspec
import numpy as np

from textnb.data.records import Batch, Columns, Dataset, HeldPart, Part
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.compression import compression_of
from textnb.readers.bytes.encodings import UTF8, decoded, encoding_of
from textnb.readers.bytes.sources import Source, spelled_out, suffix_of
from textnb.readers.columns.cells import groups
from textnb.readers.columns.names import quoted
from textnb.readers.lines import kept_columns
from textnb.readers.request import ReadOptions
from textnb.readers.signatures import SUFFIXES, refuse_foreign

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
        found = {path: content for path in self.paths if (content := self._content(path)) is not None}
        if self.kind == "mail":
            from textnb.readers import mbox

            batch = mbox.read_messages(list(found.values()))
        else:
            batch = _documents(
                [f"{self.name}/{path}" for path in found], list(found.values()), self.kind, self.encoding
            )
        batch.ids = [spelled_out(self.prefix + path) for path in found]
        batch.labels = self.labels and list(compress(self.labels, map(found.__contains__, self.paths)))
        if gone := len(self.paths) - len(found):
            batch.remarks["messages that were moved or deleted while the folder was read, and were skipped: {}"] = gone
        return batch

    def _content(self, path: str) -> bytes | None:
        try:
            with open(f"{self.folder}/{path}", "rb", buffering=0) as file:  # noqa: PTH123  # A Path is slow to make.
                if os.fstat(file.fileno()).st_size > limits.RECORD_BYTES:
                    raise InputError(limits.too_long(f"{self.name}/{path}"))
                content = file.readall()
        except OSError as error:
            if self.kind == "mail" and isinstance(error, FileNotFoundError):  # A live Maildir renames its files.
                return None
            raise InputError(f"cannot read {self.name}/{path}: {error.strerror}") from error
        return Source(f"{self.folder}/{path}").whole(limits.RECORD_BYTES) if compression_of(content) else content


def _documents(names: list[str], contents: list[bytes], kind: str | None, encoding: str | None) -> Batch:
    # Asking the detector costs more than opening a small file, so it is first asked about all of them together.
    if encoding is None and encoding_of(b"\n".join(contents)) in (None, UTF8):
        encoding = UTF8
    texts = []
    encodings = []
    pages: list[str | None] = []
    for name, content in zip(names, contents, strict=True):
        refuse_foreign(name, content)
        encodings.append(encoding or encoding_of(content) or UTF8)
        text = decoded(name, content, encodings[-1]).removeprefix("\ufeff")
        is_html = kind == "html" if kind else SUFFIXES.get(suffix_of(name)) == "html" or HTML_START.match(text)
        pages.append(text if is_html else None)
        if is_html:
            from textnb.readers.html import visible_text

            text = visible_text(text)
        texts.append(text)
    note = "files read as %s: {}; if that is wrong, pass --encoding"
    remarks = {note % found: count for found, count in Counter(encodings).items() if found != UTF8}
    return Batch(count=len(texts), texts=texts, raw=pages, remarks=remarks)


def with_columns(dataset: Dataset, request: ReadOptions) -> Dataset:
    """Add what `--keep`, `--group` and `--time` ask for."""
    if kept_columns(dataset.name, request, ("text",)):
        dataset = dataset.changed(_with_text_kept)
    if column := request.group or request.time:
        if not dataset.mail:
            raise InputError(
                f"{dataset.name} is not a table, so it has no column {quoted(column)} for --group or --time"
            )
        group, time = (name and name.lower() for name in (request.group, request.time))
        if group not in (None, "thread", "from") or time not in (None, "date"):
            raise InputError(f"{dataset.name} is mail, which takes --group thread, --group from and --time date")
        dataset.columns = Columns(group=group, time=time)
        dataset = dataset.changed(partial(_with_group_and_time, group, time))
    return dataset


def _with_group_and_time(group: str | None, time: str | None, batch: Batch) -> Batch:
    from textnb.mail.threads import GROUPINGS, time_sent

    messages = cast(list[bytes], batch.raw)
    if group:
        batch.groups = groups(list(map(GROUPINGS[group], messages)))
    if time:
        batch.times = np.array(list(map(time_sent, messages)), dtype=float)
    return batch


def _with_text_kept(batch: Batch) -> Batch:
    batch.kept = {"text": batch.texts or []}
    return batch


def read_file(source: Source, request: ReadOptions, kind: str) -> Dataset:
    """Open a mailbox, or a file that is a single message or document."""
    is_mail = kind in ("mail", "mbox")
    description = "mail" if is_mail else "one HTML document" if kind == "html" else "one document"
    if request.needs_labels:
        raise InputError(f"{source.name} is {description}, which has no labels; give it one with LABEL={source.name}")

    def parts() -> Iterator[Part]:
        if is_mail:
            from textnb.readers import mbox

            yield from mbox.file_parts(source, request.input_format)
        else:
            batch = _documents([source.name], [source.whole(limits.RECORD_BYTES)], kind, request.encoding)
            yield HeldPart(batch, source.size or 0)

    dataset = Dataset(parts, name=source.name, size=source.size, labelled=False, mail=is_mail, description=description)
    return with_columns(dataset, request)
