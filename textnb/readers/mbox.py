"""Mailboxes and single messages as parts that any process can read."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from pathlib import Path

import msgspec

from textnb.data.records import Batch, HeldPart, Part
from textnb.mail.headers import after_envelope, header_span
from textnb.readers import limits
from textnb.readers.bytes import chunks
from textnb.readers.bytes.sources import Source, reading

# Not every program quotes "From " in a body, so a line parts two messages only if it is like an envelope:
# it has a delivery date; or an address and a blank line above; or, from Thunderbird, nothing at all. Headers follow.
_SEPARATOR = re.compile(
    rb"\nFrom (?:[^\n]{0,300}?[A-Z][a-z]{2} +[A-Z][a-z]{2} +\d\d? +(?:\d{4} )?\d\d?:\d\d[^\n]{0,80}\n"
    rb"(?=[!-9;-~]+:|>From |\r?\n)"
    rb"|(?:(?<=\n\nFrom )|(?<=\n\r\nFrom ))(?:[^\s@]*@|-|MAILER-DAEMON)\S*+"
    rb"(?:[^\n]{0,80}\d:\d\d[^\n]{0,80})?[ \r]*+\n(?=[!-9;-~]+:)"
    rb"|\r?\n(?=[!-9;-~]+:))"
)
# Until it compacts a folder, Thunderbird only flags what was moved or deleted: with bit 8, above the sender's headers.
_EXPUNGED = re.compile(rb"From (?:- .*|\r?)\n(?:X-(?:Account-Key|UIDL):.*\n)*X-Mozilla-Status: \w{3}[89a-fA-F]\s")
_MAIL_HEADER = re.compile(
    rb"(?im)^(from|to|cc|subject|date|message-id|received|return-path|delivered-to|mime-version|content-type)[ \t]*:"
)


def looks_like_mail(head: bytes) -> bool:
    """Say whether a file starts with an envelope line, or with headers of which two or more are those of mail."""
    head = _unpadded(head)
    start, end = header_span(head, after_envelope(head))
    names = [name.lower() for name in _MAIL_HEADER.findall(head, start, end)]
    if start and (names or _SEPARATOR.match(b"\n" + head)):
        return True
    if names.count(b"from") > 2 or names.count(b"subject") > 2:  # One article a line, each starting like a header.
        return False
    return len(set(names)) >= 2 or (len(names) == 1 and head.startswith((b"\n", b"\r\n"), end))


def read_messages(messages: Sequence[bytes]) -> Batch:
    from textnb.mail.records import message_records  # Imported here because most files are only asked if they are mail.

    return message_records(messages)


def file_parts(source: Source, input_format: str | None) -> Iterator[Part]:
    head = _unpadded(source.head(1024))
    if not head and input_format != "mail":
        return
    if input_format == "mail" or (input_format is None and (source.suffix == ".eml" or not after_envelope(head))):
        yield HeldPart(read_messages([source.whole(limits.RECORD_BYTES)]), source.size or 0)
    elif source.plain:
        for span in chunks.spans(source.plain, source.name, 0, _last_message_start, None):
            yield Stored(span.path, span.start, span.size)
    else:
        for chunk in chunks.carried(source.blocks(), source.name, 1, _last_message_start, lambda: None):
            yield Streamed(chunk.data, chunk.size)


class Stored(msgspec.Struct, frozen=True):
    """Whole messages in a byte range of an mbox."""

    path: str
    start: int
    size: int

    def read(self) -> Batch:
        with reading(self.path), Path(self.path).open("rb") as file:
            file.seek(self.start)
            data = file.read(self.size)
            if len(data) < self.size:
                raise OSError("it became shorter while it was being read; try again")
        return _read_mbox(data)


class Streamed(msgspec.Struct, frozen=True):
    """Whole messages from a compressed or piped mbox."""

    data: bytes
    size: int

    def read(self) -> Batch:
        return _read_mbox(self.data)


def _read_mbox(data: bytes) -> Batch:
    messages = split_mbox(data)
    batch = read_messages(list(filterfalse(_EXPUNGED.match, messages)))
    if skipped := len(messages) - len(batch):
        batch.remarks = {"skipped {:,} of the messages, which Thunderbird has marked as moved or deleted": skipped}
    return batch


def split_mbox(data: bytes) -> list[bytes]:
    """Return the messages, each with its envelope line."""
    data = _unpadded(data)
    starts = [0, *(separator.start() + 1 for separator in _SEPARATOR.finditer(data))]
    return [data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=True) if start < end]


def _unpadded(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).lstrip()


def _last_message_start(window: bytes, aligned: bool) -> int:
    place = len(window)
    while (place := window.rfind(b"\nFrom ", 0, place)) >= 0:
        if _SEPARATOR.match(window, place):
            return place + 1
    return 0
