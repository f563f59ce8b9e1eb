"""uvicorn's HTTP protocol, and what it lacks: a deadline, a limit on headers, declining an upgrade, joined writes."""

import asyncio
from typing import Any

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HEAD_BYTES = 1 << 20  # well above what one read of a socket brings


class GuardedProtocol(HttpToolsProtocol):
    transport: Any

    def __init__(self, seconds: float, open_connections: set["GuardedProtocol"], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.parser = _Parser(self)
        self._seconds = seconds
        self._open_connections = open_connections
        self._bytes_since_body = 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.transport = _JoinedWrites(transport, self.loop)
        self._open_connections.add(self)
        self._timer = self.loop.call_later(self._seconds, transport.abort)

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        self._open_connections.discard(self)
        super().connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self._bytes_since_body += len(data)
        if self._bytes_since_body > _MOST_HEAD_BYTES:
            self.send_400_response("The headers are too long.")
        else:
            super().data_received(data)

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_since_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(self._seconds, self.transport.abort)
        self._bytes_since_body = 0
        super().on_response_complete()

    def decline_upgrade(self, rest: bytes) -> None:
        """Parse the request again without its Upgrade header, and then the bytes that followed the headers."""
        lines = [b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade"]
        if len(lines) == len(self.headers):
            self.send_400_response("This is not a proxy.")
            return
        first = b"%b %b HTTP/%b\r\n" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        self.parser = _Parser(self)
        self.parser.feed_data(b"".join([first, *lines, b"\r\n", rest]))


class _JoinedWrites:
    """uvicorn writes a reply's headers and its body apart, which costs a second packet and wakes the client twice."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._pending: list[bytes] = []
        self.is_closing = transport.is_closing
        self.abort = transport.abort

    def write(self, data: bytes) -> None:
        self._pending.append(data)
        if len(self._pending) > 1:
            self._flush()
        else:
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        if self._pending and not self.is_closing():
            self._transport.write(b"".join(self._pending))
        self._pending = []

    def close(self) -> None:
        self._flush()
        self._transport.close()


class _Parser(HttpRequestParser):
    """Java and `curl --http2` offer to upgrade to HTTP/2, at which the plain parser stops without reading the body."""

    def __init__(self, protocol: GuardedProtocol) -> None:
        super().__init__(protocol)
        self._connection = protocol

    def feed_data(self, data: Any) -> None:
        try:
            super().feed_data(data)
        except HttpParserUpgrade as stop:
            self._connection.decline_upgrade(data[stop.args[0] :])
