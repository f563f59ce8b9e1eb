"""A message as its sender wrote it, whatever relays, filters and mail stores have done to it since."""

import re
from contextlib import suppress

from xxhash import xxh3_64

from textnb.mail.headers import MAX_MESSAGE_BYTES, after_envelope, first_value
from textnb.mail.mime import MimePart, UnreadableError
from textnb.mail.sender_headers import FILTER_MARK

_QUOTED_FROM = re.compile(rb"\n>+From ")
_QUOTE = re.compile(rb">From ")  # Searching for this is much faster.


def unstored(raw: bytes) -> bytes:
    """Undo what mail stores do: line ends, the envelope line and the quoting of "From "."""
    if b"\r" in raw:
        raw = raw.replace(b"\r\n", b"\n")
    if _QUOTE.search(raw):
        raw = _QUOTED_FROM.sub(b"\nFrom ", raw)
    return raw[after_envelope(raw) :]


def original(raw: bytes) -> MimePart:
    """Return the one form that all copies of a message share."""
    message = MimePart.of(unstored(raw[:MAX_MESSAGE_BYTES]).rstrip() + b"\n")
    message.headers["subject"] = FILTER_MARK.sub("", message.headers.get("subject", ""))
    if not message.headers["subject"]:  # A filter adds a subject for its mark if there is none.
        del message.headers["subject"]
    return message


def digest_of(message: MimePart) -> int:
    """A message's terms come from these bytes alone, so forgetting any copy subtracts exactly what was learned."""
    digest = xxh3_64("\n".join(map(":".join, message.headers.items())).encode() + b"\n\n")
    digest.update(message.body)
    return digest.intdigest()


def unwrapped(raw: bytes, message: MimePart) -> bytes | None:
    """Return the spam inside a report, if this message is one that SpamAssassin put in its place."""
    if "boundary" not in message.headers.get("content-type", "") or b"x-spam-type=original" not in message.body:
        return None
    flags = (first_value(raw, name).lower() for name in ("x-spam-flag", "x-spam-status"))
    with suppress(UnreadableError):
        parts = message.children(message.content())
        is_report = len(parts) == 2 and "x-spam-type=original" in parts[1].headers.get("content-type", "")
        if is_report and any(flag.startswith(b"yes") for flag in flags):
            return parts[1].decoded()
    return None
