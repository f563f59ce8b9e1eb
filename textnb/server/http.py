"""Run the HTTP interface on uvicorn."""

import asyncio
import socket
from contextlib import nullcontext
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from textnb.server.config import Config
from textnb.server.http_app import application
from textnb.server.learner import Learner
from textnb.server.resident import Resident


class Http:
    def __init__(self, config: Config, resident: Resident, learner: Learner | None) -> None:
        self._config, self._application = config, application(config, resident, learner)

    async def serve(self, listener: socket.socket, stop: asyncio.Event, grace: float) -> None:
        settings = uvicorn.Config(
            self._application,
            http=_with_deadline(self._config.timeout),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            limit_concurrency=self._config.connections + 1,  # It counts the connection that is asking.
            timeout_graceful_shutdown=int(grace),
        )
        server = uvicorn.Server(settings)
        server.capture_signals = nullcontext  # type: ignore[method-assign, assignment]  # Both protocols stop together.
        stopping = asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
        await server.serve([listener])


def _with_deadline(seconds: float) -> type[asyncio.Protocol]:
    class Timed(H11Protocol):
        """By itself, uvicorn waits for ever on a client that sends little or nothing."""

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._timer = self.loop.call_later(seconds, transport.abort)

        def on_response_complete(self) -> None:
            self._timer.cancel()
            self._timer = self.loop.call_later(seconds, self.transport.abort)
            super().on_response_complete()

        def connection_lost(self, error: Exception | None) -> None:
            self._timer.cancel()
            super().connection_lost(error)

    return Timed
