"""Worker processes, both forked and started afresh."""

import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

import textnb
from textnb.data.records import Batch, Dataset, HeldPart
from textnb.engine.scheduling import make_workers
from textnb.engine.worker_process import can_fork
from textnb.engine.workers import BYTES_PER_WORKER
from textnb.errors import InputError


@pytest.fixture(params=["forked", "spawned"])
def workers(request, monkeypatch):
    if request.param == "forked" and sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setattr("textnb.engine.worker_pool.can_fork", lambda: request.param == "forked")
    before = set(psutil.Process().children())
    yield make_workers(2)
    assert set(psutil.Process().children()) <= before


def numbered(count, until=lambda: True, padding=0):
    """Parts that are known by their counts: as many as asked, and then more `until` that is true."""

    def parts():
        number = 0
        while number < count or not until():
            time.sleep(0.01 * (number >= count))
            yield HeldPart(Batch(count=number, texts=[" " * padding]), BYTES_PER_WORKER)
            number += 1

    return Dataset(parts, size=count * BYTES_PER_WORKER)


def test_results_come_in_order_from_other_processes(workers):
    results = list(workers.map(lambda part: (len(part.read()), os.getpid(), bytes(10**6)), numbered(20, padding=10**6)))

    assert [number for number, *_ in results] == list(range(20))
    assert os.getpid() not in {process for _, process, _ in results}


def test_each_part_is_summarized_once_by_this_process_or_a_worker(workers, tmp_path):
    parent, mark = os.getpid(), tmp_path / "helped"

    def summarize(parts):
        return [(number, os.getpid() != parent and not mark.touch()) for number, _ in parts]

    numbers, in_worker = zip(*workers.map_reduce(summarize, numbered(50, until=mark.exists)), strict=True)

    assert sorted(numbers) == list(range(len(numbers)))
    assert len(numbers) >= 50
    assert any(in_worker)


def fail():
    raise InputError("bad " * 100_000)  # more than a pipe holds


@pytest.mark.parametrize(("mishap", "message"), [(fail, "bad bad"), (lambda: os._exit(1), "was killed")])
def test_what_stops_a_worker_stops_the_job(workers, mishap, message):
    parent = os.getpid()

    def summarize(parts):
        return [mishap() for _ in parts if os.getpid() != parent]

    with pytest.raises(textnb.TextNBError, match=message):
        workers.map_reduce(summarize, numbered(9, until=lambda: False, padding=10**6))
    with pytest.raises(textnb.TextNBError, match=message):
        list(workers.map(lambda _: mishap(), numbered(9)))


def test_leaving_while_large_results_are_being_sent_does_not_hang(workers):
    for _ in range(3):
        results = workers.map(lambda _: bytes(5_000_000), numbered(9))
        assert len(next(results)) == 5_000_000
        results.close()


def test_a_program_with_another_thread_is_not_forked():
    done = threading.Event()
    threading.Thread(target=done.wait).start()
    forkable = can_fork()
    done.set()

    assert not forkable


UNGUARDED = """
import os, sys, threading
import numpy as np
import textnb

print("started", flush=True)
os.register_at_fork(before=lambda: print("forked", flush=True))
done = threading.Event()

def multiply(matrix=np.ones((300, 300))):
    while not done.wait(0.005):
        matrix @ matrix

threading.Thread(target=multiply).start()
try:
    model = textnb.train(["red apple " * 700, "green pear " * 640] * 1000, ["a", "b"] * 1000, jobs=2)
    print(model.records, *set(model.predict(["pear " * 1400] * 1000, jobs=2)))
finally:
    done.set()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it watches for a fork")
def test_a_script_with_no_main_guard_trains_while_another_thread_multiplies_matrices(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)

    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)

    assert (done.stdout, done.stderr) == ("started\n2000 b\n", "")
