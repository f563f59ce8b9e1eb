"""The manual's `sh` and `python` blocks are run, page by page, with stand-ins for the files that they name."""

import gzip
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from textnb.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SERVER_PAGE = ROOT / "docs" / "server.md"
RUNNABLE = [page for page in PAGES if BLOCK.search(page.read_text()) and page != SERVER_PAGE]
# Each client fails aloud, and each server is waited for and stopped.
AROUND_SERVERS = """
curl() { command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; echo; }
spamc() { command spamc -F /dev/null -x "$@"; }
listening() { for _ in {1..600}; do (: < /dev/tcp/127.0.0.1/$1) 2> /dev/null && return; sleep 0.1; done; false; }
trap 'kill $(jobs -p); wait' EXIT
textnb train spam=Junk.mbox ham=Inbox.mbox -o mail.tnb
"""


def write_tables(folder, texts, labels):
    random = np.random.default_rng(0)
    for name in ("news.csv", "intents.csv", "test.csv"):
        pd.DataFrame({"text": texts, "label": labels}).to_csv(folder / name, index=False)
    pd.DataFrame({"review": texts, "label": labels}).to_excel(folder / "reviews.xlsx", index=False)
    wide = pd.DataFrame({"title": "Today", "body": texts, "desk": labels, "queue": labels, "sender": "a"})
    wide["hour"] = random.integers(24, size=len(texts))
    wide.to_csv(folder / "news.csv.gz", index=False)
    wide.to_csv(folder / "tickets.csv", index=False)
    wide[["body", "hour"]].assign(body="Update: " + wide["body"]).to_csv(folder / "this-month.csv", index=False)
    loans = {"balance": random.normal(size=80), "student": ["Yes", "No"] * 40, "default": ["No"] * 60 + ["Yes"] * 20}
    pd.DataFrame(loans).to_csv(folder / "loans.csv", index=False)


def write_texts(folder, texts, labels):
    lines = "".join(json.dumps({"text": a, "label": [b]}) + "\n" for a, b in zip(texts, labels, strict=True))
    (folder / "articles.jsonl").write_text(lines)
    (folder / "new.jsonl").write_text(lines)
    (folder / "new.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "pos.txt").write_text("\n".join(texts[:9]))
    (folder / "neg.txt").write_text("\n".join(texts[9:18]))


def write_mail(folder, texts):
    letters = [
        f"From: a@example.org\nSubject: news\nDate: {n % 12 + 1} Jan 2024 09:00:00 +0000\n"
        f"Message-ID: <{n}@example.org>\n\n{text}\n"
        for n, text in enumerate(texts)
    ]
    for name, some in [("Junk.mbox", letters[:12]), ("Inbox.mbox", letters[12:24])]:
        (folder / name).write_text(
            "\n".join(f"From a@example.org Mon Jan  1 00:00:00 2024\n{letter}" for letter in some)
        )
    for name, letter in zip(("message.eml", "Maildir/cur/1", "Maildir/.Junk/cur/2"), letters[24:], strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(letter)
    for box in ("Maildir/new", "Maildir/.Junk/new"):
        (folder / box).mkdir()


@pytest.fixture
def run(tmp_path, news, corpora):
    """Run a block among the stand-ins, and return what it prints."""
    texts, labels = news[0][:60], news[1][:60]
    write_tables(tmp_path, texts, labels)
    write_texts(tmp_path, texts, labels)
    write_mail(tmp_path, texts)
    (tmp_path / "corpora").symlink_to(corpora)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run_block(language, code):
        shell = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        result = subprocess.run([*shell, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, f"{code}\n{result.stderr}"
        return result.stdout

    return run_block


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_the_examples_run(page, run):
    for language, code in BLOCK.findall(page.read_text()):
        run(language, code)


@pytest.mark.skipif(not (shutil.which("spamc") and shutil.which("curl")), reason="needs spamc and curl")
def test_the_servers_examples_run_in_one_shell_on_free_ports(run):
    script = "".join(code for _, code in BLOCK.findall(SERVER_PAGE.read_text()))
    with ExitStack() as held:
        for port in re.findall(r"--(?:spamd|http) (\d+)", script):
            free = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            script = re.sub(rf"\b{port}\b", str(free), script)

    printed = run("sh", AROUND_SERVERS + re.sub(r"--http (\d+).*&\n", r"\g<0>listening \1\n", script))

    plain, explained, learned = (json.loads(line) for line in printed.splitlines() if line.startswith("{"))
    assert "\nX-TextNB: " in printed
    assert ("evidence" in plain["results"][0], "evidence" in explained["results"][0]) == (False, True)
    assert learned == {"learned": 1, "forgotten": 0, "records": 25}


@pytest.mark.parametrize("name", main.commands)
def test_every_command_and_option_is_in_the_manual(name):
    manual = "".join(page.read_text() for page in PAGES)
    options = [option.opts for option in main.get_command(None, name).params if option.opts[0].startswith("-")]

    assert f"textnb {name}" in manual
    assert not [names for names in options if not any(re.search(rf"[ `]{flag}\b", manual) for flag in names)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())

    assert not [target for target in targets if not (page.parent / target).exists()]


def test_every_file_that_the_architecture_names_exists():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs" / "architecture.md").read_text())
    folders = [ROOT, ROOT / "textnb", ROOT / "textnb" / "features"]

    assert not [name for name in names if not any((folder / name).exists() for folder in folders)]
