"""One raw message as its reader would see it. Any bytes at all are a message; nothing in them is fetched or run."""

import binascii
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import webencodings
from fast_mail_parser import DecodeError, ParseError, parse_email_tree

from textnb.mail.headers import NEEDED_BYTES, SCORED_BYTES, after_envelope, header_span
from textnb.mail.html import HtmlReader
from textnb.mail.limits import check_attached, few_encoded_words, may_have_parts
from textnb.mail.sender_headers import senders_only

MAX_PARTS = 200

_QUOTED_FROM = re.compile(rb"\n>+From ")
_QUOTE = re.compile(rb">From ")
_BASE64 = re.compile(rb"(?i)(\ncontent-transfer-encoding:\s*+)base64")
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]+")
_BASE64_END = re.compile(rb"=|\n[-_]")  # padding, or the rule above a mailing list's footer
_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w:.-]+)""")
_LINK = re.compile(r"""://([^\s"'<>]{1,200})""")


class Message(NamedTuple):
    headers: dict[str, list[str]]  # the sender's, decoded, by lower-case name
    body: bytes  # undecoded, in the one form that all stored copies share
    texts: list[str]  # the readable text of each part
    links: list[str]  # without their schemes
    kinds: list[str]  # each part's media type, charset and file extension


def parse(raw: bytes) -> Message:
    head, body = map(few_encoded_words, _canonical(raw))
    source = b"\n".join((head, body))
    try:
        if may_have_parts(head):
            check_attached(source)
        return _read(source, body)
    except DecodeError:
        return _salvaged(_BASE64.sub(rb"\1x-loose-base64", b"\n" + source)[1:], head, body)
    except ParseError:
        return _flat(head, body)


def _canonical(raw: bytes) -> tuple[bytes, bytes]:
    """Undo what mail stores do to a message: line ends, the envelope line, quoted "From " and closing blank lines."""
    raw = raw[:NEEDED_BYTES]
    if b"\r" in raw:
        raw = raw.replace(b"\r\n", b"\n")
    raw = _QUOTED_FROM.sub(b"\nFrom ", raw) if _QUOTE.search(raw) else raw
    start, end = header_span(raw + b"\n", after_envelope(raw))
    return senders_only(raw[start:end]), raw[end:].removeprefix(b"\n")[:SCORED_BYTES].rstrip() + b"\n"


def _salvaged(marked: bytes, head: bytes, body: bytes) -> Message:
    """Mail programs show what they can of broken base64, so spam breaks it on purpose."""
    try:
        check_attached(marked)
        return _read(marked, body)
    except ParseError:
        return _flat(head, body)


def _flat(head: bytes, body: bytes) -> Message:
    """Take as plain text a body whose structure cannot be followed."""
    try:
        headers = _headers(parse_email_tree(head + b"\n", mode="metadata"))
    except ParseError:
        headers = {}
    text = _decoded(body, "")
    return Message(headers, body, [text], _LINK.findall(text), ["malformed"])


def _read(source: bytes, body: bytes) -> Message:
    root = parse_email_tree(source, mode="lazy")
    message = Message(_headers(root), body, [], [], [])
    html = HtmlReader()
    for part in _leaves(root):
        headers = message.headers if part is root else _headers(part)
        declared = _CHARSET.search(headers.get("content-type", [""])[0])
        kind = part.content_type
        charset = declared[1] if declared else ""
        message.kinds.extend((kind, charset, part.filename.rpartition(".")[2][:8]))
        if kind.startswith(("text/", "multipart/")) or "/" not in kind:
            text = _decoded(_content(part, headers), charset)
            message.links.extend(_LINK.findall(text))
            message.texts.append(html.visible(text) if kind == "text/html" else text)
    return message


def _headers(part: Any) -> dict[str, list[str]]:
    return {name.lower(): values for name, values in part.headers.items()}


def _leaves(root: Any) -> Iterator[Any]:
    pending = [root]
    for _ in range(MAX_PARTS):
        if not pending:
            return
        part = pending.pop()
        if part.children:
            pending += reversed(part.children)
        else:
            yield part


def _content(part: Any, headers: dict[str, list[str]]) -> bytes:
    content = part.content
    if content is None:
        raise ParseError("a multipart whose boundary never comes")
    if headers.get("content-transfer-encoding", [""])[0].startswith("x-loose-base64"):
        digits = _NOT_BASE64.sub(b"", _BASE64_END.split(content, 1)[0])
        return binascii.a2b_base64(digits + b"A" * (-len(digits) % 4))
    return content


def _decoded(content: bytes, charset: str) -> str:
    encoding = webencodings.lookup(charset) if charset and "ascii" not in charset.lower() else None
    if encoding:
        return encoding.codec_info.decode(content, "replace")[0]
    try:
        return content.decode()
    except UnicodeDecodeError:  # With no usable charset, mail programs assume the Western one.
        return content.decode("cp1252", "replace")
