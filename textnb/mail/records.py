"""Messages as records: their readable text, their tagged fields and the digests that they are known by.

A saved model's counts depend on all of this. To change it, add reading rules, as `released.py` keeps the first.
"""

from collections.abc import Sequence

import numpy as np

from textnb.data.records import Batch
from textnb.mail import fields
from textnb.mail.decoding import decoded_headers
from textnb.mail.disguises import undisguised
from textnb.mail.headers import MAX_MESSAGE_BYTES
from textnb.mail.mime import MimePart
from textnb.mail.original import digest_of, original, unwrapped
from textnb.mail.sender_headers import FILTER_MARK
from textnb.mail.shown import Shown

MAX_LINKS = 1_000

Row = tuple[int | str, ...]  # a digest, a text and then each field


def message_records(messages: Sequence[bytes], unwrap: bool = True) -> Batch:
    """Return raw messages as unlabelled records. With `unwrap`, SpamAssassin's reports stand for the spam in them."""
    read = [_read(message, unwrap) for message in messages]
    batch = batch_of([row for row, _ in read], fields.BODY_FIELDS + fields.HEADER_FIELDS)
    restored = undisguised([*(batch.texts or ()), *batch.fields["subject"]])
    batch.texts = restored[: len(batch)]
    batch.fields["subject"] = restored[len(batch) :]
    batch.partly_read = np.array([is_partial for _, is_partial in read], dtype=bool)
    batch.raw = messages
    return batch


def batch_of(rows: list[Row], names: Sequence[str]) -> Batch:
    digests, texts, *columns = map(list, zip(*rows, strict=True)) if rows else [[]] * (2 + len(names))
    batch = Batch(count=len(rows), texts=texts, fields=dict(zip(names, columns, strict=True)))
    batch.digests = np.array(digests, dtype=np.uint64)
    return batch


def _read(raw: bytes, unwrap: bool) -> tuple[Row, bool]:
    """Return a message's row, and whether its recipient may see something that is not in the row."""
    message = original(raw)
    inner = unwrapped(raw, message) if unwrap else None
    message = original(inner) if inner else message
    shown = Shown(message)
    is_partial = shown.may_say_more or len(raw) > MAX_MESSAGE_BYTES or bool(inner)  # The report may be forged.
    return _row(message, shown), is_partial


def _row(message: MimePart, shown: Shown) -> Row:
    headers = decoded_headers(message.headers, shown.charset)
    subject = FILTER_MARK.sub("", headers.get("subject", ""))
    return (
        digest_of(message),
        "\n".join([subject, *shown.texts]),
        " ".join(shown.links[:MAX_LINKS]),
        " ".join(shown.attached + ["hidden_text"] * shown.hides_text),
        subject,
        *fields.worded(headers),
        fields.sequence(tuple(headers)),
        fields.shapes(headers),
    )
