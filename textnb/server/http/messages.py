"""Requests and replies as ASGI carries them. A framework's router and objects would slow every small request."""

import codecs
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import msgspec

from textnb.server.bodies import SMALL_BYTES, Buffers, TooLargeError, decompressed

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Any], Awaitable[None]]
Headers = tuple[tuple[bytes, bytes], ...]

JSON = ((b"content-type", b"application/json"),)
_COMPRESSIONS = (b"gzip", b"x-gzip", b"deflate")


class HttpError(Exception):
    def __init__(self, status: int, reason: str, *headers: tuple[bytes, bytes]) -> None:
        super().__init__(reason)
        self.status = status
        self.headers = headers


class HttpRequest:
    def __init__(self, scope: Mapping[str, Any], receive: Receive) -> None:
        self.path: str = scope["path"]
        self.method: str = scope["method"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        query = scope["query_string"]
        self.query = parse_qsl(query.decode(errors="replace"), keep_blank_values=True) if query else []
        self._receive = receive

    async def body(self, max_bytes: int, buffers: Buffers) -> bytes:
        """Return it decompressed. It counts among the buffers until the caller releases this request."""
        encoding = self.headers.get(b"content-encoding", b"").lower()
        if encoding not in (b"", b"identity", *_COMPRESSIONS):
            raise HttpError(415, "the Content-Encoding may be gzip or deflate", (b"accept-encoding", b"gzip, deflate"))
        body = await self._received(max_bytes, buffers)
        if encoding in _COMPRESSIONS:
            body = decompressed(body, max_bytes)
            buffers.hold(self, len(body))
        return body.removeprefix(codecs.BOM_UTF8)

    async def _received(self, max_bytes: int, buffers: Buffers) -> bytes:
        body = bytearray()
        declared = int(self.headers.get(b"content-length", 0))
        while max(declared, len(body)) <= max_bytes:
            if (event := await self._receive())["type"] != "http.request":
                raise HttpError(400, "the request was cut short")
            body += event["body"]
            buffers.hold(self, len(body))
            if not event["more_body"] and len(body) <= max_bytes:
                return bytes(body)
        raise TooLargeError(max_bytes)


class HttpReply(NamedTuple):
    body: bytes
    status: int
    headers: Headers
    results: Sequence[Any] = ()  # in the body; they are counted once it is sent, so that the client need not wait

    async def send(self, send: Send) -> None:
        headers = [*self.headers, (b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        is_large = len(self.body) > SMALL_BYTES
        await send({"type": "http.response.body", "body": self.body, "more_body": is_large})
        if is_large:  # This returns once the client has read the body, which counts among the buffers until then.
            await send({"type": "http.response.body"})


def json_reply(value: Any, status: int = 200, headers: Headers = ()) -> HttpReply:
    return HttpReply(msgspec.json.encode(value), status, JSON + headers)
