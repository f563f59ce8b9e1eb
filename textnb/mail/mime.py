"""The parts of a message. Any bytes at all are a message, and nothing in them is fetched or run.

The standard library's `email` interprets the headers. The body is cut at its boundaries here, because `email.parser`
tests every line against every open boundary, which is too slow for attachments and stalls on deep nesting.
"""

import re
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import lru_cache
from typing import NamedTuple

from textnb.mail.decoding import transfer_decoded
from textnb.mail.headers import header_span
from textnb.mail.sender_headers import Headers, senders_headers

MAX_PARTS = 5_000
# `email` takes time in the product of a header's length and its parameters.
MAX_TYPE_CHARACTERS = 4_000
MAX_PARAMETERS = 50

_TOKEN = re.compile(r'\\.|[()"]|[^\\()"]+')
_PARAMETER = re.compile(r'(?:[^;"]++|"(?:[^"\\]++|\\.)*+"?)++')
_NEEDED = re.compile(r"(?i)\s*+(?:boundary|charset|delsp|format|start|(?:file)?name)\b")
_WORD = re.compile(r"[\w-]+")


class UnreadableError(Exception):
    """Part of a message is past a limit, or too broken to tell what a mail program would show."""


class Content(NamedTuple):
    """What a part's headers say that it holds."""

    media_type: str
    charset: str
    boundary: bytes
    extension: str  # of its file name
    is_attachment: bool
    joins_lines: bool  # A space at the end of a line is a soft break, even within a word (RFC 3676).
    start: bytes  # the Content-ID of the part that a related multipart shows, if that is not the first


class MimePart(NamedTuple):
    headers: Headers
    body: bytes
    default_type: str = "text/plain"

    @classmethod
    def of(cls, source: bytes, default_type: str = "text/plain") -> "MimePart":
        """Divide bytes, whose lines end in LF, into headers and a body."""
        blank = 0 if source.startswith(b"\n") else source.find(b"\n\n")
        # Mail programs skip a broken line among the headers. Where no body would be left, the line is the body.
        if 0 < blank < len(source) - 2 and (headers := senders_headers(source[:blank])):
            return cls(headers, source[blank + 2 :], default_type)
        end = header_span(source + b"\n", 0)[1]
        return cls(senders_headers(source[:end]), source[end:].removeprefix(b"\n"), default_type)

    def content(self) -> Content:
        content_type = _unpadded(self.headers.get("content-type", self.default_type))
        return _interpreted(content_type, _unpadded(self.headers.get("content-disposition", "")))

    def decoded(self) -> bytes:
        """Return the body without its transfer encoding."""
        return transfer_decoded(self.body, _encoding_name(self.headers.get("content-transfer-encoding", "")))

    def children(self, content: Content) -> list["MimePart"]:
        """Return the parts directly inside a multipart, with its `start` first; or the attached message."""
        if content.media_type in ("message/rfc822", "message/global"):
            return [MimePart.of(self.decoded().replace(b"\r\n", b"\n"))]
        if not (content.boundary and content.media_type.startswith("multipart/")):
            return []
        default_type = "message/rfc822" if content.media_type == "multipart/digest" else "text/plain"
        sources = _between(self.body, b"\n--" + content.boundary)
        if content.start:
            sources.sort(key=lambda source: content.start not in source.partition(b"\n\n")[0])
        return [MimePart.of(source, default_type) for source in sources]


def _between(body: bytes, delimiter: bytes) -> list[bytes]:
    """Return what lies between the delimiter lines, without the preamble and the epilogue."""
    pieces = (b"\n" + body).split(delimiter, MAX_PARTS)[1:]
    if len(pieces) == MAX_PARTS:
        raise UnreadableError
    parts: list[list[bytes]] = []
    for piece in pieces:
        rest_of_line, _, below = piece.partition(b"\n")
        if rest_of_line.rstrip() == b"--":
            break
        if not rest_of_line.strip():
            parts.append([below])
        elif parts:  # The line only starts like the delimiter, as that of an inner multipart may.
            parts[-1].append(piece)
    return list(map(delimiter.join, parts))


def _unpadded(value: str) -> str:
    """Return a header's value without comments and, if it is too long for `email`, with only the needed parameters."""
    value = _without_comments(value) if "(" in value else value
    if _is_too_long(value):
        kind, _, rest = value.partition(";")
        needed = filter(_NEEDED.match, _PARAMETER.findall(rest))
        value = ";".join(map(str.strip, [kind, *needed]))
        if _is_too_long(value):
            raise UnreadableError
    return value


def _is_too_long(value: str) -> bool:
    return len(value) > MAX_TYPE_CHARACTERS or value.count(";") > MAX_PARAMETERS


@lru_cache(maxsize=1024)
def _interpreted(content_type: str, disposition: str) -> Content:
    message = Message()
    message["content-type"] = content_type
    message["content-disposition"] = disposition
    parameters = _parameters(message, "content-type")
    name = (disposition and _parameters(message, "content-disposition").get("filename")) or parameters.get("name", "")
    return Content(
        "".join(message.get_content_type().split()),
        parameters.get("charset", ""),
        parameters.get("boundary", "").rstrip().encode("latin-1", "replace"),
        name.rpartition(".")[2][:8],
        message.get_content_disposition() == "attachment",
        parameters.get("format", "").lower() == "flowed" and parameters.get("delsp", "").lower() == "yes",
        parameters.get("start", "").encode("latin-1", "replace"),
    )


def _parameters(message: Message, header: str) -> dict[str, str]:
    try:
        parameters = message.get_params([], header)
        return {name.lower(): collapse_rfc2231_value(value) for name, value in reversed(parameters)}
    except (TypeError, ValueError):  # `email` raises these for malformed continuations and charsets of RFC 2231.
        raise UnreadableError from None


def _encoding_name(value: str) -> str:
    word = _WORD.search(_without_comments(value) if "(" in value else value)
    return word[0].lower() if word else ""


def _without_comments(value: str) -> str:
    """Remove what is in parentheses, which may nest, unless it is within quotes."""
    kept = []
    depth = 0
    quoted = False
    for token in _TOKEN.findall(value):
        if token == "(" and not quoted:
            depth += 1
        elif depth:
            depth -= token == ")"
        else:
            quoted ^= token == '"'
            kept.append(token)
    return "".join(kept)
