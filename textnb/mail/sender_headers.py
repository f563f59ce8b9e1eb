"""The headers that count: those that the sender's side writes, each named here.

Whatever a relay, filter or mail store adds, under any name, changes neither a message's terms nor its digest.
Saved models depend on these lists, so a change to them needs new reading rules.
"""

import re
from itertools import groupby

WORDED = {  # a field's tag: the headers whose words it has
    "from": ("from", "reply-to"),
    "to": ("to", "cc"),
    "id": ("message-id",),
    "mailer": ("organization", "user-agent", "x-mailer", "x-mimeole"),
}
SENDER_HEADERS = frozenset(
    {name for names in WORDED.values() for name in names}
    | {"content-transfer-encoding", "content-type"}
    | {"date", "subject", "sender", "mime-version", "in-reply-to", "references", "precedence", "list-id"}
    | {"list-unsubscribe", "mail-followup-to", "content-disposition", "content-language", "accept-language"}
    | {"x-accept-language", "x-priority", "x-msmail-priority", "importance", "thread-index", "x-sender"}
    | {"disposition-notification-to", "return-receipt-to", "auto-submitted"}
)
# What filters put before a subject, such as "***SPAM***" or "[Spam 7.1]".
FILTER_MARK = re.compile(r"(?i)^(?:(?:\*+ ?(?:spam|junk) ?\*+|[\[{(](?:spam|junk)\b[^\]})]{0,20}[\]})]):?\s*)+")

Headers = dict[str, str]  # unfolded values, a character for each byte, by lower-case name

# `re` skips a branch quickly if it starts with a set of letters, but not if it starts by ignoring case.
_NAMES = "|".join(
    f"[{initial}{initial.upper()}](?i:{'|'.join(name[1:] for name in names)})"
    for initial, names in groupby(sorted(SENDER_HEADERS), lambda name: name[0])
)
_HEADER = re.compile(rf"(?a)\n({_NAMES})[ \t]*+:[ \t]*+([^\n]*+(?:\n[ \t][^\n]*+)*+)")


def senders_headers(head: bytes) -> Headers:
    """Find the headers that count among some lines. Of several with one name, the first is kept."""
    headers: Headers = {}
    for name, value in _HEADER.findall("\n" + head.decode("latin-1")):
        headers.setdefault(name.lower(), _unfolded(value) if "\n" in value else value.rstrip(" \t"))
    return headers


def _unfolded(value: str) -> str:
    return " ".join([line.strip(" \t") for line in value.split("\n")]).strip(" ")
