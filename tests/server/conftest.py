import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import pytest


class Server:
    """A real `textnb serve` on free loopback ports."""

    def __init__(self, folder, model, *options):
        self.log = folder / "server.log"
        command = [sys.executable, "-m", "textnb", "serve", "-m", model, *options]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log)
        self.until(lambda: len(self.ports) == options.count("--spamd") + options.count("--http"))

    @property
    def ports(self):
        """Each protocol's port, or the path of its Unix socket."""
        with self.log.open() as log:
            places = re.findall(r"(\w+) is listening .* (\S+)\n", log.read(2000))
        return {name: int(place) if place.isdigit() else place for name, place in places}

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert self.process.poll() is None, self.log.read_text()
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def connect(self, protocol="spamd"):
        return socket.create_connection(("127.0.0.1", self.ports[protocol]), timeout=60)

    def raw(self, request):
        with self.connect() as connection, connection.makefile("rb") as reply:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            return reply.read()

    def ask(self, command, message, headers=b""):
        return self.raw(b"%b SPAMC/1.5\r\n%bContent-length: %d\r\n\r\n%b" % (command, headers, len(message), message))

    def spamc(self, message, *options):
        program = shutil.which("spamc") or pytest.skip("spamc is not installed")
        command = [program, "-F", os.devnull, "-d", "127.0.0.1", "-p", str(self.ports["spamd"]), *options]
        return subprocess.run(command, input=message, capture_output=True, timeout=60)

    def http(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.ports["HTTP"], timeout=60)
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        return response.status, json.loads(content) if content.startswith(b"{") else content

    def tell(self, user, kind, message):
        """Teach as spamc does, and say whether anything changed."""
        action = b"Remove: local" if kind == "forget" else b"Set: local\r\nMessage-class: " + kind.encode()
        reply = self.ask(b"TELL", message, b"User: %b\r\n%b\r\n" % (user, action))
        assert reply.startswith(b"SPAMD/1.1 0 "), reply
        return b"Did" in reply

    def verdict(self, user, message):
        return self.ask(b"SYMBOLS", message, b"User: %b\r\n" % user).rpartition(b"_")[2].decode().lower()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@pytest.fixture(scope="session")
def server(shared_model, tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("server"), shared_model, "--spamd", 0, "--http", 0, "--max-size", 2)
    yield running
    running.stop()


@pytest.fixture
def serve(tmp_path_factory):
    started = []

    def start(model, *options):
        started.append(Server(tmp_path_factory.mktemp("server"), model, *options))
        return started[-1]

    yield start
    for running in started:
        running.stop()
