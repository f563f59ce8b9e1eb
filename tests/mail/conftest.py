import http.client
import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

import textnb
from textnb.cli import main

WORDS = {
    "spam": "cheap pills winner casino offer click prize free viagra loan bargain million",
    "ham": "meeting agenda patch review lunch minutes draft release branch thanks tomorrow notes",
}


@pytest.fixture(scope="session")
def letter():
    """Make message number n of a kind. A mixed one has the words of both kinds."""

    def make(kind, number=1000):
        chance = random.Random(f"{kind}{number}")
        words = " ".join(WORDS.values()).split() if kind == "mixed" else chance.choices(WORDS[kind].split(), k=40)
        head = f"From: someone@example.org\nSubject: about\nMessage-ID: <{number}@example.org>\n"
        return f"{head}\n{' '.join(words)}\n".encode()

    return make


@pytest.fixture(scope="session")
def training(letter):
    kinds = ["spam", "ham"] * 15
    return [letter(kind, number) for number, kind in enumerate(kinds)], kinds


@pytest.fixture(scope="session")
def shared_model(training, tmp_path_factory):
    path = tmp_path_factory.mktemp("mail") / "mail.tnb"
    textnb.train(*training).save(path)
    return path


@pytest.fixture
def model(shared_model, tmp_path):
    return shutil.copy(shared_model, tmp_path / "mail.tnb")


@pytest.fixture
def cli():
    return lambda *arguments, input=b"": CliRunner().invoke(main, list(map(str, arguments)), input=input)


@pytest.fixture(scope="session")
def program():
    def find(name):
        return shutil.which(name) or pytest.skip(f"{name} is not installed")

    return find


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
        return {name: int(port) for name, port in re.findall(r"(\w+) is listening .* (\d+)\n", self.log.read_text())}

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
