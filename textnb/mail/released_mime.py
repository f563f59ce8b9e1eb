"""Reading rules 1: a message's parts and headers exactly as the first release's parser saw them, faults included.

Its models know a message by a digest of what was read, so reading a message better would make it a stranger to them.
"""

import binascii
import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

import webencodings

_PARTS = 200
_HEADER_BYTES = 64_000
_BAD_HEAD = re.compile(rb"\A |^\r|^[^\s:][^:\n]*+\n ", re.MULTILINE)  # a fold of no header, or a lone CR
_HEADER_LINES = re.compile(rb"(?:(?:[ \t]|[^\r\n:][^\n:]*+:|:)[^\n]*+(?:\n|\Z))*+")
_HEADER = re.compile(rb"(?m)^([^\s:][^:\n]*+): *+([^\n]*+(?:\n[ \t][^\n]*+)*+)")
_BLANK_LINE = re.compile(rb"(?m)^\r?\n")
_ENCODED_WORD = re.compile(r"""(?<![^\s"()<>,])=\?([^?\s]*+)\?([BbQq])\?(.{0,998}?)\?=(?![^\s"()<>,])""")
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{2}(?:[A-Za-z0-9+/][A-Za-z0-9+/=]|==))*+")
_BROKEN_ESCAPE = re.compile(rb"=(?![0-9A-Fa-f]{2}|\r\n)[^\r\n]{1,2}")
_UNPRINTABLE = bytes(byte for byte in range(256) if not 32 <= byte < 127 and byte not in b"\t\r\n")


class MalformedError(Exception):
    """The release could not follow the message's structure."""


class BrokenBase64Error(MalformedError):
    pass


class ReleasedPart:
    def __init__(self, source: bytes, default_type: str = "text/plain") -> None:
        head, self.body = (*_BLANK_LINE.split(source, 1), b"")[:2]
        if _BAD_HEAD.search(head):
            raise MalformedError
        self.raw_headers = {name.lower().decode("latin-1"): value for name, value in reversed(_HEADER.findall(head))}
        declared = self.header("content-type") if "content-type" in self.raw_headers else default_type
        self.media_type = declared.partition(";")[0].strip().lower()

    def header(self, name: str) -> str:
        return _decoded_header(self.raw_headers.get(name, b"")[:_HEADER_BYTES])

    def file_name(self) -> str:
        return self._parameter("content-disposition", "filename") or self._parameter("content-type", "name") or ""

    def content(self) -> bytes:
        encoding = self.header("content-transfer-encoding").lower()
        if encoding == "base64":
            return _from_base64(self.body)
        return _from_quoted_printable(self.body) if encoding == "quoted-printable" else self.body

    def leaves(self) -> Iterator["ReleasedPart"]:
        """Go through the parts in order. Those that hold others count toward the limit too."""
        pending = [self]
        for _ in range(_PARTS):
            if pending:
                part = pending.pop()
                children = part.children()
                pending += reversed(children)
                yield from () if children else (part,)

    def children(self) -> list["ReleasedPart"]:
        if self.media_type == "message/rfc822":
            return [ReleasedPart(_with_blank_line(self.content()))]
        if not self.media_type.startswith("multipart/"):
            return []
        boundary = self._parameter("content-type", "boundary")
        sources = [] if boundary is None else list(islice(_between(self.body, boundary.encode()), _PARTS))
        if not sources:
            raise MalformedError
        default_type = "message/rfc822" if self.media_type == "multipart/digest" else "text/plain"
        return [ReleasedPart(source, default_type) for source in sources]

    def _parameter(self, header: str, name: str) -> str | None:
        """Every semicolon ends a parameter, even within quotes."""
        pairs = (each.split("=", 1) for each in self.header(header).split(";")[1:] if "=" in each)
        values = {key.strip().lower(): re.sub(r'^"(.*)"$', r"\1", value.strip()) for key, value in pairs}
        pieces = [value for key, value in values.items() if key.startswith(name + "*")]  # RFC 2231
        return values.get(name, unquote("".join(pieces).split("'", 2)[-1]) if pieces else None)


def _with_blank_line(message: bytes) -> bytes:
    """In an attached message, a line that is not a header starts the body."""
    end = headers.end() if (headers := _HEADER_LINES.match(message)) else 0
    return message if message.startswith((b"\n", b"\r"), end) else message[:end] + b"\n" + message[end:]


def _between(body: bytes, boundary: bytes) -> Iterator[bytes]:
    """Any line that starts like the delimiter is taken for it."""
    pieces = (b"\n" + body).split(b"\n--" + boundary)[1:]
    for number, piece in enumerate(pieces):
        is_last = number == len(pieces) - 1
        if (is_last and b"\n" not in piece) or (number and (piece.startswith(b"--") or (is_last and len(piece) < 2))):
            return
        yield piece.partition(b"\n")[2].removesuffix(b"" if is_last else b"\r")


def _decoded_header(value: bytes) -> str:
    try:
        text = value.decode()
    except UnicodeDecodeError:
        text = value.decode("latin-1")
    pieces: list[str] = []
    end = 0
    for word in _ENCODED_WORD.finditer(text):
        if (decoded := _decoded_word(*word.groups())) is not None:
            gap = text[end : word.start()]
            pieces += ("" if end and gap.isspace() else gap, decoded)
            end = word.end()
    return re.sub(r"\r?\n\s*", " ", "".join([*pieces, text[end:]])).removesuffix("\r")


def _decoded_word(charset: str, encoding: str, text: str) -> str | None:
    try:
        content = _from_base64(text.encode()) if encoding in "Bb" else _from_quoted_printable(_spaced(text).encode())
    except BrokenBase64Error:
        return None
    if charset.lower() == "utf-7":
        return content.decode("utf-7", "replace")
    known = webencodings.lookup(charset)
    return known.codec_info.decode(content, "replace")[0] if known and known.name != "replacement" else None


def _spaced(text: str) -> str:
    """An underscore is a space, and those at the end are kept."""
    text = text.replace("_", " ")
    return text.rstrip() + "=20" * (len(text) - len(text.rstrip()))


def _from_base64(text: bytes) -> bytes:
    if not _BASE64.fullmatch(digits := b"".join(text.split())):
        raise BrokenBase64Error
    return b"".join(map(binascii.a2b_base64, re.findall(rb"[^=]++=*", digits)))


def _from_quoted_printable(text: bytes) -> bytes:
    """A broken escape stands for itself, and the last line break is never a soft one."""
    text = text.translate(None, _UNPRINTABLE)
    lines = b"\r\n".join(map(bytes.rstrip, text.removesuffix(b"\n").split(b"\n")))
    escaped = _BROKEN_ESCAPE.sub(lambda broken: broken[0].replace(b"=", b"=3D"), lines)
    return binascii.a2b_qp(escaped) + b"\r\n" * text.endswith(b"\n")
