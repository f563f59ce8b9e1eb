"""Folders of documents or messages, where a subfolder's name is the label of what it holds."""

import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import msgspec

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.documents import Files, keeping
from textnb.readers.formats import MAIL_START, SUFFIXES
from textnb.readers.request import Request
from textnb.readers.sources import Source, reading, spelled_out, suffix_of
from textnb.records import Dataset

CLUTTER = frozenset(("thumbs.db", "desktop.ini", "__macosx", "_success", "icon\r"))
COLLECTIONS = ("csv", "json", "xlsx", "parquet", "mbox")  # formats that hold many records in a file
DELIVERED = re.compile(rb"\AFrom \S+@|^(Received|Return-Path|Delivered-To|MIME-Version):", re.MULTILINE | re.IGNORECASE)
MAILBOX = re.compile(rb"(?s)From .*?\n\r?\nFrom \S+ +\w{3} \w{3} +\d")  # with a second message
FILES_A_PART = 2000


class Entry(msgspec.Struct, gc=False):
    path: str  # within the folder
    size: int
    label: str | None


class Folder:
    """The visible files under a folder, in order of name."""

    def __init__(self, path: str, request: Request) -> None:
        self.name, self.root, self.request = path.rstrip("/") or "/", os.path.realpath(path), request
        self.maildir = False
        with reading(self.name):
            self.entries = list(self._walk("", None, frozenset([self.root])))
        if not self.entries and request.labels != "ignored" and not self.maildir:
            raise InputError(f"{self.name} has no files in it")

    def _walk(self, within: str, label: str | None, ancestors: frozenset[str]) -> Iterator[Entry]:
        with os.scandir(f"{self.root}/{within}") as listing:
            entries = {entry.name: entry for entry in listing if _is_visible(entry.name)}
        # Beside cur and new, a Maildir has only its server's indexes and messages that are still being written.
        maildir = all(name in entries and entries[name].is_dir() for name in ("cur", "new"))
        self.maildir |= maildir
        for name in ("cur", "new") if maildir else sorted(entries):
            entry = entries.pop(name)  # It would keep the result of `stat`.
            if entry.is_file():
                yield Entry(within + name, entry.stat().st_size, label)
            elif entry.is_dir() and (real := os.path.realpath(entry)) not in ancestors:
                inner = label if maildir or within else spelled_out(name)
                yield from self._walk(f"{within}{name}/", inner, ancestors | {real})

    def holds_collections(self) -> bool:
        """Whether its files are tables or mailboxes, each to be read as if it had been named."""
        if self.request.input_format:
            return self.request.input_format not in ("text", "html", "mail")
        entries = [entry for entry in self.entries if not _is_readme(entry)]
        if all(SUFFIXES.get(suffix_of(entry.path)) in COLLECTIONS for entry in entries):
            return bool(entries)
        return not self.maildir and any(map(MAILBOX.match, self._heads(entries)))

    def collections(self) -> list[tuple[str | None, str]]:
        """Return each file with the name of its subfolder."""
        entries = [entry for entry in self.entries if not _is_readme(entry)]
        self._refuse_both_halves(entry.path.partition("/")[0].partition(".")[0] for entry in entries)
        return [(entry.label and _partition_value(entry.label), f"{self.name}/{entry.path}") for entry in entries]

    def dataset(self, prefix_ids: bool) -> Dataset:
        labelled = self.request.reads_labels and any(entry.label for entry in self.entries)
        entries = [entry for entry in self.entries if entry.label or not labelled]
        self._check(entries, labelled)
        kind = self.request.input_format or ("mail" if self._is_mail(entries) else None)
        prefix = f"{self.name}/" if prefix_ids else ""
        dataset = Dataset(
            lambda: (self._part(group, prefix, labelled, kind) for group in _groups(entries)),
            name=self.name,
            size=sum(entry.size for entry in entries),
            labelled=labelled,
            mail=kind == "mail",
            description=f"one {'mail message' if kind == 'mail' else 'document'} a file"
            + (", labels from the subfolders" if labelled else ""),
        )
        if loose := len(self.entries) - len(entries):
            dataset.notes.append(f"{self.name}: files outside the subfolders have no label and were skipped ({loose})")
        return keeping(dataset, self.request)

    def _check(self, entries: list[Entry], labelled: bool) -> None:
        if self.request.needs_labels and not labelled:
            remedy = f"put each label's files in a subfolder, or label them all with LABEL={self.name}"
            raise InputError(f"{self.name} has no subfolders to take labels from; {remedy}")
        self._refuse_both_halves(entry.label for entry in entries if entry.path.count("/") > 1)
        if huge := next((entry for entry in entries if entry.size > limits.RECORD_BYTES), None):
            raise InputError(limits.too_long(f"{self.name}/{huge.path}"))

    def _refuse_both_halves(self, names: Iterable[str | None]) -> None:
        if self.request.reads_labels and {"train", "test"} <= set(names):
            raise InputError(
                f"{self.name} is divided into train and test; name the one that you mean, as in {self.name}/train"
            )

    def _is_mail(self, entries: list[Entry]) -> bool:
        if self.maildir or (entries and all(suffix_of(entry.path) == ".eml" for entry in entries)):
            return True
        heads = self._heads(entries)
        return 2 * sum(map(_was_delivered, heads)) > len(heads)

    def _heads(self, entries: list[Entry]) -> list[bytes]:
        sample = entries[:: len(entries) // 8 + 1]
        return [Source(f"{self.name}/{entry.path}").head(limits.PART_BYTES) for entry in sample]

    def _part(self, group: list[Entry], prefix: str, labelled: bool, kind: str | None) -> Files:
        names = [entry.label or "" for entry in group]
        labels = None if not labelled else [(name,) for name in names] if self.request.multi_label else names
        paths, size = [entry.path for entry in group], sum(entry.size for entry in group)
        return Files(self.root, self.name, paths, prefix, labels, size, kind, self.request.encoding)


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in CLUTTER


def _partition_value(subfolder: str) -> str:
    """Spark and pandas store the rows whose "topic" is "Sci/Tech" under topic=Sci%2FTech, and leave the column out."""
    if not (partition := re.fullmatch(r"\w+=(.+)", subfolder)):
        return subfolder
    return "" if partition[1] == "__HIVE_DEFAULT_PARTITION__" else unquote(partition[1])


def _is_readme(entry: Entry) -> bool:
    return entry.label is None and entry.path.lower().startswith(("readme", "license", "licence"))


def _was_delivered(head: bytes) -> bool:
    """Headers alone do not make mail: news articles have them too, and are better read as plain text."""
    return bool(MAIL_START.match(head) and DELIVERED.search(head.replace(b"\r", b"").partition(b"\n\n")[0]))


def _groups(entries: list[Entry]) -> Iterator[list[Entry]]:
    group, size = [], 0
    for entry in entries:
        group.append(entry)
        size += entry.size
        if size >= limits.PART_BYTES or len(group) == FILES_A_PART:
            yield group
            group, size = [], 0
    if group:
        yield group
