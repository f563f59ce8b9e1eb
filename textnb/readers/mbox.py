"""Mailboxes and single messages as parts that any process can read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from textnb.data.records import Batch, HeldPart, Part
from textnb.mail.headers import after_envelope, header_span
from textnb.readers import limits
from textnb.readers.bytes import chunks
from textnb.readers.bytes.sources import Source, reading
from textnb.readers.mail_separators import SEPARATOR, last_start, split_mbox, unpadded, why_hidden

_MAIL_HEADER = re.compile(
    rb"(?im)^(from|to|cc|subject|date|message-id|received|return-path|delivered-to|mime-version|content-type)[ \t]*:"
)
_EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\n(?=[!-9;-~]+:)")


def looks_like_mail(head: bytes) -> bool:
    """Say whether a file starts with an envelope line, or with headers of which two or more are those of mail."""
    head = unpadded(head)
    start, end = header_span(head, after_envelope(head))
    names = [name.lower() for name in _MAIL_HEADER.findall(head, start, end)]
    if start and (names or SEPARATOR.match(b"\n" + head)):
        return True
    if names.count(b"from") > 2 or names.count(b"subject") > 2:  # One article a line, each starting like a header.
        return False
    return len(set(names)) >= 2 or (len(names) == 1 and head.startswith((b"\n", b"\r\n"), end))


def read_messages(messages: Sequence[bytes]) -> Batch:
    from textnb.mail.records import message_records  # Imported here because most files are only asked if they are mail.

    return message_records(list(map(_out_of_emlx, messages)))


def _out_of_emlx(content: bytes) -> bytes:
    """Apple Mail stores a message between its length and a property list."""
    length = _EMLX_LENGTH.match(content)
    return content[length.end() : length.end() + int(length[1])] if length else content


def file_parts(source: Source, input_format: str | None) -> Iterator[Part]:
    head = unpadded(source.head(1024))
    if not head and input_format != "mail":
        return
    if input_format == "mail" or (input_format is None and (source.suffix == ".eml" or not after_envelope(head))):
        yield HeldPart(read_messages([source.whole(limits.RECORD_BYTES)]), source.size or 0)
    elif source.plain:
        for span in chunks.spans(source.plain, source.name, 0, last_start, None):
            yield StoredMessages(span.path, span.start, span.size)
    else:
        for chunk in chunks.carried(source.blocks(), source.name, 1, last_start, lambda: None):
            yield StreamedMessages(chunk.data, chunk.size)


class StoredMessages(msgspec.Struct, frozen=True):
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


class StreamedMessages(msgspec.Struct, frozen=True):
    """Whole messages from a compressed or piped mbox."""

    data: bytes
    size: int

    def read(self) -> Batch:
        return _read_mbox(self.data)


def _read_mbox(data: bytes) -> Batch:
    messages = split_mbox(data)
    reasons = list(map(why_hidden, messages))
    batch = read_messages([message for message, reason in zip(messages, reasons, strict=True) if reason is None])
    skipped = Counter(filter(None, reasons))
    batch.remarks = {f"skipped {{:,}} of the messages, which {reason}": count for reason, count in skipped.items()}
    return batch
