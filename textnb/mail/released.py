"""Reading rules 1: how models of the first release took text from mail and from HTML files.

Such a model knows a message by a digest of this very text. Where today's parser decodes a message that the release
could not, the digest differs, and so `forget` refuses the message and leaves the counts alone.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import webencodings
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh3_64

from textnb.data.records import Batch
from textnb.mail import fields
from textnb.mail.decoding import header_pieces
from textnb.mail.headers import header_span
from textnb.mail.mime import Content, MimePart, UnreadableError
from textnb.mail.original import unstored
from textnb.mail.records import Row, batch_of
from textnb.mail.sender_headers import FILTER_MARK, senders_headers

_FIELDS = ("subject", "from", "to", "id", "mailer", "mime", "header", "shape", "url")
_MIME_HEADERS = ("content-transfer-encoding", "content-type")
_BODY_BYTES = 512 * 1024
_PARTS = 200
_TAGS = 8_000
_TEXT_CHARACTERS = 20_000
_FIELD_CHARACTERS = 1_000

_UNPRINTABLE = bytes(byte for byte in range(256) if not 32 <= byte < 127 and byte not in b"\t\r\n")
_LINK = re.compile(r"""://([^\s"'<>]{1,200})""")
_MAIL_INLINE = re.compile(
    r"<(?:/?+(?ai:[abisu]|font|big|code|em|nobr|s(?:mall|pan|trike|trong)|tt)\b[^>]*+>?|!--[^<>]*-->)"
)
_ATTRIBUTES = re.compile(r"""(?a)(</?[A-Za-z][^\t\n\f\r />]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+""")
_FILE_INLINE = re.compile(r"(?i)</?(?:b|i|u|em|strong|font|mark|small|sub|sup|wbr)(?=[\s/>])")
_FILE_BLOCK = re.compile(r"(?i)</?(?!(?:wbr|script|style)[\s/>])[a-z][^\s/<>]*")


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
    end = header_span(raw + b"\n", 0)[1]
    message = MimePart(senders_headers(raw[:end]), raw[end:].removeprefix(b"\n")[:_BODY_BYTES].rstrip() + b"\n")
    headers = {name: _header(value) for name, value in sorted(message.headers.items())}
    subject = headers["subject"] = FILTER_MARK.sub("", headers.get("subject", ""))
    texts, links, kinds = _contents(message)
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
    digest.update(message.body)
    return digest.intdigest(), *row


def _header(value: str) -> str:
    text = "".join([_decoded(*piece) for piece in header_pieces(value[: 8 * _FIELD_CHARACTERS])])
    return " ".join(text[:_FIELD_CHARACTERS].split())


def _contents(message: MimePart) -> tuple[list[str], list[str], list[str]]:
    """Return the texts, the links and the kinds of the parts."""
    texts = []
    links = []
    kinds: list[str] = []
    with suppress(UnreadableError):
        for part, content in filter(None, islice(_leaves(message), _PARTS)):
            kinds += (content.media_type, content.charset, content.extension)
            if content.media_type.startswith(("text/", "multipart/")):
                text = _decoded(_body(part), content.charset)
                links += _LINK.findall(text)
                texts.append(_mail_text(text) if content.media_type == "text/html" else text)
    return texts, links, kinds


def _leaves(message: MimePart) -> Iterator[tuple[MimePart, Content] | None]:
    """Go through the parts in order. Those that hold others give None, as they counted toward the limit too."""
    pending = [message]
    while pending:
        part = pending.pop()
        children = part.children(content := part.content())
        pending += reversed(children)
        yield None if children else (part, content)


def _body(part: MimePart) -> bytes:
    if part.headers.get("content-transfer-encoding", "").lower() != "quoted-printable":
        return part.decoded()
    lines = part.body.translate(None, _UNPRINTABLE).split(b"\n")
    return binascii.a2b_qp(b"\r\n".join(map(bytes.rstrip, lines)))


def _decoded(content: bytes, charset: str) -> str:
    encoding = webencodings.lookup(charset) if charset and "ascii" not in charset.lower() else None
    if encoding:
        return encoding.codec_info.decode(content, "replace")[0]
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _mail_text(html: str) -> str:
    html = _MAIL_INLINE.sub("\0", html)
    if html.count("<") > _TAGS:
        html = "<".join(html.split("<", _TAGS + 1)[:-1])
    page = LexborHTMLParser(html if len(html) <= 50_000 else _ATTRIBUTES.sub(r"\1", html))
    page.strip_tags(["script", "style"])
    return page.text(separator=" ", strip=True)


def _file_text(html: str) -> str:
    page = LexborHTMLParser(_FILE_BLOCK.sub(" <br", _FILE_INLINE.sub("<wbr", html)))
    page.strip_tags(["script", "style"])
    return page.root.text().strip() if page.root else ""
