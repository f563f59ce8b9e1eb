"""Which files hold the mail in the folders that Maildir, Thunderbird and Apple Mail keep."""

import re
from collections.abc import Iterable

from textnb.readers.signatures import MAIL_START

DELIVERED = re.compile(rb"\AFrom \S+@|^(Received|Return-Path|Delivered-To|MIME-Version):", re.MULTILINE | re.IGNORECASE)
MAILBOX = re.compile(rb"(?s)From .*?\n\r?\nFrom \S+ +\w{3} \w{3} +\d")  # a file with a second message
TRASHED = re.compile(r"[:;!]2,[A-Za-z]*T")  # a Maildir's message that was deleted or moved, and not yet expunged

_THUNDERBIRD_INDEX = ".msf"
_JUNK = re.compile(r"(?i)(?:^|/)(?:junk|spam|bulk)[^/]*(?:/|$)")
_DISCARDED = re.compile(r"(?i)(?:^|/)(?:trash|deleted[^/]*|drafts|templates|unsent messages)(?:\.sbd|\.mbox)?(?:/|$)")


def was_delivered(head: bytes) -> bool:
    """Headers alone do not make mail: news articles have them too, and are better read as plain text."""
    return bool(MAIL_START.match(head) and DELIVERED.search(head.replace(b"\r", b"").partition(b"\n\n")[0]))


def is_thunderbird(paths: list[str]) -> bool:
    return any(path.endswith(_THUNDERBIRD_INDEX) for path in paths)


def thunderbird_mailboxes(paths: list[str]) -> list[str]:
    """A mailbox has an index beside it. One that has not been opened yet has none, and no suffix either."""
    indexed = {path.removesuffix(_THUNDERBIRD_INDEX) for path in paths if path.endswith(_THUNDERBIRD_INDEX)}
    return [path for path in paths if path in indexed or "." not in path.rpartition("/")[2]]


def thunderbird_label(path: str) -> str:
    """The folder Work inside Inbox is stored as Inbox.sbd/Work. A plain subfolder is a label, as it is elsewhere."""
    first = path.partition("/")[0]
    return path.replace(".sbd/", "/") if first.endswith(".sbd") else first


def apple_messages(paths: list[str]) -> list[str]:
    """Apple Mail keeps indexes, settings and copies of attachments among them."""
    return [path for path in paths if path.endswith(".emlx") and "/Attachments/" not in path]


def unfit_to_learn(paths: list[str], one_label: bool) -> set[str]:
    """Return the paths in the trash and the like. If all is to have one label, junk is left out too."""
    unfit = {path for path in paths if _DISCARDED.search(path) or (one_label and _JUNK.search(path))}
    return unfit if len(unfit) < len(paths) else set()


def left_out_note(folder: str, names: Iterable[str]) -> str:
    names = sorted(set(names))
    shown = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
    return f"{folder}: left out the mail folders {shown}; to read one, give its own path, as in {folder}/{names[0]}"
