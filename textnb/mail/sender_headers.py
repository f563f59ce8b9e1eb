"""The headers that count: those that the sender's side writes, each named here.

Whatever a relay, filter or mail store adds, under any name, changes neither a message's terms nor its digest.
"""

import re
from itertools import groupby

WORDED = {  # a field's tag: the headers whose words it has
    "from": ("from", "reply-to"),
    "to": ("to", "cc"),
    "id": ("message-id",),
    "mailer": ("organization", "user-agent", "x-mailer", "x-mimeole"),
    "mime": ("content-transfer-encoding", "content-type"),
}
SENDER_HEADERS = frozenset(
    {name for names in WORDED.values() for name in names}
    | {"date", "subject", "sender", "mime-version", "in-reply-to", "references", "precedence", "list-id"}
    | {"list-unsubscribe", "mail-followup-to", "content-disposition", "content-language", "accept-language"}
    | {"x-accept-language", "x-priority", "x-msmail-priority", "importance", "thread-index", "x-sender"}
    | {"disposition-notification-to", "return-receipt-to", "auto-submitted"}
)

# `re` passes over a branch at once if it starts with a set of letters, but not if that ignores case.
_NAMES = "|".join(
    f"[{initial}{initial.upper()}](?i:{'|'.join(name[1:] for name in names)})"
    for initial, names in groupby(sorted(SENDER_HEADERS), lambda name: name[0])
)
_SENDERS = re.compile(rb"\n(?:%b)[ \t]*+:[^\n]*+(?:\n[ \t][^\n]*+)*+" % _NAMES.encode())


def senders_only(head: bytes) -> bytes:
    """Return those of some well-formed header lines that count."""
    return b"".join([*_SENDERS.findall(b"\n" + head), b"\n"])[1:]
