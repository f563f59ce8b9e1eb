"""The sockets that the server listens on."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textnb.errors import SettingError, TextNBError


@contextmanager
def listening(host: str, address: int | Path) -> Iterator[socket.socket]:
    with _unix_socket(address) if isinstance(address, Path) else _tcp_socket(host, address) as listener:
        yield listener


def place_of(listener: socket.socket) -> str:
    name = listener.getsockname()
    return name if isinstance(name, str) else f"{name[0]} port {name[1]}"


def _tcp_socket(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise TextNBError(f"cannot listen on {host} port {port}: {reason}; choose another port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a reply's body would wait behind its headers.
    return listener


@contextmanager
def _unix_socket(path: Path) -> Iterator[socket.socket]:
    if not hasattr(socket, "AF_UNIX"):
        raise SettingError("this system has no Unix sockets; give --spamd a port")
    _remove_if_abandoned(path)
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(path))
        except OSError as error:
            raise TextNBError(f"cannot listen on {path}: {error.strerror or error}; choose another path") from None
        try:
            path.chmod(0o666)  # As with a port on loopback, any local account may connect, if the folder lets it in.
            listener.listen(socket.SOMAXCONN)
            yield listener
        finally:
            listener.close()
            _remove_if_abandoned(path)  # A new server may have taken the path while this one was finishing.


def _remove_if_abandoned(path: Path) -> None:
    """Remove a socket that nobody listens on, such as a killed server leaves. Leave anything else."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            if path.is_socket():
                path.unlink()
