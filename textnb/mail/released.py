"""Reading rules 1: how models of the first release took text from mail and from HTML files.

Such a model knows a message by a digest of this very text, so nothing here may change.
"""

import binascii
import re
from contextlib import suppress

import webencodings
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh3_64

from textnb.data.records import Batch
from textnb.mail import fields
from textnb.mail.headers import header_span
from textnb.mail.original import unstored
from textnb.mail.records import Row, batch_of
from textnb.mail.released_mime import BrokenBase64Error, MalformedError, ReleasedPart
from textnb.mail.sender_headers import FILTER_MARK, SENDER_HEADERS

_FIELDS = ("subject", "from", "to", "id", "mailer", "mime", "header", "shape", "url")
_MIME_HEADERS = ("content-transfer-encoding", "content-type")
_BODY_BYTES = 512 * 1024
_ENCODED_WORDS = 500
_TAGS = 8_000
_TEXT_CHARACTERS = 20_000
_FIELD_CHARACTERS = 1_000

_LONG_LINE = re.compile(rb"(?m)^[^\n]{4001,}+")
_HEADER = re.compile(rb"(?m)^([^\s:]++)[ \t]*+:[^\n]*+\n(?:[ \t][^\n]*+\n)*+")
_BASE64_NAME = re.compile(rb"(?im)^(content-transfer-encoding:\s*+)base64")
_CHARSET = re.compile(r"""(?i)charset\s*+=\s*+["']?([\w:.-]+)""")
_LINK = re.compile(r"""://([^\s"'<>]{1,200})""")
_MAIL_INLINE = re.compile(
    r"<(?:/?+(?ai:[abisu]|font|big|code|em|nobr|s(?:mall|pan|trike|trong)|tt)\b[^>]*+>?|!--[^<>]*-->)"
)
_ATTRIBUTES = re.compile(r"""(?a)(</?[A-Za-z][^\t\n\f\r />]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+""")
_FILE_INLINE = re.compile(r"(?i)</?(?:b|i|u|em|strong|font|mark|small|sub|sup|wbr)(?=[\s/>])")
_FILE_BLOCK = re.compile(r"(?i)</?(?!(?:wbr|script|style)[\s/>])[a-z][^\s/<>]*")

Contents = tuple[list[str], list[str], list[str]]  # the texts, the links and the kinds of the parts


def as_released(batch: Batch) -> Batch:
    """Read a batch's messages or pages again, by these rules."""
    if batch.raw is None or not len(batch):
        return batch
    if isinstance(batch.raw[0], bytes):
        again = batch_of([_row(raw) for raw in batch.raw if isinstance(raw, bytes)], _FIELDS)
        return replace(batch, texts=again.texts, fields=again.fields, digests=again.digests, raw=None, partly_read=None)
    pairs = zip(batch.raw, batch.texts or (), strict=True)
    return replace(batch, texts=[_file_text(raw) if isinstance(raw, str) else text for raw, text in pairs], raw=None)


def _row(raw: bytes) -> Row:
    raw = unstored(raw[: 2 * _BODY_BYTES])
    start, end = header_span(raw + b"\n", 0)
    lines = _HEADER.finditer(raw + b"\n", start, end)
    head = _few_encoded_words(b"".join([line[0] for line in lines if line[1].lower().decode() in SENDER_HEADERS]))
    body = _few_encoded_words(raw[end:].removeprefix(b"\n")[:_BODY_BYTES].rstrip() + b"\n")
    message, (texts, links, kinds) = _read(head, body)
    names = sorted(message.raw_headers.keys() & SENDER_HEADERS)
    headers = {name: " ".join(message.header(name)[:_FIELD_CHARACTERS].split()) for name in names}
    subject = headers["subject"] = FILTER_MARK.sub("", headers.get("subject", ""))
    row = (
        "\n".join([subject, *texts])[:_TEXT_CHARACTERS],
        subject,
        *fields.worded(headers),
        "".join(headers[name] + " " for name in _MIME_HEADERS if name in headers) + " ".join(kinds),
        " ".join(headers).replace("-", "_"),
        fields.shapes(headers),
        " ".join(links)[: 2 * _FIELD_CHARACTERS],
    )
    digest = xxh3_64("\0".join([*row, *headers.values()]).encode(errors="surrogatepass"))
    digest.update(body)
    return digest.intdigest(), *row


def _few_encoded_words(source: bytes) -> bytes:
    """Encoded words that came late, or on a very long line, were made plain text."""
    if b"=?" not in source:
        return source
    source = _LONG_LINE.sub(lambda line: line[0].replace(b"=?", b"= ?"), source)
    *first, rest = source.split(b"=?", _ENCODED_WORDS)
    return b"=?".join([*first, rest.replace(b"=?", b"= ?")])


def _read(head: bytes, body: bytes) -> tuple[ReleasedPart, Contents]:
    source = head + b"\n" + body
    with suppress(MalformedError):
        try:
            return (message := ReleasedPart(source)), _contents(message)
        except BrokenBase64Error:
            message = ReleasedPart(_BASE64_NAME.sub(rb"\1x-loose-base64", source))
            return message, _contents(message)
    text = _decoded(body, "")
    return ReleasedPart(head), ([text], _LINK.findall(text), ["malformed"])


def _contents(message: ReleasedPart) -> Contents:
    texts = []
    links = []
    kinds: list[str] = []
    pages = _Pages()
    for part in message.leaves():
        charset = declared[1] if (declared := _CHARSET.search(part.header("content-type"))) else ""
        kinds += (part.media_type, charset, part.file_name().rpartition(".")[2][:8])
        if part.media_type.startswith("text/") or "/" not in part.media_type:
            text = _decoded(_body(part), charset)
            links += _LINK.findall(text)
            texts.append(pages.text(text) if part.media_type == "text/html" else text)
    return texts, links, kinds


def _body(part: ReleasedPart) -> bytes:
    if not part.header("content-transfer-encoding").startswith("x-loose-base64"):
        return part.content()
    digits = re.sub(rb"[^A-Za-z0-9+/]+", b"", re.split(rb"=|\n[-_]", part.body, maxsplit=1)[0])
    return binascii.a2b_base64(digits + b"A" * (-len(digits) % 4))


def _decoded(content: bytes, charset: str) -> str:
    encoding = webencodings.lookup(charset) if charset and "ascii" not in charset.lower() else None
    if encoding:
        return encoding.codec_info.decode(content, "replace")[0]
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


class _Pages:
    """The HTML parts of one message share the limits."""

    def __init__(self) -> None:
        self._tags_left = _TAGS
        self._characters = 0

    def text(self, html: str) -> str:
        html = _MAIL_INLINE.sub("\0", html)
        if (tags := html.count("<")) > self._tags_left:
            html = "<".join(html.split("<", self._tags_left + 1)[:-1])
        self._tags_left = max(self._tags_left - tags, 0)
        self._characters += len(html)
        page = LexborHTMLParser(html if self._characters <= 50_000 else _ATTRIBUTES.sub(r"\1", html))
        page.strip_tags(["script", "style"])
        return page.text(separator=" ", strip=True)


def _file_text(html: str) -> str:
    page = LexborHTMLParser(_FILE_BLOCK.sub(" <br", _FILE_INLINE.sub("<wbr", html)))
    page.strip_tags(["script", "style"])
    return page.root.text().strip() if page.root else ""
