"""Requests and replies of the spamd protocol, as spamd/PROTOCOL in SpamAssassin's source gives them."""

import asyncio
import re
import zlib
from typing import NamedTuple

EX_DATAERR, EX_UNAVAILABLE, EX_SOFTWARE, EX_TEMPFAIL, EX_PROTOCOL = 65, 69, 70, 75, 76  # from sysexits.h
PONG = b"SPAMD/1.5 0 PONG\r\n"

_FIRST_LINE = re.compile(rb"(PING|SKIP|CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|HEADERS|PROCESS|TELL) SPAMC/(\d\.\d)\s*")
_MOST_HEADERS = 100
_BLOCK = 1 << 16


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


async def read_request(reader: asyncio.StreamReader, max_bytes: int) -> Request | None:
    """Return None if the client only wanted to see that the port is open."""
    try:
        if not (line := await reader.readline()):
            return None
        if not (first := _FIRST_LINE.fullmatch(line)):
            raise RefusalError(EX_PROTOCOL, "not a spamd request")
        command, version = first[1].decode(), float(first[2])
        bare = command in ("PING", "SKIP")
        headers = {} if bare and version < 1.5 else await _headers(reader)
        return Request(command, version, headers, b"" if bare else await _message(reader, headers, max_bytes))
    except asyncio.IncompleteReadError:
        raise RefusalError(EX_PROTOCOL, "the message is shorter than its Content-length") from None
    except (ValueError, zlib.error):
        raise RefusalError(EX_PROTOCOL, "the request is malformed") from None


async def _headers(reader: asyncio.StreamReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(_MOST_HEADERS):
        if not (line := (await reader.readline()).strip()):
            return headers
        name, value = line.decode("latin-1").lower().split(":", 1)
        headers[name] = value.strip()
    raise ValueError


async def _message(reader: asyncio.StreamReader, headers: dict[str, str], max_bytes: int) -> bytes:
    if "content-length" in headers:
        message = await reader.readexactly(_within(int(headers["content-length"]), max_bytes))
    else:
        received = bytearray()
        while block := await reader.read(_BLOCK):
            received += block
            _within(len(received), max_bytes)
        message = bytes(received)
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
