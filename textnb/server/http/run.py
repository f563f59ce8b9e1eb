"""Run the HTTP interface on uvicorn."""

import asyncio
import socket
from contextlib import nullcontext
from functools import partial

import uvicorn

from textnb.server.config import Config
from textnb.server.http.app import Application
from textnb.server.http.protocol import Protocol
from textnb.server.learner import Learner
from textnb.server.resident import Resident


class Http:
    def __init__(self, config: Config, resident: Resident, learner: Learner | None) -> None:
        self._config = config
        self._application = Application(config, resident, learner)

    async def serve(self, listener: socket.socket, stop: asyncio.Event, grace: float) -> None:
        settings = uvicorn.Config(
            self._application,
            http=partial(Protocol, self._config.timeout),  # type: ignore[arg-type]
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=self._config.connections + 1,  # It counts the connection that is asking.
            timeout_graceful_shutdown=int(grace),
        )
        server = uvicorn.Server(settings)
        server.capture_signals = nullcontext  # type: ignore[method-assign, assignment]  # Both protocols stop together.
        stopping = asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
        await server.serve([listener])
