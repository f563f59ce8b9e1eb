"""Run the HTTP interface on uvicorn."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import uvicorn

from textnb.server.http.app import Application
from textnb.server.http.protocol import GuardedProtocol
from textnb.server.metrics import Metrics
from textnb.server.service import GRACE_SECONDS, Service


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave the signals to our own handler, which stops both protocols together."""
        yield


async def serve_http(service: Service, listener: socket.socket, stop: asyncio.Event) -> None:
    service.metrics = Metrics(service.resident, service.buffers)
    connections: set[GuardedProtocol] = set()
    settings = uvicorn.Config(
        Application(service, service.metrics, connections),
        http=partial(GuardedProtocol, service.config.timeout, connections),  # type: ignore[arg-type]
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=service.config.connections + 1,  # uvicorn counts the connection that is asking.
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(settings)
    stopping = asyncio.create_task(stop.wait())
    stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
    await server.serve([listener])
