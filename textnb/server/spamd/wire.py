"""Requests and replies of the spamd protocol, as spamd/PROTOCOL in SpamAssassin's source gives them."""

import re
import zlib
from typing import NamedTuple

from textnb.server.bodies import TooLargeError, decompressed

# from sysexits.h
EX_DATAERR = 65
EX_UNAVAILABLE = 69
EX_SOFTWARE = 70
EX_TEMPFAIL = 75
EX_PROTOCOL = 76

_FIRST_LINE = re.compile(r"(PING|SKIP|CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|HEADERS|PROCESS|TELL) SPAMC/(\d\.\d)\s*")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*+\n")
_MOST_HEAD_BYTES = 8_000


class RefusalError(Exception):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code

    def reply(self) -> bytes:
        return f"SPAMD/1.0 {self.code} {' '.join(str(self).split())}\r\n".encode()


class Request(NamedTuple):
    command: str
    version: float
    headers: dict[str, str]  # by their names in lower case
    message: bytes

    @property
    def user(self) -> bytes | None:
        """Whose mail this is, as the client says. spamc names the account that runs it, unless given -u."""
        return self.headers["user"].encode("latin-1") if "user" in self.headers else None

    def reply(self, headers: list[str], body: bytes | None = None) -> bytes:
        # Exim speaks 1.2, and cannot parse a report that has a length.
        whole_message = self.command in ("PROCESS", "HEADERS")
        if body is not None and self.version >= (1.2 if whole_message else 1.3):
            headers = [f"Content-length: {len(body)}", *headers]
        return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + (body or b"")


def read_request(received: bytearray, ended: bool, max_bytes: int) -> Request | None:
    """Return None if more is to come. `ended` says that the client has sent all that it will."""
    try:
        return _request(received, ended, max_bytes)
    except (ValueError, zlib.error):
        raise RefusalError(EX_PROTOCOL, "the request is malformed") from None


def _request(received: bytearray, ended: bool, max_bytes: int) -> Request | None:
    blank = _BLANK_LINE.search(received, 0, _MOST_HEAD_BYTES)
    if (head_size := blank.end() if blank else len(received)) > _MOST_HEAD_BYTES:
        raise ValueError
    first, *lines = received[:head_size].decode("latin-1").split("\n")
    if not (lines or ended):
        return None
    if not (asked := _FIRST_LINE.fullmatch(first)):
        raise RefusalError(EX_PROTOCOL, "not a spamd request")
    command = asked[1]
    version = float(asked[2])
    if command in ("PING", "SKIP"):  # Before 1.5, no blank line follows these.
        return Request(command, version, {}, b"") if blank or ended or version < 1.5 else None
    if not (blank or ended):
        return None
    headers = _fields(lines)
    arrived = len(received) - head_size
    if (size := int(headers.get("content-length", arrived))) > max_bytes:
        raise TooLargeError(max_bytes)
    if not ended and (arrived < size or "content-length" not in headers):
        return None
    if not 0 <= size <= arrived:
        raise RefusalError(EX_PROTOCOL, "the message is not as long as its Content-length")
    message = bytes(memoryview(received)[head_size : head_size + size])
    return Request(command, version, headers, decompressed(message, max_bytes) if "compress" in headers else message)


def _fields(lines: list[str]) -> dict[str, str]:
    """Strip only ASCII spaces: other bytes may be part of a user's name in UTF-8."""
    pairs = [line.split(":", 1) for line in lines if line.strip()]
    return {name.lower(): value.strip(" \t\r") for name, value in pairs}
