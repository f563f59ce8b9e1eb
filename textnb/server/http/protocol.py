"""uvicorn's quick HTTP parser, with what it lacks: a deadline, a limit on headers, and a way to decline an upgrade."""

from typing import Any

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HEAD_BYTES = 1 << 20  # well above what one read of a socket brings


class Protocol(HttpToolsProtocol):
    def __init__(self, seconds: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._seconds = seconds
        self._bytes_since_body = 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._deadline = self.loop.call_later(self._seconds, transport.abort)

    def connection_lost(self, error: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._bytes_since_body += len(data)
        if self._bytes_since_body > _MOST_HEAD_BYTES:
            self.send_400_response("The headers are too long.")
            return
        try:
            self.parser.feed_data(data)
        except HttpParserError:
            self.send_400_response("This is not an HTTP request.")
        except HttpParserUpgrade as stop:
            self._decline_upgrade(data[stop.args[0] :])

    def on_body(self, body: bytes) -> None:
        self._bytes_since_body = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._deadline.cancel()
        self._deadline = self.loop.call_later(self._seconds, self.transport.abort)
        self._bytes_since_body = 0
        super().on_response_complete()

    def _should_upgrade(self) -> bool:
        """Keep uvicorn from answering such a request before its body has been read."""
        return True

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java and `curl --http2` offer HTTP/2, at which the parser stops. Start it again without the offer."""
        lines = [b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade"]
        if len(lines) == len(self.headers):
            self.send_400_response("This is not a proxy.")
            return
        first = b"%b %b HTTP/%b\r\n" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        self.parser = HttpRequestParser(self)
        self.data_received(b"".join([first, *lines, b"\r\n", rest]))
