"""Files that are one document or message each, and mailboxes."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress

import msgspec

from textnb.data.records import Batch, ChangedPart, Dataset, HeldPart, Part
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes.compression import compression_of
from textnb.readers.bytes.encodings import UTF8, decoded, encoding_of
from textnb.readers.bytes.sources import Source, spelled_out, suffix_of
from textnb.readers.lines import kept_columns
from textnb.readers.request import ReadOptions
from textnb.readers.signatures import SUFFIXES, refuse_foreign

HTML_START = re.compile(r"\s*<(!doctype html|html)\b", re.IGNORECASE)
OPEN_AT_ONCE = 100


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
        found: dict[str, bytes] = {}
        for at in range(0, len(self.paths), OPEN_AT_ONCE):
            found.update(self._contents(self.paths[at : at + OPEN_AT_ONCE]))
        if self.kind == "mail":
            from textnb.readers import mbox

            batch = mbox.read_messages(list(found.values()))
        else:
            batch = _documents([f"{self.name}/{path}" for path in found], found.values(), self.kind, self.encoding)
        batch.ids = [spelled_out(self.prefix + path) for path in found]
        batch.labels = self.labels and list(compress(self.labels, map(found.__contains__, self.paths)))
        if gone := len(self.paths) - len(found):
            batch.remarks["messages that were moved or deleted while the folder was read, and were skipped: {}"] = gone
        return batch

    def _contents(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        """Ask the disk for all these files before waiting for any. A file object would cost more than a small file."""
        files: dict[str, int] = {}
        try:
            for path in paths:
                if (file := self._open(path)) is not None:
                    files[path] = file
            for path, file in files.items():
                yield path, self._content(path, file)
        except OSError as error:
            raise InputError(f"cannot read {self.name}/{path}: {error.strerror}") from error
        finally:
            for file in files.values():
                os.close(file)

    def _open(self, path: str) -> int | None:
        try:
            file = os.open(f"{self.folder}/{path}", os.O_RDONLY)
        except FileNotFoundError:
            if self.kind == "mail":  # A live Maildir renames its files.
                return None
            raise
        if sys.platform == "linux":
            os.posix_fadvise(file, 0, limits.PART_BYTES, os.POSIX_FADV_WILLNEED)
        return file

    def _content(self, path: str, file: int) -> bytes:
        if (size := os.lseek(file, 0, os.SEEK_END)) > limits.RECORD_BYTES:
            raise InputError(limits.too_long(f"{self.name}/{path}"))
        content = os.pread(file, size, 0)
        return Source(f"{self.folder}/{path}").whole(limits.RECORD_BYTES) if compression_of(content) else content


def _documents(names: list[str], contents: Iterable[bytes], kind: str | None, encoding: str | None) -> Batch:
    texts = []
    encodings = []
    for name, content in zip(names, contents, strict=True):
        refuse_foreign(name, content)
        encodings.append(encoding or encoding_of(content) or UTF8)
        text = decoded(name, content, encodings[-1]).removeprefix("\ufeff")
        if kind == "html" or (kind is None and (SUFFIXES.get(suffix_of(name)) == "html" or HTML_START.match(text))):
            from textnb.readers.html import visible_text

            text = visible_text(text)
        texts.append(text)
    note = "files read as %s: {}; if that is wrong, pass --encoding"
    remarks = {note % found: count for found, count in Counter(encodings).items() if found != UTF8}
    return Batch(count=len(texts), texts=texts, remarks=remarks)


def keeping(dataset: Dataset, request: ReadOptions) -> Dataset:
    if kept_columns(dataset.name, request, ("text",)):
        parts = dataset.parts
        dataset.parts = lambda: (ChangedPart(part, _with_text_kept) for part in parts())
    return dataset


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
    return keeping(dataset, request)
