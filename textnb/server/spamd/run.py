"""Serve spamc, Exim and other clients of SpamAssassin's daemon."""

import asyncio
import socket
import time
from collections.abc import Awaitable
from typing import Any

from textnb.mail.filter import Verdict
from textnb.server.bodies import SMALL_BYTES, BusyError, TooLargeError
from textnb.server.log import log, log_message
from textnb.server.service import GRACE_SECONDS, Service
from textnb.server.spamd import wire
from textnb.server.spamd.replies import FIXED_REPLIES, judged
from textnb.server.spamd.tell import told
from textnb.server.spamd.wire import RefusalError, Request


async def serve_spamd(service: Service, listener: socket.socket, stop: asyncio.Event) -> None:
    loop = asyncio.get_running_loop()
    active: set[_Connection] = set()
    server = await loop.create_server(
        lambda: _Connection(service, active, loop), sock=listener, backlog=socket.SOMAXCONN
    )
    await stop.wait()
    server.close()
    deadline = loop.time() + GRACE_SECONDS
    while active and loop.time() < deadline:
        await asyncio.sleep(0.02)


class _Connection(asyncio.Protocol):
    """One request and its reply. An ordinary message is answered at once, since a task for each would slow it."""

    def __init__(self, service: Service, active: set["_Connection"], loop: asyncio.AbstractEventLoop) -> None:
        self._service = service
        self._config = service.config
        self._active = active
        self._loop = loop
        self._started = time.perf_counter()
        self._received: bytearray | None = bytearray()  # None once the request is whole, or refused
        self._command = "unknown"
        self._task: asyncio.Task[None] | None = None  # that works on a lesson or a large message
        self._client_done = False

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self._deadline = self._loop.call_later(self._config.timeout, transport.abort)
        if len(self._active) < self._config.connections:
            self._active.add(self)
        else:
            self._client_done = True
            self._refuse(RefusalError(wire.EX_TEMPFAIL, "too many clients; see --max-connections"))

    def connection_lost(self, error: Exception | None) -> None:
        self._deadline.cancel()
        self._active.discard(self)
        self._received = None
        if self._task is None:
            self._service.buffers.release(self)

    def data_received(self, data: bytes) -> None:
        if self._received is not None:
            self._received += data
            self._read(self._received)

    def eof_received(self) -> bool:
        """Return whether to stay open. A client that has sent nothing was only checking that the port is open."""
        self._client_done = True
        if self._received:
            self._read(self._received)
        return self._task is not None

    def _read(self, received: bytearray) -> None:
        try:
            request = wire.read_request(received, self._client_done, self._config.max_bytes)
            self._service.buffers.hold(self, len(request.message if request else received))
            if request:
                self._received = None
                self._command = request.command
                self._answer(request)
        except Exception as error:
            self._refuse(error)

    def _answer(self, request: Request) -> None:
        if request.command in FIXED_REPLIES:
            self._finish(FIXED_REPLIES[request.command])
            return
        judge = self._service.resident.current.judge(request.user)
        if request.command == "TELL":
            self._finish_later(request, told(request, judge, self._service))
        elif len(request.message) > SMALL_BYTES:
            self._finish_later(request, self._service.in_background(judged, request, judge, self._config.spam_headers))
        else:
            self._finish_with(request, *judged(request, judge, self._config.spam_headers))

    def _finish_later(self, request: Request, answer: Awaitable[tuple[bytes, Verdict | None]]) -> None:
        async def finish() -> None:
            try:
                self._finish_with(request, *await answer)
            except Exception as error:
                self._refuse(error)
            self._task = None
            if self not in self._active:
                self._service.buffers.release(self)

        self._task = self._loop.create_task(finish())

    def _finish_with(self, request: Request, reply: bytes, verdict: Verdict | None) -> None:
        self._finish(reply)
        if verdict:  # uvloop sends at the end of this turn of the loop, and the client need not wait for the log.
            self._loop.call_soon(self._record, request, verdict)

    def _record(self, request: Request, verdict: Verdict) -> None:
        if self._config.log_verdicts:
            log_message(f"verdict={verdict.word} probability={verdict.probability:.4f}", request.message, request.user)
        if self._service.metrics:
            self._service.metrics.predictions[verdict.kind, "unsure" if verdict.kind == "unsure" else "ok"] += 1

    def _refuse(self, error: Exception) -> None:
        refusal = _refusal_for(error)
        log.warning("refused a spamd request: %s", refusal)
        self._service.buffers.release(self)
        self._finish(refusal.reply(), refusal.code)

    def _finish(self, reply: bytes, code: int = 0) -> None:
        self._received = None
        if not self._transport.is_closing():
            self._transport.write(reply)
            # Closing with input unread would reset the connection, and the client might lose the reply.
            self._transport.close() if self._client_done else self._transport.write_eof()
        if metrics := self._service.metrics:
            metrics.count_request("spamd", self._command, code, time.perf_counter() - self._started)


def _refusal_for(error: Exception) -> RefusalError:
    if isinstance(error, TooLargeError | BusyError):
        return RefusalError(wire.EX_TEMPFAIL if isinstance(error, BusyError) else wire.EX_DATAERR, str(error))
    if isinstance(error, RefusalError):
        return error
    return RefusalError(wire.EX_SOFTWARE, f"unexpected {type(error).__name__}")  # Its text might quote the message.
