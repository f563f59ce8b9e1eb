"""Start the servers, and stop them cleanly on a signal."""

import asyncio
import gc
import signal
import socket
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from textnb.errors import require
from textnb.server.config import Config
from textnb.server.listeners import listening, place_of
from textnb.server.log import log, start_logging
from textnb.server.service import Service
from textnb.server.spamd.run import serve_spamd
from textnb.training.totals import editable
from textnb.util.files import check_writable

Serve = Callable[[Service, socket.socket, asyncio.Event], Coroutine[Any, Any, None]]


def run(config: Config) -> None:
    start_logging()
    try:
        from uvloop import new_event_loop
    except ModuleNotFoundError:  # It is quicker, but is in an extra, and does not run on Windows.
        from asyncio import new_event_loop  # type: ignore[assignment]
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(_serve(config))


async def _serve(config: Config) -> None:
    stop = _set_on_signal()
    protocols = _protocols(config)
    service = Service(config)
    _check_files(service)
    gc.freeze()  # A garbage collection holds up every request, so keep the imported modules out of it.
    watching = asyncio.create_task(service.resident.watch())
    with ExitStack() as sockets:
        listeners = {name: sockets.enter_context(listening(config.host, at)) for name, (_, at) in protocols.items()}
        async with asyncio.TaskGroup() as group:
            for name, (serve, _) in protocols.items():
                group.create_task(serve(service, listeners[name], stop))
                log.info("%s is listening on %s", name, place_of(listeners[name]))
            if not config.model_path.exists():
                log.info("there is no %s yet; until a lesson starts it, it knows nothing", config.model_path)
    watching.cancel()
    if service.learner:
        await service.learner.close()
    log.info("stopped")


def _set_on_signal() -> asyncio.Event:
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):  # On Windows, the loop has no add_signal_handler.
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Scripts send it to make spamd reload, which we do by ourselves.
    return stop


def _protocols(config: Config) -> dict[str, tuple[Serve, int | Path]]:
    protocols: dict[str, tuple[Serve, int | Path]] = {}
    if config.spamd is not None:
        protocols["spamd"] = serve_spamd, config.spamd
    if config.http is not None:
        require("httptools", extra="serve")
        require("prometheus_client", extra="serve")
        require("uvicorn", extra="serve")
        from textnb.server.http.run import serve_http

        protocols["HTTP"] = serve_http, config.http
    return protocols


def _check_files(service: Service) -> None:
    """Find out now, and not at the first lesson, whether it could be saved."""
    config = service.config
    if config.learn:
        editable(service.resident.current.model.state)
    if config.users and config.learn:
        config.users.mkdir(mode=0o700, exist_ok=True)
        check_writable(config.users / "user-NAME.tnb")
    elif config.users:
        config.users.stat()
    elif config.learn:
        check_writable(config.model_path)
