"""Serve spamc, Exim and other clients of SpamAssassin's daemon."""

import asyncio
import socket
from typing import Any

from textnb.server.config import Config
from textnb.server.learner import Learner
from textnb.server.resident import Resident, log
from textnb.server.spamd import wire as wire
from textnb.server.spamd.replies import reply_to
from textnb.server.spamd.tell import told
from textnb.server.spamd.wire import RefusalError, Request


class Spamd:
    def __init__(self, config: Config, resident: Resident, learner: Learner | None) -> None:
        self.config = config
        self.resident = resident
        self.learner = learner
        self.conversations: set[_Conversation] = set()

    async def serve(self, listener: socket.socket, stop: asyncio.Event, grace: float) -> None:
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: _Conversation(self, loop), sock=listener, backlog=socket.SOMAXCONN)
        await stop.wait()
        server.close()
        deadline = loop.time() + grace
        while self.conversations and loop.time() < deadline:
            await asyncio.sleep(0.02)


class _Conversation(asyncio.Protocol):
    """One request and its reply. Streams and a task for each would slow every message."""

    def __init__(self, server: Spamd, loop: asyncio.AbstractEventLoop) -> None:
        self._server = server
        self._config = server.config
        self._loop = loop
        self._received: bytearray | None = bytearray()  # None once the request is whole, or refused
        self._telling: asyncio.Task[None] | None = None
        self._ended = False

    def connection_made(self, transport: Any) -> None:
        self._transport, self._deadline = transport, self._loop.call_later(self._config.timeout, transport.abort)
        if len(self._server.conversations) < self._config.connections:
            self._server.conversations.add(self)
        else:
            self._ended = True
            self._finish(_refused(RefusalError(wire.EX_TEMPFAIL, "too many clients; see --max-connections")))

    def connection_lost(self, error: Exception | None) -> None:
        self._deadline.cancel()
        self._server.conversations.discard(self)

    def data_received(self, data: bytes) -> None:
        if self._received is not None:
            self._received += data
            self._answer(self._received)

    def eof_received(self) -> bool:
        """Return whether to stay open. A client that has sent nothing only wanted to see that the port is."""
        self._ended = True
        if self._received:
            self._answer(self._received)
        return self._telling is not None

    def _answer(self, received: bytearray) -> None:
        try:
            if (request := wire.read_request(received, self._ended, self._config.max_bytes)) is None:
                return
            if request.command == "TELL":
                self._received, self._telling = None, self._loop.create_task(self._tell(request))
            else:
                self._finish(reply_to(request, self._server.resident.current.judge, self._config.spam_headers))
        except Exception as error:
            self._finish(_refused(error))

    async def _tell(self, request: Request) -> None:
        try:
            self._finish(await told(request, self._server.resident.current.judge, self._server.learner))
        except Exception as error:
            self._finish(_refused(error))

    def _finish(self, reply: bytes) -> None:
        self._received = self._telling = None
        if not self._transport.is_closing():
            self._transport.write(reply)
            # Closing on unread input resets the connection, and can take the reply with it.
            self._transport.close() if self._ended else self._transport.write_eof()


def _refused(error: Exception) -> bytes:
    if not isinstance(error, RefusalError):  # What it says might quote the message.
        error = RefusalError(wire.EX_SOFTWARE, f"unexpected {type(error).__name__}")
    log.warning("refused a spamd request: %s", error)
    return error.reply()
