import csv

import pytest


def _columns(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [[row[name] for row in rows] for name in ("text", "label") if name in rows[0]]


@pytest.fixture(scope="session")
def feed(corpora):
    return _columns(corpora / "feed" / "feed.csv")[0]


@pytest.fixture(scope="session")
def few(corpora):
    return _columns(corpora / "feed" / "few.csv")


@pytest.fixture(scope="session")
def later(corpora):
    return _columns(corpora / "feed" / "test.csv")


@pytest.fixture(scope="session")
def described():
    return {"tech": "software, gadgets, the internet", "politics": "government, elections"}
