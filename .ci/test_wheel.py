"""The wheel as users get it: in a new environment, with no extra or with one alone. Run by `make test-wheel`.

The environment of the other tests has pandas and every extra, and so hides any reliance on them.
"""

import json
import os
import re
import subprocess
import sys
import venv
import zipfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
POLITICS = "The minister defends the budget in parliament"
WRITE_PARQUET = """
import pyarrow, pyarrow.csv, pyarrow.parquet

table = pyarrow.csv.read_csv("corpora/news/train.csv")
# Arrow turns nanoseconds into Python values only with the help of pandas.
posted = pyarrow.array(range(1, len(table) + 1), pyarrow.timestamp("ns"))
pyarrow.parquet.write_table(table.append_column("posted", posted), "news.parquet")
"""
TRAIN_ON_A_CLUSTER = """
import textnb
from distributed import Client, LocalCluster

cluster = LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
with cluster, Client(cluster) as client:
    textnb.train(textnb.read("corpora/news/train.csv"), scheduler=client).save("cluster.tnb")
    assert cluster.scheduler.n_tasks > 0
"""


class Installation:
    """A new virtual environment, and a folder outside the checkout to use it from."""

    def __init__(self, folder, requirement):
        self.folder = folder
        self.programs = folder / "venv" / "bin"
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.environment["PATH"] = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        self.environment["TEXTNB_CACHE"] = str(folder / "cache")
        (folder / "corpora").symlink_to(ROOT / "corpora")
        venv.create(folder / "venv", symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", self.programs / "python"]
        self.output(*pip, "install", "--quiet", "--no-compile", "--only-binary", ":all:", requirement)

    def run(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)

    def output(self, *command):
        done = self.run(*command)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def sh(self, code):
        return self.output("bash", "-eo", "pipefail", "-c", code)

    def python(self, code):
        return self.output("python", "-c", code)


@pytest.fixture
def wheel():
    (path,) = (ROOT / "dist").glob("*.whl")
    return path


@pytest.fixture
def after_quick_start(wheel, tmp_path):
    """Install the wheel and run the README's quick start, which leaves the model news.tnb."""
    section = (ROOT / "README.md").read_text("utf-8").split("## Quick start")[1].split("\n## ")[0]

    def install(extra=""):
        installed = Installation(tmp_path, f"{wheel}[{extra}]" if extra else wheel)
        assert "No module named 'pandas'" in installed.run("python", "-c", "import pandas").stderr
        for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", section, re.MULTILINE | re.DOTALL):
            installed.sh(code) if language == "sh" else installed.python(code)
        assert (tmp_path / "news.tnb").exists()
        return installed

    return install


def label_by(installed, model):
    return installed.python(f"import textnb; print(*textnb.load({model!r}).predict([{POLITICS!r}]))").strip()


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = [path for path in (ROOT / "textnb").rglob("*") if path.is_file() and path.suffix != ".pyc"]

    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}

    assert packed == {path.relative_to(ROOT).as_posix() for path in files}


def test_with_no_extra_an_error_names_the_one_that_is_needed(after_quick_start):
    installed = after_quick_start()
    train = ["train", "corpora/news/train.csv", "-o", "other.tnb"]
    commands = {
        "serve": ["serve", "-m", "news.tnb", "--http", "0"],
        "embed": [*train, "--method", "lda", "--embed", "Xenova/all-MiniLM-L6-v2"],
        "dask": [*train, "--scheduler", "tcp://127.0.0.1:0"],
    }

    for extra, arguments in commands.items():
        refusal = installed.run("textnb", *arguments)
        assert refusal.returncode != 0
        assert f"[{extra}]" in refusal.stderr


def test_parquet_alone_trains_from_a_file_with_timestamps(after_quick_start):
    installed = after_quick_start("parquet")
    installed.python(WRITE_PARQUET)

    installed.sh("textnb train news.parquet -o parquet.tnb")

    assert label_by(installed, "parquet.tnb") == "politics"


def test_serve_alone_answers_over_http(after_quick_start):
    installed = after_quick_start("serve")
    command = ["textnb", "serve", "-m", "news.tnb", "--http", "0"]

    with subprocess.Popen(command, cwd=installed.folder, env=installed.environment, stderr=subprocess.PIPE) as server:
        try:
            port = int(server.stderr.readline().split()[-1])
            with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                connection.request("POST", "/classify", json.dumps({"texts": [POLITICS]}))
                reply = json.load(connection.getresponse())
        finally:
            server.terminate()

    assert reply["results"][0]["label"] == "politics"


def test_dask_alone_trains_on_a_local_cluster(after_quick_start):
    installed = after_quick_start("dask")

    installed.python(TRAIN_ON_A_CLUSTER)

    assert label_by(installed, "cluster.tnb") == "politics"


def test_embed_alone_trains_on_sentence_embeddings(after_quick_start):
    installed = after_quick_start("embed")
    options = ["--method", "lda", "--embed", "Xenova/all-MiniLM-L6-v2", "-o", "embedded.tnb"]

    trained = installed.run("textnb", "train", "corpora/news/test.csv", *options)

    if "cannot get the embedding model" in trained.stderr:
        pytest.skip("the Hugging Face hub cannot be reached")
    assert trained.returncode == 0, trained.stderr
    assert label_by(installed, "embedded.tnb") == "politics"
