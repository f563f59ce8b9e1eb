"""Messages as records: their readable text, their tagged fields and the digests that they are known by."""

import operator
import re
import string
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from xxhash import xxh3_64

from textnb.data.records import Batch
from textnb.mail.mime import Message, parse
from textnb.mail.sender_headers import SENDER_HEADERS, WORDED

MAX_TEXT_CHARACTERS = 20_000
MAX_FIELD_CHARACTERS = 1_000

FIELDS = ("subject", *WORDED, "header", "shape", "url")

_TAGS = {name: tag for tag, names in WORDED.items() for name in names}
_SHAPED = {"date": "date_", "from": "from_", "message-id": "message_id_", "to": "to_"}
_FILTER_MARK = re.compile(r"(?i)^(?:(?:\*+ ?(?:spam|junk) ?\*+|[\[{(](?:spam|junk)\b[^\]})]{0,20}[\]})]):?\s*)+")
_REPEATS = re.compile(rb"a+(?=a)|b+(?=b)|9+(?=9)")
_SIGN_NAMES = dict(zip(' <>@.,:-+"()$_=', "_lgtdcnhpqoesuv", strict=True))  # A shape has to be one word.
_SHAPES = bytes(
    ord("a" if c in string.ascii_lowercase else "b" if c.isupper() else "9" if c.isdigit() else _SIGN_NAMES.get(c, "x"))
    for c in map(chr, range(256))
)


def message_records(messages: Sequence[bytes]) -> Batch:
    """Return raw messages as unlabelled records."""
    rows = list(map(_row, list(map(parse, messages))))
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
    worded = dict.fromkeys(WORDED, "")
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
    patterns = [headers.get(name, "")[:80].encode().translate(_SHAPES) for name in _SHAPED]
    return " ".join(map(operator.add, _SHAPED.values(), map(_shape, patterns)))


@lru_cache(maxsize=4096)
def _shape(pattern: bytes) -> str:
    return _REPEATS.sub(b"", pattern).decode()
