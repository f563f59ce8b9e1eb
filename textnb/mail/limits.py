"""Keep from the MIME parser what would stall it.

It decodes a header line in time that is the product of the line's length and its numbers of "=?" and "?=".
"""

import re

from fast_mail_parser import ParseError, parse_email

MAX_ENCODED_WORDS = 500
MAX_ENCODED_LINE = 4_000  # bytes; SMTP allows 998
MAX_ATTACHED_DEPTH = 10

_LONG_LINE = re.compile(rb"\n[^\n]{%d,}+" % (MAX_ENCODED_LINE + 1))
_ENCODED_WORD = re.compile(rb"=\?")  # Searching with it is twice as fast as `in`.
_MESSAGE_TYPE = re.compile(rb"/(?i:rfc822|digest)")  # The parts of a digest are messages by default.


def few_encoded_words(source: bytes) -> bytes:
    """Turn encoded words into plain text if they come late or are on a very long line."""
    if not _ENCODED_WORD.search(source):
        return source
    source = _LONG_LINE.sub(lambda line: _unmarked(line[0]), b"\n" + source)[1:]
    *first, rest = source.split(b"=?", MAX_ENCODED_WORDS)
    return b"=?".join([*first, _unmarked(rest)])


def may_have_parts(head: bytes) -> bool:
    head = head.lower()
    return b"multipart" in head or b"/rfc822" in head or b"=?" in head


def check_attached(source: bytes) -> None:
    """Raise ParseError if attached messages pass the limits, which base64 can hide until they are being parsed."""
    messages = [source]
    for _ in range(MAX_ATTACHED_DEPTH + 1):
        if not (messages := [inner for outer in messages for inner in _attached(outer)]):
            return
        if few_encoded_words(together := b"\n".join(messages)) != together:
            break
    raise ParseError("the attached messages are past the limits")


def _unmarked(text: bytes) -> bytes:
    return text.replace(b"=?", b"= ?")


def _attached(source: bytes) -> list[bytes]:
    """Return the messages attached to this one, decoded but not parsed."""
    if not (_MESSAGE_TYPE.search(source) or _ENCODED_WORD.search(source)):  # A type too can be an encoded word.
        return []
    return [part.content for part in parse_email(source, mode="lazy").attachments if part.mimetype == "message/rfc822"]
