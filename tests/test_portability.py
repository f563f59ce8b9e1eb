"""The product on a Python that lacks what Windows lacks, and so starts its workers afresh."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import textnb

ROOT = Path(__file__).parent.parent
# Every process imports this as it starts, workers included.
WITHOUT_UNIX = """
import os, select, signal, socket, sys, warnings

sys.modules.update(dict.fromkeys("fcntl grp pty pwd resource syslog termios tty uvloop".split()))
LACKING = {
    os: "chown fchmod fchown fork forkpty getpgid getuid geteuid killpg mkfifo nice posix_fadvise pread pwrite "
    "sched_getaffinity setsid statvfs",
    select: "epoll poll",
    signal: "SIGALRM SIGHUP SIGPIPE SIGUSR1 alarm pthread_sigmask setitimer",
    socket: "AF_UNIX",
}
import asyncio

def refuse(*_):
    raise NotImplementedError

asyncio.SelectorEventLoop.add_signal_handler = refuse
own_pair = socket.socketpair
socket.socketpair = lambda family=socket.AF_UNIX, *rest: own_pair(family, *rest)
for module, names in LACKING.items():
    for name in names.split():
        vars(module).pop(name, None)
warnings.filterwarnings("ignore", "only soft file lock")  # Windows has a hard one.
if sys.argv == ["-c"] and "run_spawned" in sys.orig_argv[-1]:
    open("a worker started", "w").close()
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it takes things away from Unix")


@pytest.fixture
def environment(tmp_path, corpora):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(WITHOUT_UNIX)
    (tmp_path / "corpora").symlink_to(corpora)
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": programs, "PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), str(ROOT)])}


@pytest.fixture
def shell(tmp_path, environment):
    def run(code, program=("bash", "-eo", "pipefail")):
        done = subprocess.run([*program, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
        return done.stdout

    return run


def test_the_quick_start_runs(shell, tmp_path):
    section = (ROOT / "README.md").read_text("utf-8").split("## Quick start")[1].split("\n## ")[0]

    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", section, re.MULTILINE | re.DOTALL):
        shell(code) if language == "sh" else shell(code, [sys.executable])

    assert list(tmp_path.glob("*.tnb"))


def test_spawned_workers_give_the_model_and_the_rows_of_one_process(shell, topics, write_jsonl, tmp_path):
    write_jsonl("large.jsonl", *topics(6000, length=250))

    shell("for n in 1 2; do textnb train large.jsonl --method multinomial --jobs $n -o $n.tnb; done")
    shell("for n in 1 2; do textnb classify -m 1.tnb large.jsonl --jobs $n -o $n.csv; done")

    assert (tmp_path / "a worker started").exists()
    assert (tmp_path / "1.tnb").read_bytes() == (tmp_path / "2.tnb").read_bytes()
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()


def test_a_model_learns_from_a_folder_and_filters_mail(shell, model, letter, tmp_path):
    (tmp_path / "junk").mkdir()
    (tmp_path / "junk" / "1.eml").write_bytes(letter("spam"))

    filtered = shell("textnb learn -m mail.tnb spam=junk; textnb filter -m mail.tnb --spam-cutoff 0.99 < junk/1.eml")

    assert "X-TextNB: Spam" in filtered
    assert textnb.load(model).label_counts == {"ham": 15, "spam": 16}


def test_spamd_learns_and_answers_without_uvloop(environment, letter, tmp_path):
    command = [sys.executable, "-m", "textnb", "serve", "-m", "new.tnb", "--spamd", "0", "--learn"]

    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as server:
        try:
            address = "127.0.0.1", int(server.stderr.readline().split()[-1])
            with socket.create_connection(address, timeout=60) as connection:
                connection.sendall(b"TELL SPAMC/1.5\r\nSet: local\r\nMessage-class: ham\r\n\r\n" + letter("ham"))
                connection.shutdown(socket.SHUT_WR)
                assert b"DidSet: local" in connection.recv(999)
        finally:
            server.terminate()

    assert (server.returncode, textnb.load(tmp_path / "new.tnb").records) == (0, 1)
