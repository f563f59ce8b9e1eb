import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from textnb.cli import main


@pytest.fixture(scope="session")
def corpora():
    return Path(__file__).parent.parent.parent / "corpora"


@pytest.fixture(scope="session")
def topics():
    """Make records whose words come from their class's own vocabulary with probability `signal`."""

    def make(count, labels=("a", "b", "c"), signal=0.3, words=12, seed=0):
        draw = random.Random(seed)

        def word(number):
            return f"own{number}x{draw.randrange(30)}" if draw.random() < signal else f"any{draw.randrange(300)}"

        numbers = [row % len(labels) for row in range(count)]
        return [" ".join(word(n) for _ in range(words)) for n in numbers], [labels[n] for n in numbers]

    return make


@pytest.fixture
def saved(tmp_path):
    """Write columns as JSON Lines."""

    def save(name="data", **columns):
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        path = tmp_path / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return save


@pytest.fixture
def run():
    def invoke(*arguments, code=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), **options)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def report(run):
    return lambda *arguments: json.loads(run("report", *arguments, "--format", "json").stdout)


@pytest.fixture
def chromium(tmp_path):
    """Open a local page in a headless browser."""
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def open_page(path, *more):
        command = [browser, *flags.split(), *more, f"--user-data-dir={tmp_path / path.stem}", path.as_uri()]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)

    return open_page
