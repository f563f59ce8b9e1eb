"""When a message was sent, and what it belongs with: what `--time` and `--group` mean for mail."""

import math
import re
from contextlib import suppress
from email.utils import mktime_tz, parseaddr, parsedate_tz

from textnb.mail.headers import first_value

_MESSAGE_ID = re.compile(rb"<[^<>\s]+>")


def time_sent(message: bytes) -> float:
    """Return the seconds since 1970 by the Date header, or NaN."""
    with suppress(ValueError, OverflowError, IndexError):
        if date := parsedate_tz(first_value(message, "date")[:200].decode("latin-1")):
            return mktime_tz((*date[:9], date[9] or 0))
    return math.nan


def thread(message: bytes) -> str:
    """Return the id of the first message of the thread, as far as this one knows it."""
    found = (_MESSAGE_ID.search(first_value(message, name)) for name in ("references", "in-reply-to", "message-id"))
    return next((root[0].decode("latin-1") for root in found if root), "")


def sender(message: bytes) -> str:
    return parseaddr(first_value(message, "from")[:300].decode("latin-1"))[1].lower()


GROUPINGS = {"thread": thread, "from": sender}
