"""Messages as records: their readable text, their tagged fields and the digests that they are known by.

A saved model's counts depend on all of this. To change it, add reading rules, as `released.py` keeps the first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.mail import fields
from textnb.mail.decoding import decoded_headers
from textnb.mail.disguises import undisguised
from textnb.mail.headers import MAX_MESSAGE_BYTES
from textnb.mail.original import digest_of, original, unwrapped
from textnb.mail.sender_headers import FILTER_MARK
from textnb.mail.shown import Shown

MAX_LINKS = 1_000

Row = tuple[int | str, ...]  # a digest, a text and then each field


class _ReadMessage(NamedTuple):
    row: Row
    is_partial: bool  # Its recipient may see something that is not in the row.
    surely_shown: tuple[str, str] | None  # its text and links, if the row has others that may be out of sight


def message_records(messages: Sequence[bytes], unwrap: bool = True) -> Batch:
    """Return raw messages as unlabelled records. With `unwrap`, SpamAssassin's reports stand for the spam in them."""
    read = [_read(message, unwrap) for message in messages]
    batch = batch_of([each.row for each in read], fields.BODY_FIELDS + fields.HEADER_FIELDS)
    batch.partly_read = np.array([each.is_partial for each in read], dtype=bool)
    batch.surely_shown = [each.surely_shown for each in read]
    batch.raw = messages
    return batch


def batch_of(rows: list[Row], names: Sequence[str]) -> Batch:
    digests, texts, *columns = map(list, zip(*rows, strict=True)) if rows else [[]] * (2 + len(names))
    batch = Batch(count=len(rows), texts=texts, fields=dict(zip(names, columns, strict=True)))
    batch.digests = np.array(digests, dtype=np.uint64)
    return batch


def _read(raw: bytes, unwrap: bool) -> _ReadMessage:
    message = original(raw)
    inner = unwrapped(raw, message) if unwrap else None
    message = original(inner) if inner else message
    shown = Shown(message)
    headers = decoded_headers(message.headers, shown.charset)
    subject = FILTER_MARK.sub("", headers.get("subject", ""))
    row: Row = (
        digest_of(message),
        *_body(subject, shown.texts, shown.links),
        " ".join(shown.attached + ["hidden_text"] * shown.hides_text),
        undisguised(subject),
        *fields.worded(headers),
        fields.sequence(tuple(headers)),
        fields.shapes(headers),
    )
    is_partial = shown.may_say_more or len(raw) > MAX_MESSAGE_BYTES or bool(inner)  # The report may be forged.
    has_doubt = shown.sure_texts != shown.texts and any(map(str.strip, shown.sure_texts))
    return _ReadMessage(row, is_partial, _body(subject, shown.sure_texts, shown.sure_links) if has_doubt else None)


def _body(subject: str, texts: list[str], links: list[str]) -> tuple[str, str]:
    return undisguised("\n".join([subject, *texts])), " ".join(links[:MAX_LINKS])
