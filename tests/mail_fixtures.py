"""Model-written mail and a model of it, for the tests of the filter and of the server."""

import random
import shutil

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
