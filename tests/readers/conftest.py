import csv
import io

import pytest

from textnb.readers import limits

TEXTS = [
    "The Senate passed the budget, at last",
    "New chip doubles battery life",
    'She said "no" to the café tax of £5',
    "Cloud outage hits apps; users fume",
    "Voters head to the polls",
    "A naïve compiler bug was fixed",
    "Minister resigns after the vote",
    "Phone makers cut prices, again",
]
LABELS = ["politics", "tech"] * 4


class News:
    """A small corpus, and the ways to save it."""

    texts, labels = TEXTS, LABELS
    records = tuple({"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True))

    def csv(self, header=("text", "label"), **dialect):
        return self.table([*filter(None, [header]), *zip(TEXTS, LABELS, strict=True)], **dialect)

    @staticmethod
    def table(rows, **dialect):
        out = io.StringIO()
        csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
        return out.getvalue()

    def is_in(self, dataset):
        batch = dataset.collect()
        assert list(batch.texts) == TEXTS
        assert list(batch.labels) == LABELS
        return True


@pytest.fixture(scope="session")
def news():
    return News()


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Write a file in a fresh current folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def piped(monkeypatch):
    """Put bytes on standard input."""

    def pipe(content):
        data = content.encode() if isinstance(content, str) else content
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    return pipe


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(limits, "PART_BYTES", 512)
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 512)
