"""Mail beside bogofilter. Sections: accuracy, young, bulk, memory, single, load, fidelity."""

import gzip
import io
import json
import random
import re
import shutil
import socket
import statistics
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import product

import psutil
from click.testing import CliRunner
from harness import ENVIRONMENT, TEXTNB, arguments, peak_megabytes, run, table

import textnb
from textnb.cli import main
from textnb.readers.mbox import split_mbox

SPLITS = [("train", "test"), ("early", "late"), ("late", "early")]
LABELS = ("ham", "spam")
REQUESTS = 20_000
CLIENTS = 16
TELL_EVERY = 100


class Bench:
    def __init__(self, options):
        self.work = options.work / "mail"
        self.repeats = options.repeats
        self.work.mkdir(exist_ok=True)
        for packed in (options.data / "mail").glob("*.mbox.gz"):
            (self.work / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))

    def box(self, part, label):
        return self.work / f"{part}_{label}.mbox"

    def messages(self, *parts):
        return [m for part in parts for label in LABELS for m in self.labelled(part, label)]

    def labelled(self, part, label):
        return split_mbox(self.box(part, label).read_bytes())

    def train(self, part, method="auto", repeats=1):
        model = self.work / f"{part}-{method}.tnb"
        sources = (f"{label}={self.box(part, label)}" for label in LABELS)
        return model, run(TEXTNB, "train", *sources, "-o", model, "--method", method, repeats=repeats).seconds

    def train_bogofilter(self, part):
        folder = self.work / f"{part}-bogofilter"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        flags = {"ham": "-n", "spam": "-s"}
        runs = [run("bogofilter", "-C", "-d", folder, "-M", flags[k], stdin=self.box(part, k)) for k in LABELS]
        return ("bogofilter", "-C", "-d", folder, "-e"), sum(each.seconds for each in runs)

    def our_verdicts(self, train, test, method):
        """Return each label's messages as (score, verdict)."""
        model = self.train(train, method)[0]
        verdicts = {}
        for label in LABELS:
            output = run(TEXTNB, "classify", "-m", model, self.box(test, label), "--format", "jsonl").output
            verdicts[label] = [
                (
                    row["log_odds"] * (1 if row["label"] == "spam" else -1),
                    row["label"][0] if row["status"] == "ok" else "u",
                )
                for row in map(json.loads, io.StringIO(output))
            ]
        return verdicts

    def bogofilter_verdicts(self, train, test, _):
        command = self.train_bogofilter(train)[0]
        verdicts = {}
        for label in LABELS:
            scores, letters = (
                run(*command, "-M", f, stdin=self.box(test, label)).output.split() for f in ("-TT", "-T")
            )
            verdicts[label] = list(zip(map(float, scores), map(str.lower, letters[::2]), strict=True))
        return verdicts

    def accuracy(self):
        rows = []
        baseline = None
        for name in ("bogofilter", "auto", "blend"):
            measure = self.bogofilter_verdicts if name == "bogofilter" else self.our_verdicts
            splits = [measure(train, test, name) for train, test in SPLITS]
            errors = list(map(area_above_curve, splits))
            baseline = baseline or errors
            ratio = statistics.geometric_mean(ours / theirs for ours, theirs in zip(errors, baseline, strict=True))
            ham, spam = ("".join(verdict for split in splits for _, verdict in split[label]) for label in LABELS)
            counts = ham.count("s"), ham.count("u"), spam.count("s"), spam.count("u"), spam.count("h")
            rows.append([name, *errors, ratio, *counts])
        splits = [f"(1-AUC)% {train}, {test}" for train, test in SPLITS]
        counts = ["Ham called spam", "Ham unsure", "Spam caught", "Spam unsure", "Spam called ham"]
        table("Mail accuracy", ["", *splits, "Ratio", *counts], rows)

    def young(self):
        """Train on a few messages of each label, drawn at random from the training part of each split."""
        rows = []
        draw = random.Random(1)
        for count in (10, 30, 100, 300):
            called = Counter()
            for train, test in SPLITS:
                for label in LABELS:
                    self.box("few", label).write_bytes(b"".join(draw.sample(self.labelled(train, label), count)))
                ours = self.our_verdicts("few", test, "auto")
                bogofilter = self.train_bogofilter("few")[0]
                for label in LABELS:
                    called["bogofilter", label] += run(
                        *bogofilter, "-M", "-T", stdin=self.box(test, label)
                    ).output.count("S")
                    called["textnb", label] += sum(verdict == "s" for _, verdict in ours[label])
            rows.append([count, *called.values()])
        header = [f"{name}: {label} called spam" for name, label in called]
        table("Young models, over the three splits", ["Messages of each label", *header], rows)

    def memory(self):
        rows = []
        for copies in (4, 16):
            for label in LABELS:
                with self.box("many", label).open("wb") as box:
                    for copy, part in product(range(copies), ("train", "test")):  # The date makes each a new message.
                        box.write(self.box(part, label).read_bytes().replace(b"\nDate: ", b"\nDate: %d" % copy))
            sources = [f"{label}={self.box('many', label)}" for label in LABELS]
            size = sum(self.box("many", label).stat().st_size for label in LABELS) // 10**6
            rows.append([size, round(peak_megabytes(TEXTNB, "train", *sources, "-o", self.work / "many.tnb"))])
        table("Training on copies of the corpus, MB", ["Mailboxes", "Peak memory, workers included"], rows)

    def bulk(self):
        rows = []
        for label in LABELS:
            self.box("all", label).write_bytes(b"".join(self.box(p, label).read_bytes() for p in ("train", "test")))
        theirs = min(self.train_bogofilter("all")[1] for _ in range(self.repeats))
        rows.append([f"Train on {len(self.messages('all')):,}", theirs, self.train("all", repeats=self.repeats)[1]])
        model = self.train("train")[0]
        bogofilter = self.train_bogofilter("train")[0]
        box = self.work / "bulk.mbox"
        for copies in (1, 5):
            box.write_bytes(b"".join(messages := self.messages("all") * copies))
            theirs = run(*bogofilter, "-M", "-T", stdin=box, repeats=self.repeats).seconds
            ours = run(TEXTNB, "classify", "-m", model, box, repeats=self.repeats).seconds
            rows.append([f"Classify {len(messages):,}", theirs, ours])
        header = ["Messages", "bogofilter", "textnb", "Times as fast"]
        table("Mail in bulk, seconds", header, [[*row, row[1] / row[2]] for row in rows])

    def single(self):
        model = self.train("train")[0]
        bogofilter = self.train_bogofilter("train")[0]
        messages = self.messages("test")[::2]
        rows = []
        with serving(model, "--learn") as (_, port):
            commands = (*bogofilter, "-p"), spamc(port)
            rows.append(["At rest", *latencies(commands, messages)])
            with meanwhile(partial(tell, port), messages):
                rows.append(["While the server learns", *(ours := latencies(commands, messages[::2]))])
            with meanwhile(lambda message: subprocess.run([*bogofilter, "-n"], input=message), messages):
                rows.append(["While each learns", *latencies(commands[:1], messages[::2]), *ours[2:]])
        header = ["", "bogofilter -p, median", "99th percentile", "spamc, median", "99th percentile"]
        table("One message, whole process, ms", header, rows)
        print(f"\n`textnb filter` by itself: {latencies([(TEXTNB, 'filter', '-m', model)], messages[:10])[0]:.0f} ms")

    def load(self):
        model = self.train("train")[0]
        messages = self.messages("test")
        memory = []
        before = textnb.load(model).records

        def request(number):
            if number % (REQUESTS // 5) == REQUESTS // 5 - 1:
                memory.append(sum(p.memory_info().rss for p in [server, *server.children()]) // 10**6)
            if number % TELL_EVERY == 0:
                return b"DidSet" in tell(port, messages[number // TELL_EVERY])
            return b"\nX-TextNB: " in ask(port, b"PROCESS", messages[number % len(messages)])

        with serving(model, "--learn") as (server, port), ThreadPoolExecutor(CLIENTS) as clients:
            started = time.perf_counter()
            errors = REQUESTS - sum(clients.map(request, range(REQUESTS)))
            rate = round(REQUESTS / (time.perf_counter() - started))
        lost = before + REQUESTS // TELL_EVERY - textnb.load(model).records
        header = ["Requests a second", "Errors", "Updates", "Lost", "MB after each fifth, learner included"]
        table(
            f"{REQUESTS:,} requests from {CLIENTS} clients",
            header,
            [[rate, errors, REQUESTS // TELL_EVERY, lost, memory]],
        )

    def fidelity(self):
        model = self.work / "small.tnb"
        messages = self.messages("train", "test")
        textnb.train(messages[:20], LABELS * 10).save(model)  # It is opened for every message.
        outputs = (CliRunner().invoke(main, ["filter", "-m", str(model)], input=m).stdout_bytes for m in messages)
        same = sum(
            re.subn(rb"(?m)^X-TextNB: .*\n", b"", out) == (m, 1) for out, m in zip(outputs, messages, strict=True)
        )
        table("Through the filter", ["Messages", "Identical but for our header"], [[len(messages), same]])


def area_above_curve(verdicts):
    from sklearn.metrics import roc_auc_score

    truth, scores = zip(*((label == "spam", score) for label in LABELS for score, _ in verdicts[label]), strict=True)
    return 100 * (1 - roc_auc_score(truth, scores))


def latencies(commands, messages):
    """Return each command's median and 99th percentile. They take turns, so that they meet the same noise."""
    times = {command: [] for command in commands}
    for start in range(0, len(messages), 20):
        for command in commands:
            for message in messages[start : start + 20]:
                started = time.perf_counter()
                subprocess.run(command, input=message, stdout=subprocess.PIPE, check=True, env=ENVIRONMENT)
                times[command].append(1000 * (time.perf_counter() - started))
    return [statistics.quantiles(taken, n=100)[percent - 1] for taken in times.values() for percent in (50, 99)]


@contextmanager
def meanwhile(teach, messages):
    """Teach one message after another, with no pause."""
    with ThreadPoolExecutor(1) as teacher:
        for message in messages * 10:
            teacher.submit(teach, message)
        yield
        teacher.shutdown(cancel_futures=True)


def serving(model, *options):
    return listening(TEXTNB, "serve", "-m", model, "--spamd", 0, *options)


@contextmanager
def listening(*command):
    """Yield a server's process and the port that it names first."""
    command = list(map(str, command))
    with ThreadPoolExecutor(1) as drain, subprocess.Popen(command, stderr=subprocess.PIPE, env=ENVIRONMENT) as server:
        try:
            port = int(server.stderr.readline().split()[-1])
            drain.submit(server.stderr.read)
            yield psutil.Process(server.pid), port
        finally:
            server.terminate()


def spamc(port):
    return "spamc", "-x", "-s", "9000000", "-d", "127.0.0.1", "-p", str(port)


def ask(port, command, message, headers=b""):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection, connection.makefile("rb") as reply:
        connection.sendall(
            b"%b SPAMC/1.5\r\n%bContent-length: %d\r\n\r\n%b" % (command, headers, len(message), message)
        )
        return reply.read()


def tell(port, message):
    return ask(port, b"TELL", message, b"Message-class: ham\r\nSet: local\r\n")


if __name__ == "__main__":
    options = arguments(__doc__)
    bench = Bench(options)
    for section in options.sections or ("accuracy", "young", "bulk", "memory", "single", "load", "fidelity"):
        getattr(bench, section)()
