"""Sockets on the event loop. For one short request, setting up streams takes a good part of the time."""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from textnb.errors import TextNBError

_BLOCK = 1 << 16  # bytes read at a time, and the longest line


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise TextNBError(f"cannot listen on {host} port {port}: {reason}; choose another port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    listener.setblocking(False)
    return listener


class Connection:
    def __init__(self, client: socket.socket) -> None:
        client.setblocking(False)
        self.socket, self._loop, self._received = client, asyncio.get_running_loop(), bytearray()

    async def line(self) -> bytes:
        """Return the next line, or what is left. Raise ValueError if it is too long."""
        while not (end := self._received.find(b"\n") + 1) and await self._receive():
            if len(self._received) > _BLOCK and b"\n" not in self._received:
                raise ValueError("the line is too long")
        return self._take(end or len(self._received))

    async def up_to(self, size: int) -> bytes:
        """Return so many bytes, or fewer if the client sends no more."""
        while len(self._received) < size and await self._receive():
            pass
        return self._take(size)

    async def finish(self, reply: bytes) -> None:
        await self._loop.sock_sendall(self.socket, reply)
        self.socket.shutdown(socket.SHUT_WR)
        while await self._receive():  # Closing on unread input resets the connection, and can take the reply with it.
            self._received.clear()

    async def _receive(self) -> bool:
        self._received += (block := await self._loop.sock_recv(self.socket, _BLOCK))
        if len(block) == _BLOCK:
            await asyncio.sleep(0)  # A client that never pauses must not keep the others waiting.
        return bool(block)

    def _take(self, size: int) -> bytes:
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken


@contextmanager
def accepting(listener: socket.socket, admit: Callable[[Connection], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()

    def resume() -> None:
        if listener.fileno() >= 0:
            loop.add_reader(listener, accept)

    def accept() -> None:
        try:
            admit(Connection(listener.accept()[0]))
        except (BlockingIOError, ConnectionError):
            pass
        except OSError:  # Out of descriptors: wait for some to be closed.
            loop.remove_reader(listener)
            loop.call_later(0.1, resume)

    with listener:
        resume()
        yield
        loop.remove_reader(listener)
