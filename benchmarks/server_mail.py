"""The spamd server on public mail. Sections: spamc (one message, beside bogofilter) and users (1,000 of them)."""

import gzip
import random
import shutil
import socket
import statistics
import subprocess
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import psutil
from harness import TEXTNB, arguments, run, table
from server_process import listening

import textnb
from textnb.readers.mbox import split_mbox
from textnb.server.users import user_model_path

USERS = 1_000
REQUESTS = 20_000
CLIENTS = 16
ONE_LESSON_IN = 10


@cache
def messages(part, label):
    return split_mbox(gzip.decompress((options.data / "mail" / f"{part}_{label}.mbox.gz").read_bytes()))


@cache
def shared_model():
    ham = messages("train", "ham")
    spam = messages("train", "spam")
    textnb.train(ham + spam, ["ham"] * len(ham) + ["spam"] * len(spam)).save(path := options.work / "shared.tnb")
    return path


def bogofilter_database():
    if not (folder := options.work / "bogofilter").exists():
        for flag, label in ("-n", "ham"), ("-s", "spam"):
            (options.work / "box").write_bytes(b"".join(messages("train", label)))
            run("bogofilter", "-C", "-d", folder, "-M", flag, stdin=options.work / "box")
    return folder


def milliseconds(command, message):
    started = time.perf_counter()
    marked = subprocess.run(list(map(str, command)), input=message, capture_output=True).stdout
    elapsed = time.perf_counter() - started
    assert b"\nX-TextNB: " in marked or b"\nX-Bogosity: " in marked or marked.startswith(b"SPAMD/1.5 0")
    return 1000 * elapsed


def spamc():
    """The programs take turns on each message, so that they meet the same noise."""
    asked = random.Random(0).sample(messages("test", "ham") + messages("test", "spam"), 300)
    path = options.work / "spamd.sock"
    serve = TEXTNB, "serve", "-m", shared_model(), "--spamd"
    with listening(*serve, 0) as (_, port), listening(*serve, path):
        commands = {
            "`spamc`, by TCP": ["spamc", "-x", "-s", 9_000_000, "-d", "127.0.0.1", "-p", port],
            "`spamc`, by a Unix socket": ["spamc", "-x", "-s", 9_000_000, "-U", path],
            "`spamc -K`, which only pings": ["spamc", "-K", "-U", path],
            "`bogofilter -p`": ["bogofilter", "-C", "-d", bogofilter_database(), "-p"],
        }
        times = defaultdict(list)
        for message in asked:
            for name, command in commands.items():
                times[name].append(min(milliseconds(command, message) for _ in range(options.repeats)))
    peer = statistics.mean(times["`bogofilter -p`"])
    rows = [[name, statistics.median(t), statistics.mean(t), peer / statistics.mean(t)] for name, t in times.items()]
    table("One message, a whole process", ["", "Median, ms", "Mean, ms", "Speed over bogofilter's"], rows)


def ask(port, user, command, message):
    """Return whether it succeeded, and how long it took."""
    started = time.perf_counter()
    head = (
        b"CHECK SPAMC/1.5"
        if command == "check"
        else b"TELL SPAMC/1.5\r\nSet: local\r\nMessage-class: " + command.encode()
    )
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection, connection.makefile("rb") as reply:
        connection.sendall(b"%b\r\nUser: %b\r\nContent-length: %d\r\n\r\n%b" % (head, user, len(message), message))
        return reply.read().startswith(b"SPAMD/1.1 0 EX_OK"), time.perf_counter() - started


def users():
    """A user is always taught a message under the same label, so the order of the requests does not matter."""
    labelled = [(label, message) for label in ("ham", "spam") for message in messages("test", label)]
    picks = random.Random(0).choices(labelled, k=REQUESTS)
    requests = [
        (b"user%d" % (number // ONE_LESSON_IN % USERS), "check" if number % ONE_LESSON_IN else label, message)
        for number, (label, message) in enumerate(picks)
    ]
    random.Random(1).shuffle(requests)
    shutil.rmtree(folder := options.work / "users", ignore_errors=True)
    with listening(TEXTNB, "serve", "-m", shared_model(), "--spamd", 0, "--learn", "--users", folder) as (server, port):
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            succeeded, seconds = zip(*pool.map(lambda request: ask(port, *request), requests), strict=True)
        elapsed = time.perf_counter() - started
        megabytes = sum(map(peak_megabytes, [server, *server.children()]))
    checks = [1000 * taken for taken, (_, command, _) in zip(seconds, requests, strict=True) if command == "check"]
    row = [succeeded.count(False), wrong_users(folder, requests), megabytes, round(REQUESTS / elapsed)]
    header = ["Errors", "Users with a wrong model", "Peak MB", "Requests a second", "Median verdict, ms"]
    table(f"{USERS:,} users, {REQUESTS:,} requests, {CLIENTS} clients", header, [[*row, statistics.median(checks)]])


def peak_megabytes(process: psutil.Process):
    with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000


def wrong_users(folder, requests):
    """Count the users whose model lacks a lesson of theirs, or has any other."""
    taught = defaultdict(dict)
    for user, command, message in requests:
        if command != "check":
            taught[user_model_path(folder, user)][message] = command
    wrong = len(set(folder.iterdir()) ^ taught.keys())
    for path, lessons in taught.items():
        try:
            wrong += textnb.load(path).forget(list(lessons), list(lessons.values()), jobs=1).records > 0
        except textnb.TextNBError:
            wrong += 1
    return wrong


if __name__ == "__main__":
    options = arguments(__doc__)
    options.work /= "server"
    options.work.mkdir(exist_ok=True)
    for section in options.sections or ("spamc", "users"):
        {"spamc": spamc, "users": users}[section]()
