"""Folders of documents or messages, where a subfolder's name is the label of what it holds."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote

import numpy as np

from textnb.data.records import Dataset
from textnb.errors import InputError
from textnb.readers import limits, mail_stores
from textnb.readers.bytes.sources import Source, reading, spelled_out, suffix_of
from textnb.readers.columns.names import quoted
from textnb.readers.documents import Files, with_columns
from textnb.readers.request import ReadOptions
from textnb.readers.signatures import SUFFIXES
from textnb.util.arrays import spans

CLUTTER = frozenset(("thumbs.db", "desktop.ini", "__macosx", "_success", "icon\r"))
COLLECTIONS = ("csv", "json", "xlsx", "parquet", "mbox")  # formats that hold many records in a file
DESCRIPTIONS = re.compile(
    r"(?i:readme|licen[sc]e)[^/]*|(?:[^/]*+/)*+_[^/.]*"
)  # files that describe a data set, such as _metadata
FILE_COST = 512  # Opening a file takes at least as long as reading this many bytes.
# In a folder with more files than this, only every few files' sizes are looked up, at least every `MEASURED_STEP`th.
MEASURED_FILES = 2000
MEASURED_STEP = 32


class Folder:
    """The visible files under a folder, in order of name."""

    def __init__(self, path: str, request: ReadOptions) -> None:
        self.name = path.rstrip("/") or "/"
        self.root = os.path.realpath(path)
        self.request = request
        self.notes: list[str] = []
        self._maildirs: set[str] = set()
        self._left_out: list[str] = []  # mail folders
        with reading(self.name):
            self.paths = self._walk("", frozenset([self.root]))
        self._is_thunderbird = mail_stores.is_thunderbird(self.paths)
        self._keep_only_mail()
        if self._left_out:
            self.notes.append(mail_stores.left_out_note(self.name, map(spelled_out, self._left_out)))
        if not self.paths and request.labels != "ignored" and not self._maildirs:
            raise InputError(f"{self.name} has no files in it")

    def _walk(self, within: str, ancestors: frozenset[str]) -> list[str]:
        with os.scandir(f"{self.root}/{within}") as listing:
            everything = list(listing)
        entries = [entry for entry in everything if _is_visible(entry)]
        folders = {entry.name: os.path.realpath(entry) for entry in entries if entry.is_dir()}
        names = [entry.name for entry in entries if entry.is_file()]
        names += [name for name, real in folders.items() if real not in ancestors]
        if {"cur", "new"} <= folders.keys():  # The rest of a Maildir is indexes, and messages still being written.
            self._maildirs.add(within)
            inner = (entry.name for entry in everything if os.path.isdir(f"{entry.path}/cur"))  # noqa: PTH112
            self._left_out += [within + name for name in inner]
            names = [name for name in names if name in ("cur", "new")]
        elif within.removesuffix("cur/") in self._maildirs:
            names = list(filterfalse(mail_stores.TRASHED.search, names))
        paths: list[str] = []
        for name in sorted(names):
            paths += self._walk(f"{within}{name}/", ancestors | {folders[name]}) if name in folders else [within + name]
        return paths

    def _keep_only_mail(self) -> None:
        """In a mail program's own folder, leave out its other files, and mail that should not be learned."""
        select = mail_stores.thunderbird_mailboxes if self._is_thunderbird else mail_stores.apple_messages
        if not (mail := select(self.paths)):
            return
        unfit = set()
        if self.request.labels != "ignored":
            unfit = mail_stores.unfit_to_learn(mail, one_label=self.request.given_label is not None)
        self._left_out += ["".join(path.partition(".mbox")[:2]) for path in unfit]
        self.paths = [path for path in mail if path not in unfit]

    def _subfolder(self, path: str) -> str | None:
        if self._is_thunderbird:
            return spelled_out(mail_stores.thunderbird_label(path))
        first, slash, _ = path.partition("/")
        return spelled_out(first) if slash and "" not in self._maildirs else None

    def holds_collections(self) -> bool:
        """Whether its files are tables or mailboxes, each to be read as if it had been named."""
        if self.request.input_format:
            return self.request.input_format not in ("text", "html", "mail")
        if self._maildirs or self._is_thunderbird:
            return not self._maildirs
        paths = list(filterfalse(DESCRIPTIONS.fullmatch, self.paths))
        other = next(filterfalse(_is_collection, paths), None)
        if other is None or any(map(mail_stores.MAILBOX.match, self._heads(paths))):
            return bool(paths)
        judged = paths[:: len(paths) // MEASURED_FILES + 1]
        if 2 * sum(map(_is_collection, judged)) >= len(judged):  # Otherwise each table would be read as one document.
            remedy = "name the files that you mean, or pass --input-format text if each is one document"
            raise InputError(f"{self.name} has both tables and other files, such as {quoted(other)}; {remedy}")
        return False

    def collections(self) -> list[tuple[str | None, str]]:
        """Return each file with the name of its subfolder, but for the empty shards that Spark leaves."""
        paths = list(filterfalse(DESCRIPTIONS.fullmatch, self.paths))
        paths = [path for path in paths if _size(f"{self.root}/{path}") != 0] or paths
        self._refuse_train_and_test(path.partition("/")[0].partition(".")[0] for path in paths)
        return [(_partition_value(self._subfolder(path)), f"{self.name}/{path}") for path in paths]

    def dataset(self, prefix_ids: bool) -> Dataset:
        labelled = self.request.reads_labels and any(map(self._subfolder, self.paths))
        paths = [path for path in self.paths if "/" in path] if labelled else self.paths
        if self.request.needs_labels and not labelled:
            remedy = f"put each label's files in a subfolder, or label them all with LABEL={self.name}"
            raise InputError(f"{self.name} has no subfolders to take labels from; {remedy}")
        halves = (path for path in paths if path.startswith(("train/", "test/")) and path.count("/") > 1)
        self._refuse_train_and_test(map(self._subfolder, halves))
        kind = self.request.input_format or ("mail" if self._is_mail(paths) else None)
        prefix = f"{self.name}/" if prefix_ids else ""
        sizes = self._sizes(paths)

        def parts() -> Iterator[Files]:
            for run in spans(sizes, limits.PART_BYTES):
                labels = self._labels(paths[run]) if labelled else None
                size = int(sizes[run].sum())
                yield Files(self.root, self.name, paths[run], prefix, labels, size, kind, self.request.encoding)

        description = f"one {'mail message' if kind == 'mail' else 'document'} a file"
        description += ", labels from the subfolders" if labelled else ""
        size = int(sizes.sum())
        mail = kind == "mail"
        dataset = Dataset(parts, name=self.name, size=size, labelled=labelled, mail=mail, description=description)
        dataset.notes += self.notes
        if loose := len(self.paths) - len(paths):
            dataset.notes.append(f"{self.name}: files outside the subfolders have no label and were skipped ({loose})")
        return with_columns(dataset, self.request)

    def _sizes(self, paths: list[str]) -> np.ndarray:
        """Estimate the work that each file is, for dividing them into parts and showing progress."""
        step = min(len(paths) // MEASURED_FILES + 1, MEASURED_STEP)
        sizes = [_size(f"{self.root}/{path}") for path in paths[::step]]
        return np.array(sizes, np.int64).repeat(step)[: len(paths)] + FILE_COST

    def _labels(self, paths: list[str]) -> Any:
        names = [spelled_out(path.partition("/")[0].removesuffix(".mbox")) for path in paths]
        return list(zip(names)) if self.request.multi_label else names

    def _refuse_train_and_test(self, names: Iterable[str | None]) -> None:
        if self.request.reads_labels and {"train", "test"} <= set(names):
            raise InputError(
                f"{self.name} is divided into train and test; name the one that you mean, as in {self.name}/train"
            )

    def _is_mail(self, paths: list[str]) -> bool:
        if self._maildirs or (paths and all(SUFFIXES.get(suffix_of(path)) == "mail" for path in paths)):
            return True
        heads = self._heads(paths)
        return 2 * sum(map(mail_stores.was_delivered, heads)) > len(heads)

    def _heads(self, paths: list[str]) -> list[bytes]:
        return [Source(f"{self.name}/{path}").head(limits.PART_BYTES) for path in paths[:: len(paths) // 8 + 1]]


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except OSError:  # It is reported when the file is read.
        return -1


def _is_collection(path: str) -> bool:
    return SUFFIXES.get(suffix_of(path)) in COLLECTIONS


def _is_visible(entry: os.DirEntry[str]) -> bool:
    is_index = entry.name == "table_of_contents" and entry.is_file()  # Apple Mail writes one beside each mailbox.
    return not (entry.name.startswith((".", "~$")) or entry.name.lower() in CLUTTER or is_index)


def _partition_value(subfolder: str | None) -> str | None:
    """Spark and pandas store the rows whose "topic" is "Sci/Tech" under topic=Sci%2FTech, and leave the column out."""
    if not (partition := re.fullmatch(r"\w+=(.+)", subfolder or "")):
        return subfolder
    return "" if partition[1] == "__HIVE_DEFAULT_PARTITION__" else unquote(partition[1])
