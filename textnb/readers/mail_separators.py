"""The mbox format: where one message ends and the next starts, and which of them a mail program would not show."""

import codecs
import re
from collections.abc import Iterator

from textnb.mail.headers import MAX_MESSAGE_BYTES

# Not every program quotes "From " in a body, so a line parts two messages only if it is like an envelope:
# it has a delivery date; or an address and a blank line above; or, from Thunderbird, nothing at all. Headers follow.
SEPARATOR = re.compile(
    rb"\nFrom (?:[^\n]{0,300}?[A-Z][a-z]{2} +[A-Z][a-z]{2} +\d\d? +(?:\d{4} )?\d\d?:\d\d[^\n]{0,80}\n"
    rb"(?=[!-9;-~]+:|>From |\r?\n)"
    rb"|(?:(?<=\n\nFrom )|(?<=\n\r\nFrom ))(?:[^\s@]*@|-|MAILER-DAEMON)\S*+"
    rb"(?:[^\n]{0,80}\d:\d\d[^\n]{0,80})?[ \r]*+\n(?=[!-9;-~]+:)"
    rb"|\r?\n(?=[!-9;-~]+:))"
)
_LONGEST_SEPARATOR = 1_000
_BLANK_LINE = re.compile(rb"\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"\nContent-[Ll]ength: *(\d{1,9})[ \r]*\n")
_END = re.compile(rb"[\r\n]*\Z")

# Until it compacts a folder, Thunderbird only flags what was moved or deleted: with bit 8, above the sender's headers.
_EXPUNGED = re.compile(rb"From (?:- .*|\r?)\n(?:X-(?:Account-Key|UIDL):.*\n)*X-Mozilla-Status: \w{3}[89a-fA-F]\s")
_DELETED_OR_INTERNAL = re.compile(rb"\nX-(?:Status: *[A-Z ]{0,8}D[A-Z ]*\r?\n|(IMAP): *\d+ \d)")


def split_mbox(data: bytes) -> list[bytes]:
    """Return the messages, each with its envelope line."""
    data = unpadded(data)
    starts = list(_starts(data, is_complete=True))
    return [data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=True) if start < end]


def last_start(window: bytes, aligned: bool) -> int:
    """Return where the last message starts. Only from the start of an earlier one can its length be followed."""
    if not aligned:
        return 0
    if _CONTENT_LENGTH.search(window):
        return max(_starts(window, is_complete=False))
    place = len(window)
    while (place := window.rfind(b"\nFrom ", 0, place)) >= 0:
        if SEPARATOR.match(window, place):
            return place + 1
    return 0


def why_hidden(message: bytes) -> str | None:
    """Say what a message is, if the program that keeps the mailbox does not show it."""
    if _EXPUNGED.match(message):
        return "Thunderbird has marked as moved or deleted"
    if marked := _DELETED_OR_INTERNAL.search(message, 0, _body_start(message, 0)):
        return "hold only an IMAP server's internal data" if marked[1] else "are marked as deleted (X-Status: D)"
    return None


def unpadded(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).lstrip()


def _starts(data: bytes, is_complete: bool) -> Iterator[int]:
    start = 0
    while True:
        yield start
        end = _declared_end(data, start)
        if end is not None and not is_complete and end + _LONGEST_SEPARATOR > len(data):
            return
        if end is not None and _END.match(data, end):
            if end <= len(data):
                return
            end = None
        # Lengths are often out of date, so one counts only if the next message is where it says.
        nearby = () if end is None else (SEPARATOR.match(data, end + offset) for offset in (-1, 0, 1))
        if not (separator := next(filter(None, nearby), None) or SEPARATOR.search(data, start)):
            return
        start = separator.start() + 1


def _declared_end(data: bytes, start: int) -> int | None:
    """Some programs quote nothing in a body, and give its Content-Length instead."""
    body = _body_start(data, start)
    length = _CONTENT_LENGTH.search(data, start, body)
    return body + int(length[1]) if length and int(length[1]) <= MAX_MESSAGE_BYTES else None


def _body_start(data: bytes, start: int) -> int:
    """Headers are looked for only so far, in case a file has no blank line at all."""
    limit = start + 100_000
    blank = _BLANK_LINE.search(data, start, limit)
    return blank.end() if blank else limit
