"""The manual's `sh` and `python` blocks are run, page by page, with stand-ins for the files that they name."""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from textnb.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The server's examples need fixed ports. Its own tests make the same requests.
RUNNABLE = [page for page in PAGES if BLOCK.search(page.read_text()) and page.name != "server.md"]


def write_tables(folder, texts, labels):
    random = np.random.default_rng(0)
    for name in ("news.csv", "intents.csv", "test.csv"):
        pd.DataFrame({"text": texts, "label": labels}).to_csv(folder / name, index=False)
    pd.DataFrame({"review": texts, "label": labels}).to_excel(folder / "reviews.xlsx", index=False)
    wide = pd.DataFrame({"title": "Today", "body": texts, "desk": labels, "queue": labels, "sender": "a"})
    wide["hour"] = random.integers(24, size=len(texts))
    wide.to_csv(folder / "news.csv.gz", index=False)
    wide.to_csv(folder / "tickets.csv", index=False)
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
        f"From: a@example.org\nSubject: news\nMessage-ID: <{n}@example.org>\n\n{t}\n" for n, t in enumerate(texts)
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


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, news, corpora):
    texts, labels = news[0][:60], news[1][:60]
    write_tables(tmp_path, texts, labels)
    write_texts(tmp_path, texts, labels)
    write_mail(tmp_path, texts)
    (tmp_path / "corpora").symlink_to(corpora)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    for language, code in BLOCK.findall(page.read_text()):
        shell = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        result = subprocess.run([*shell, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)

        assert result.returncode == 0, f"{code}\n{result.stderr}"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_in_the_manual(name):
    manual = "".join(page.read_text() for page in PAGES)
    options = [option.opts for option in main.get_command(None, name).params if option.opts[0].startswith("-")]

    assert f"textnb {name}" in manual
    assert not [names for names in options if not any(re.search(rf"[ `]{flag}\b", manual) for flag in names)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())

    assert not [target for target in targets if not (page.parent / target).exists()]
