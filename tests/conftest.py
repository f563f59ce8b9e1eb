import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from textnb.cli import main
from textnb.errors import ModelError
from textnb.features.embeddings.pretrained import Encoder

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

pytest_plugins = ["mail_fixtures"]

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora, which is not part of the project."""
    folder = Path(os.environ.get("TEXTNB_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public corpora are absent; set TEXTNB_DATA to their folder")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["TEXTNB_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def hub_model():
    """The id of a small sentence-embedding model, once it is downloaded."""
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        Encoder.find(name)
    except ModelError as error:
        if "cannot get" not in str(error):
            raise
        pytest.skip("the Hugging Face hub cannot be reached")
    return name


@pytest.fixture(scope="session")
def corpora():
    return ROOT / "corpora"


@pytest.fixture(scope="session")
def news(corpora):
    """The sample corpus of tech and politics, as texts and labels."""
    with (corpora / "news" / "train.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def topics():
    """Make documents of overlapping topics, with word frequencies like those of real text."""

    def make(count, shares=(1, 1, 1), seed=0, length=15):
        tilts = np.random.default_rng(99).lognormal(0, 0.9, (len(shares), 3000)) / np.arange(5, 3005)
        limits, random = np.cumsum(tilts / tilts.sum(axis=1, keepdims=True), axis=1), np.random.default_rng(seed)
        classes = random.choice(len(shares), count, p=np.divide(shares, sum(shares)))
        words = [limits[number].searchsorted(random.random(random.poisson(length) + 1)) for number in classes]
        return [" ".join(f"w{word}" for word in row) for row in words], [f"c{number}" for number in classes]

    return make


@pytest.fixture
def command_line(tmp_path, monkeypatch):
    """Run textnb in this process, in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        assert "unexpected" not in result.stderr
        return result

    return run


@pytest.fixture
def write_jsonl(tmp_path):
    def write(name, texts, labels):
        records = (json.dumps({"text": text, "label": label}) + "\n" for text, label in zip(texts, labels, strict=True))
        (tmp_path / name).write_text("".join(records))
        return tmp_path / name

    return write
