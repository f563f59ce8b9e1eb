"""The messages between textnb and one of its worker processes, and the worker's side of the exchange.

Each message to a worker gets exactly one reply. So the two never write at the same time, which could block both.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

import cloudpickle

Job = Callable[["Channel"], None]


class Disconnected(BaseException):
    """The other process has gone. This is no `Exception`, so that a job does not report it as its own failure."""


class Raised(NamedTuple):
    """The reply that stands for an exception in the worker."""

    error: Exception


class Channel(NamedTuple):
    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, message: Any) -> None:
        content = pickled(message)
        try:
            self.outgoing.write(content)
            self.outgoing.flush()
        except OSError:
            raise Disconnected from None

    def receive(self) -> Any:
        try:
            return pickle.load(self.incoming)
        except (EOFError, pickle.UnpicklingError):
            raise Disconnected from None

    def close(self) -> None:
        self.incoming.close()
        with suppress(OSError):  # Closing writes what is left, for which there may be no reader.
            self.outgoing.close()


def pickled(value: Any) -> bytes:
    # Plain pickle could not send what the user defined in a script or a notebook, which a worker does not import.
    return bytes(cloudpickle.dumps(value))


def answer_each(function: Callable[[Any], Any], channel: Channel) -> None:
    """A job that replies to each message with the function of it."""
    while True:
        channel.send(_outcome(function, channel.receive()))


def answer_once(function: Callable[[Iterator[Any]], Any], channel: Channel) -> None:
    """A job that passes the function all the messages up to None. It replies None to each, and at last the result."""
    ended = False

    def messages() -> Iterator[Any]:
        nonlocal ended
        while (message := channel.receive()) is not None:
            channel.send(None)  # Replying first lets the next message travel during the work on this one.
            yield message
        ended = True

    def apply(arriving: Iterator[Any]) -> Any:
        result = function(arriving)
        deque(arriving, maxlen=0)  # Acknowledge any that it had no use for.
        return result

    outcome = _outcome(apply, messages())
    if not ended:
        channel.receive()  # The function failed early, and its error needs a message to reply to.
    channel.send(outcome)


def _outcome(function: Callable[[Any], Any], argument: Any) -> Any:
    try:
        return function(argument)
    except Exception as error:
        error.add_note(f"In a worker process:\n{''.join(traceback.format_tb(error.__traceback__))}")
        return Raised(error)


def run_forked(job: Job, channel: Channel, parents_end: Channel) -> None:
    parents_end.close()  # Otherwise this worker would not see the pipe close when its parent dies.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(Disconnected):
        job(channel)


def run_spawned() -> None:
    """Talk over standard input and output. The first message is the pickled job."""
    channel = Channel(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Whatever a library prints must not be taken for a reply.
    with suppress(Disconnected):
        job = pickle.loads(channel.receive())
        channel.send(None)
        job(channel)
    channel.close()
