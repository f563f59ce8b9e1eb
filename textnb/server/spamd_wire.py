"""Requests and replies of the spamd protocol, as spamd/PROTOCOL in SpamAssassin's source gives them."""

import re
import zlib
from typing import NamedTuple

from textnb.server.sockets import Connection

EX_DATAERR, EX_UNAVAILABLE, EX_SOFTWARE, EX_TEMPFAIL, EX_PROTOCOL = 65, 69, 70, 75, 76  # from sysexits.h
PONG = b"SPAMD/1.5 0 PONG\r\n"

_FIRST_LINE = re.compile(rb"(PING|SKIP|CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|HEADERS|PROCESS|TELL) SPAMC/(\d\.\d)\s*")
_MOST_HEADERS = 100


class RefusalError(Exception):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code

    def reply(self) -> bytes:
        return f"SPAMD/1.0 {self.code} {' '.join(str(self).split())}\r\n".encode()


class Request(NamedTuple):
    command: str
    version: float
    headers: dict[str, str]  # in lower case
    message: bytes

    def reply(self, headers: list[str], body: bytes | None = None) -> bytes:
        # Exim speaks 1.2, and cannot parse a report that has a length.
        whole_message = self.command in ("PROCESS", "HEADERS")
        if body is not None and self.version >= (1.2 if whole_message else 1.3):
            headers = [f"Content-length: {len(body)}", *headers]
        return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + (body or b"")


async def read_request(client: Connection, max_bytes: int) -> Request | None:
    """Return None if the client only wanted to see that the port is open."""
    try:
        if not (line := await client.line()):
            return None
        if not (first := _FIRST_LINE.fullmatch(line)):
            raise RefusalError(EX_PROTOCOL, "not a spamd request")
        command, version = first[1].decode(), float(first[2])
        bare = command in ("PING", "SKIP")
        headers = {} if bare and version < 1.5 else await _headers(client)
        return Request(command, version, headers, b"" if bare else await _message(client, headers, max_bytes))
    except (ValueError, zlib.error):
        raise RefusalError(EX_PROTOCOL, "the request is malformed") from None


async def _headers(client: Connection) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(_MOST_HEADERS):
        if not (line := (await client.line()).strip()):
            return headers
        name, value = line.decode("latin-1").lower().split(":", 1)
        headers[name] = value.strip()
    raise ValueError


async def _message(client: Connection, headers: dict[str, str], max_bytes: int) -> bytes:
    if "content-length" not in headers:
        message = await client.up_to(max_bytes + 1)
        _within(len(message), max_bytes)
    else:
        size = _within(int(headers["content-length"]), max_bytes)
        if len(message := await client.up_to(size)) != size:
            raise RefusalError(EX_PROTOCOL, "the message is not as long as its Content-length")
    return _inflated(message, max_bytes) if "compress" in headers else message


def _inflated(packed: bytes, max_bytes: int) -> bytes:
    inflater = zlib.decompressobj()
    message = inflater.decompress(packed, max_bytes + 1)
    _within(len(message), max_bytes)
    if not inflater.eof:
        raise ValueError
    return message


def _within(size: int, max_bytes: int) -> int:
    if size > max_bytes:
        raise RefusalError(EX_DATAERR, f"the message is over the limit of {max_bytes:,} bytes; see --max-size")
    return size
