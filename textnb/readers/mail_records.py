"""Messages as records: their readable text, their tagged fields and the digests that they are known by.

Only headers that the sender's side writes are looked at, and each is named here. Whatever a relay, filter or mail
store adds, under any name, can therefore change neither a message's terms nor its digest.
"""

import re
import string
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from xxhash import xxh3_64

from textnb.readers.mail_message import Message, parse
from textnb.records import Batch

MAX_TEXT_CHARACTERS = 20_000
MAX_FIELD_CHARACTERS = 1_000

_WORDED = {  # a field's tag: the headers whose words it has
    "from": ("from", "reply-to"),
    "to": ("to", "cc"),
    "id": ("message-id",),
    "mailer": ("x-mailer", "user-agent", "x-mimeole", "organization"),
    "mime": ("content-type", "content-transfer-encoding"),
}
_SHAPED = ("date", "from", "message-id", "to")
_TAGS = {name: tag for tag, names in _WORDED.items() for name in names}
SENDER_HEADERS = frozenset(
    {*_TAGS, *_SHAPED, "subject", "sender", "mime-version", "in-reply-to", "references", "precedence", "list-id"}
    | {"list-unsubscribe", "mail-followup-to", "content-disposition", "content-language", "accept-language"}
    | {"x-accept-language", "x-priority", "x-msmail-priority", "importance", "thread-index", "x-sender"}
    | {"disposition-notification-to", "return-receipt-to", "auto-submitted"}
)
FIELDS = ("subject", *_WORDED, "header", "shape", "url")

_FILTER_MARK = re.compile(r"(?i)^(?:(?:\*+ ?(?:spam|junk) ?\*+|[\[{(](?:spam|junk)\b[^\]})]{0,20}[\]})]):?\s*)+")
_REPEATS = re.compile(rb"a+(?=a)|b+(?=b)|9+(?=9)")
_SIGN_NAMES = dict(zip(' <>@.,:-+"()$_=', "_lgtdcnhpqoesuv", strict=True))  # A shape has to be one word.
_SHAPES = bytes(
    ord("a" if c in string.ascii_lowercase else "b" if c.isupper() else "9" if c.isdigit() else _SIGN_NAMES.get(c, "x"))
    for c in map(chr, range(256))
)


def records(messages: Sequence[bytes]) -> Batch:
    """Return raw messages as unlabelled records."""
    rows = [_row(parse(message)) for message in messages]
    digests, texts, *fields = (list(column) for column in zip(*rows, strict=True)) if rows else [[]] * (2 + len(FIELDS))
    return Batch(
        count=len(rows),
        texts=texts,
        fields=dict(zip(FIELDS, fields, strict=True)),
        digests=np.array(digests, dtype=np.uint64),
    )


def _row(message: Message) -> tuple[int | str, ...]:
    """Return the digest, the text and then each of FIELDS."""
    headers = {
        name: " ".join(message.headers[name][0][:MAX_FIELD_CHARACTERS].split())
        for name in sorted(message.headers.keys() & SENDER_HEADERS)
    }
    subject = headers["subject"] = _FILTER_MARK.sub("", headers.get("subject", ""))
    worded = dict.fromkeys(_WORDED, "")
    for name, value in headers.items():
        if name in _TAGS:
            worded[_TAGS[name]] += value + " "
    worded["mime"] += " ".join(message.kinds)
    row = (
        "\n".join([subject, *message.texts])[:MAX_TEXT_CHARACTERS],
        subject,
        *worded.values(),
        " ".join(headers).replace("-", "_"),
        _shapes(headers),
        " ".join(message.links)[: 2 * MAX_FIELD_CHARACTERS],
    )
    # With the row in it, a copy takes back exactly what its original added; the rest tells lookalikes apart.
    digest = xxh3_64("\0".join([*row, *headers.values()]).encode(errors="surrogatepass"))
    digest.update(message.body)
    return digest.intdigest(), *row


def _shapes(headers: dict[str, str]) -> str:
    """Spell the patterns of letters, digits and signs that give away the program that wrote some headers."""
    return " ".join([_shape(name, headers.get(name, "")[:80].encode().translate(_SHAPES)) for name in _SHAPED])


@lru_cache(maxsize=4096)
def _shape(name: str, pattern: bytes) -> str:
    return f"{name.replace('-', '_')}_{_REPEATS.sub(b'', pattern).decode()}"
