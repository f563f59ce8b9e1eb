"""Transfer encodings, encoded words and charsets. Like mail programs, these show what they can of broken ones."""

import binascii
import re
import string
from contextlib import suppress
from email.message import Message

from textnb.mail.sender_headers import Headers
from textnb.readers.bytes.encodings import text_of

MAX_HEADER_CHARACTERS = 2_000  # `email` takes time in the square of a header's length.

_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/=".encode()))
_FOOTER = re.compile(rb"\n[-_]")  # the rule above what a mailing list adds
_UNPADDED = re.compile(rb"[^=]{2,}")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++\n")
_PASSES_FOR_ASCII = re.compile("(?i)utf-?(?:7|16|32)|ucs|hz")


def transfer_decoded(body: bytes, encoding: str) -> bytes:
    if encoding == "base64":
        runs = _UNPADDED.findall(_FOOTER.split(body, 1)[0].translate(None, _NOT_BASE64))
        return b"".join([binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs])
    if encoding == "quoted-printable":
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"", body))
    if "uue" in encoding:
        message = Message()
        message["content-transfer-encoding"] = encoding
        message.set_payload(body.decode("ascii", "replace"))
        return message.get_payload(decode=True)  # type: ignore[return-value]
    return body


def decoded_text(content: bytes, charset: str) -> str:
    """Text that is valid UTF-8, or valid as declared, does not wait for the detector that the rest goes through."""
    if b"\x1b" not in content and not _PASSES_FOR_ASCII.match(charset):
        with suppress(UnicodeDecodeError):
            return content.decode()
        import webencodings

        if "ascii" not in charset.lower() and (declared := webencodings.lookup(charset)):
            with suppress(UnicodeDecodeError):
                return declared.codec_info.decode(content)[0]
    return text_of(content, charset)


def _header_pieces(value: str) -> list[tuple[bytes, str]]:
    """Return the stretches of a header's value, each with its charset if it was an encoded word."""
    from email.errors import HeaderParseError
    from email.header import decode_header

    try:
        pieces = decode_header(value)
    except HeaderParseError:
        pieces = [(value, None)]
    return [
        (piece.encode("latin-1") if isinstance(piece, str) else piece, (charset or "").partition("*")[0])
        for piece, charset in pieces
    ]


def decoded_headers(headers: Headers, charset: str) -> Headers:
    """Decode encoded words. Raw bytes beyond ASCII are taken to be in the `charset` of the message."""
    whole = "".join(headers.values())
    if len(whole) <= MAX_HEADER_CHARACTERS and _is_plain(whole):
        return headers
    return {name: _decoded_header(value[:MAX_HEADER_CHARACTERS], charset) for name, value in headers.items()}


def _decoded_header(value: str, charset: str) -> str:
    if _is_plain(value):
        return value
    return "".join([decoded_text(piece, declared or charset) for piece, declared in _header_pieces(value)])


def _is_plain(value: str) -> bool:
    return value.isascii() and "=?" not in value and "\x1b" not in value
