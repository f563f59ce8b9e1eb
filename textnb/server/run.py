"""Start the servers, and stop them cleanly on a signal."""

import asyncio
import gc
import logging
import os
import signal
import socket
from typing import Any

import uvloop

from textnb.errors import TextNBError, require
from textnb.server.config import Config
from textnb.server.learner import Learner
from textnb.server.resident import Resident, log
from textnb.server.spamd.run import Spamd
from textnb.training.totals import editable

GRACE_SECONDS = 3  # for requests that are under way at shutdown


def run(config: Config) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    uvloop.run(_serve(config))


async def _serve(config: Config) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Scripts send it to have spamd reload, which needs no asking here.
    protocols = _protocols(config)
    resident = Resident(config)
    gc.freeze()  # A collection holds up every request, so spare it the imported modules.
    if config.learn:
        editable(resident.current.model.state)
    listeners = {name: _listen(config.host, port) for name, (_, port) in protocols.items()}
    learner = Learner(config, resident) if config.learn else None
    watching = asyncio.create_task(resident.watch())
    async with asyncio.TaskGroup() as group:
        for name, (kind, _) in protocols.items():
            group.create_task(kind(config, resident, learner).serve(listeners[name], stop, GRACE_SECONDS))
            log.info("%s is listening on %s port %d", name, *listeners[name].getsockname()[:2])
    watching.cancel()
    if learner:
        await learner.close()
    log.info("stopped")


def _protocols(config: Config) -> dict[str, tuple[Any, int]]:
    protocols: dict[str, tuple[Any, int]] = {} if config.spamd is None else {"spamd": (Spamd, config.spamd)}
    if config.http is not None:
        for module in ("httptools", "starlette", "uvicorn"):
            require(module, extra="serve")
        from textnb.server.http.run import Http

        protocols["HTTP"] = Http, config.http
    return protocols


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise TextNBError(f"cannot listen on {host} port {port}: {reason}; choose another port or --host") from None
