"""Start a worker process, call it and stop it.

Forking is quickest, but can deadlock if another thread is at work, and only Linux does it well. So in all other cases a
worker is a new interpreter. Unlike those of `multiprocessing`, it does not import the user's script, which therefore
needs no `if __name__ == "__main__"` guard.
"""

from __future__ import annotations

import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from textnb.engine.worker_channel import Channel, Disconnected, Job, Raised, run_forked
from textnb.errors import TextNBError

# Ctrl-C reaches every process of the terminal, and it is for the parent to stop its workers.
_PROGRAM = """
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
from textnb.engine.worker_channel import run_spawned
run_spawned()
"""


class WorkerDiedError(TextNBError):
    """A worker process ended without replying."""


class WorkerProcess:
    """A process that runs one job. Only one thread at a time may call it."""

    def __init__(self, job: Job | bytes) -> None:
        """Start a new interpreter for a pickled job, or else fork."""
        self._process, self._channel = _spawned() if isinstance(job, bytes) else _forked(job)
        self._unsent_job = job if isinstance(job, bytes) else None

    def wait_until_ready(self) -> None:
        if job := self._unsent_job:
            self._unsent_job = None
            self.call(job)

    def call(self, message: Any) -> Any:
        """Send a message, and return the reply or raise the worker's exception."""
        self.wait_until_ready()
        try:
            self._channel.send(message)
            reply = self._channel.receive()
        except Disconnected:
            raise WorkerDiedError("a worker process was killed, perhaps for lack of memory; try fewer --jobs") from None
        if isinstance(reply, Raised):
            raise reply.error
        return reply

    def kill(self) -> None:
        """End the process, and with it any call that is under way."""
        self._process.kill()

    def close(self) -> None:
        """End the process and free its pipes. No call may be under way."""
        self.kill()
        self._channel.close()
        if isinstance(self._process, subprocess.Popen):
            self._process.wait()
        else:
            self._process.join()


def can_start_workers() -> bool:
    if multiprocessing.current_process().daemon:
        return False  # This is itself a worker, of a pool that already uses the cores.
    # Where Python is embedded, as by uWSGI or PyInstaller, the executable is the host program.
    return can_fork() or Path(sys.executable or "").name.lower().startswith(("python", "pypy"))


def can_fork() -> bool:
    if sys.platform != "linux" or not hasattr(os, "fork") or threading.current_thread() is not threading.main_thread():
        return False
    # This documented function also sees the threads that `threading` did not start, such as Qt's.
    return len(sys._current_frames()) == 1


def _forked(job: Job) -> tuple[Any, Channel]:
    replies, reply_to = os.pipe()
    messages, message_to = os.pipe()
    ours = Channel(os.fdopen(replies, "rb"), os.fdopen(message_to, "wb"))
    theirs = Channel(os.fdopen(messages, "rb"), os.fdopen(reply_to, "wb"))
    process = multiprocessing.get_context("fork").Process(target=run_forked, args=(job, theirs, ours), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _spawned() -> tuple[Any, Channel]:
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = [sys.executable, "-P", "-c", _PROGRAM]
    process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    return process, Channel(process.stdout, process.stdin)
