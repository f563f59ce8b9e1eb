"""What only a real process shows: imports, pipes, terminals and workers."""

import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from functools import partial

import psutil
import pytest

import textnb

TEXTNB = [sys.executable, "-m", "textnb"]


def run(*arguments, **options):
    return subprocess.run([*TEXTNB, *arguments], **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})


@pytest.fixture(scope="module")
def model(news, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "news.tnb"
    textnb.train(*news).save(path)
    return path


@pytest.fixture(scope="module")
def large(topics, tmp_path_factory):
    """Enough for three workers, sorted by label, with a line break in every text."""
    path = tmp_path_factory.mktemp("large") / "large.csv"
    texts, labels = topics(8000, length=250)
    path.write_text("label,text\n" + "".join(sorted(f'{b},"x\n{a}"\n' for a, b in zip(texts, labels, strict=True))))
    return path


def loaded_by(*arguments):
    probe = "import atexit, sys, textnb.cli; atexit.register(lambda: print(*sys.modules)); textnb.cli.main()"
    return set(subprocess.check_output([sys.executable, "-c", probe, *arguments], input="a line", text=True).split())


def test_help_loads_no_numerical_library():
    assert not {"numpy", "scipy"} & loaded_by("--help")


def test_a_small_classify_loads_nothing_that_it_does_not_need(model):
    assert not {"scipy", "sklearn", "regex", "multiprocessing", "tqdm"} & loaded_by("classify", "-m", model)


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_workers_and_pipes_change_no_byte(large, tmp_path, method):
    models = [tmp_path / f"{number}.tnb" for number in range(3)]

    run("train", large, "--method", method, "-o", models[0], "--jobs", "1", check=True)
    run("train", large, "--method", method, "-o", models[1], "--jobs", "3", check=True)
    run("train", "-", "--method", method, "-o", models[2], "--jobs", "2", check=True, input=large.read_bytes())

    assert models[0].read_bytes() == models[1].read_bytes() == models[2].read_bytes()
    alone, shared = (run("classify", "-m", models[0], large, "--jobs", jobs, check=True).stdout for jobs in "13")
    assert alone == shared
    assert [line.partition(b",")[0] for line in shared.splitlines()[1:]] == [b"%d" % n for n in range(1, 8001)]


def test_an_error_in_a_worker_is_one_message(write_jsonl, tmp_path):
    data = write_jsonl("a.jsonl", ["word " * 200] * 10_000, ["a", "b"] * 5000)
    lines = data.read_text().splitlines()
    data.write_text("\n".join([*lines[:1500], "{broken", *lines[1500:]]))

    result = run("train", data, "-o", tmp_path / "m.tnb", "--jobs", "3")

    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert b"line 1501" in result.stderr


def test_a_closed_pipe_is_quiet(model, large):
    with subprocess.Popen(
        [*TEXTNB, "classify", "-m", model, large], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()

        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", ["classify", "inspect"])
def test_a_full_device_is_an_error(model, command):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        result = run(command, "-m", model, input=b"text", stdout=full)

    assert (result.returncode, result.stderr) == (1, b"Error: cannot write the output: No space left on device\n")


def test_output_to_dev_stdout_keeps_what_the_shell_is_appending_to(model, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")

    with log.open("ab") as file:
        run("classify", "-m", model, "-o", "/dev/stdout", input=b"text", stdout=file)

    assert log.read_text().startswith("earlier\nid,label")


def test_a_line_is_answered_before_the_next_arrives(model):
    with subprocess.Popen(
        [*TEXTNB, "classify", "-m", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"software update\n")

        assert [process.stdout.readline()[:6] for _ in range(2)] == [b"id,lab", b"1,tech"]


def on_terminal(*arguments, stdin=b""):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    run(*arguments, input=stdin, stdout=theirs, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:
        while block := screen.read(4096):
            shown += block
    return shown


def test_a_terminal_gets_a_table_and_a_progress_bar(model, large, tmp_path):
    training = "train", large, "-o", tmp_path / "m.tnb", "--method", "multinomial"

    assert on_terminal("classify", "-m", model, stdin=b"software").split()[:3] == [b"id", b"label", b"probability"]
    assert b"Reading" in on_terminal(*training)
    assert b"Reading" not in run(*training).stderr


@pytest.mark.parametrize("style", ["csv", "jsonl", "table"])
def test_no_format_sends_an_escape_sequence_to_a_terminal(model, style):
    shown = on_terminal("classify", "-m", model, "--keep", "all", "--format", style, stdin="x \x1b[2J \x9b2J".encode())

    assert b"[2J" in shown
    assert not set("\x1b\x9b") & set(shown.decode())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_leaves_no_partial_output_and_no_worker(model, tmp_path, number):
    command = [*TEXTNB, "classify", "-m", model, "-o", tmp_path / "out.csv", "--jobs", "2"]
    default = partial(signal.signal, number, signal.SIG_DFL)  # A test run in the background ignores some signals.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=default) as process:
        while not (workers := psutil.Process(process.pid).children()):
            process.stdin.write(b"software " * 100_000 + b"\n")
        assert [path.suffix for path in tmp_path.iterdir()] == [".part"]
        process.send_signal(number)

        assert b"Traceback" not in process.stderr.read()  # It ends when the workers, which share it, have ended too.

    assert process.returncode == (1 if number == signal.SIGINT else -number)
    assert (len(workers) > 0, list(tmp_path.iterdir())) == (True, [])


@pytest.mark.parametrize("command", ["learn", "forget"])
def test_a_read_only_model_is_left_alone(model, corpora, tmp_path, command):
    (copy := tmp_path / "m.tnb").write_bytes(model.read_bytes())
    copy.chmod(0o444)

    result = run(command, "-m", copy, corpora / "news" / "train.csv")

    assert (result.returncode, b"m.tnb: it is read-only" in result.stderr) == (1, True)
    assert (copy.read_bytes(), list(tmp_path.iterdir())) == (model.read_bytes(), [copy])
