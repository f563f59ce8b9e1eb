"""A real Dask scheduler and two worker processes, on loopback."""

import gzip
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest
from distributed import Client, LocalCluster

import textnb
from textnb.api import train_model
from textnb.engine.scheduling import make_workers


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def data(topics, write_jsonl):
    return write_jsonl("a.jsonl", *topics(5000, length=250))


def saved(model, path):
    model.save(path)
    return path.read_bytes()


def test_the_command_line_gives_the_local_model_and_rows(client, data, tmp_path):
    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "textnb", *arguments], check=True, capture_output=True).stdout

    remote = "--scheduler", client.scheduler.address
    run("train", data, "-o", tmp_path / "local.tnb")
    run("train", data, "-o", tmp_path / "remote.tnb", *remote)

    assert (tmp_path / "remote.tnb").read_bytes() == (tmp_path / "local.tnb").read_bytes()
    assert run("classify", "-m", tmp_path / "local.tnb", data, *remote) == run(
        "classify", "-m", tmp_path / "local.tnb", data
    )


def test_a_worker_killed_midway_changes_nothing(client, data, tmp_path):
    mark, dataset = tmp_path / "killed", textnb.read(data)
    parts = list(dataset.parts())

    class Fatal:
        size = parts[4].size

        def read(self):
            if not mark.exists():
                mark.touch()
                os.kill(os.getpid(), 9)
            return parts[4].read()

    dataset.parts = lambda: [*parts[:4], Fatal(), *parts[5:]]

    remote = textnb.train(dataset, scheduler=client)

    assert mark.exists()
    assert saved(remote, tmp_path / "a.tnb") == saved(textnb.train(textnb.read(data)), tmp_path / "b.tnb")


def test_bad_input_on_a_worker_is_our_error(client, data):
    data.write_text(data.read_text() + "{broken\n")

    with pytest.raises(textnb.TextNBError, match="line 5001"):
        textnb.train(textnb.read(data), scheduler=client)


@pytest.mark.filterwarnings("error:Sending large graph")
def test_a_large_model_travels_without_dasks_advice(client, news):
    model = textnb.train(*news)

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 kB"}):
        assert model.predict(news[0], scheduler=client) == model.predict(news[0])


def test_a_lost_scheduler_is_our_error(data, monkeypatch):
    monkeypatch.setattr("textnb.engine.cluster._CONNECT_SECONDS", 2)
    dataset = textnb.read(data)
    options = {"n_workers": 1, "processes": False, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

    with LocalCluster(**options, protocol="tcp", silence_logs=50) as cluster:

        def progress(data):
            yield from data.parts()
            cluster.close()

        with pytest.raises(textnb.TextNBError, match="scheduler was lost"):
            train_model(dataset, {}, make_workers(scheduler=cluster.scheduler_address, progress=progress))


def test_any_executor_will_do(data, tmp_path):
    local = textnb.train(textnb.read(data), jobs=1)

    with ThreadPoolExecutor(2) as executor:
        remote = textnb.train(textnb.read(data), scheduler=executor)
        labels = local.predict(textnb.read(data), scheduler=executor)

    assert saved(remote, tmp_path / "a.tnb") == saved(local, tmp_path / "b.tnb")
    assert labels == local.predict(textnb.read(data))


def test_workers_decompress_their_own_files(client, topics, write_jsonl, tmp_path, monkeypatch):
    texts, labels = topics(300)
    labels[250], paths = "", [tmp_path / f"{start}.jsonl.gz" for start in (0, 100, 200)]
    for start, path in zip((0, 100, 200), paths, strict=True):
        plain = write_jsonl("a.jsonl", texts[start : start + 100], labels[start : start + 100])
        path.write_bytes(gzip.compress((tmp_path / plain).read_bytes()))
    dataset = textnb.read(*paths)
    local = textnb.train(dataset)
    monkeypatch.setattr("textnb.readers.bytes.sources.decompressed", None)

    remote = textnb.train(dataset, scheduler=client)

    assert saved(remote, tmp_path / "remote.tnb") == saved(local, tmp_path / "local.tnb")
    assert remote.notes == local.notes == ["skipped 1 record with no label: record 251"]
