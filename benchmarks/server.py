"""The HTTP server beside peers on the same ASGI stack. Sections: text, options, gaussian, tags, tables, mail."""

import csv
import gzip
import json
import pickle
import re
import selectors
import socket
import sys
import time
from contextlib import ExitStack
from functools import cached_property
from itertools import chain, cycle
from pathlib import Path

from harness import TEXTNB, arguments, corpus, run, table
from server_peers import tokenized
from server_process import listening

import textnb
from textnb.readers.mbox import split_mbox

CLIENTS = 16
BATCH = 2000
SECONDS = 0.1
NAMES = {".sk": "scikit-learn", ".ft": "fastText", ".vw": "Vowpal Wabbit", ".bogo": "bogofilter"}
REQUEST_OPTIONS = {
    "`probabilities`": {"probabilities": True},
    "`top`": {"top": 3},
    "`target_accuracy`": {"target_accuracy": 0.95},
    "given `priors`": {"priors": {"World": 0.4}},
    "estimated `priors`": {"priors": "estimate"},  # Each request is a sample of its own, so none is joined to another.
}
_HEAD = re.compile(rb"HTTP/1.1 200 .*?content-length: (\d+)\r\n.*?(?<=\r\n)\r\n", re.DOTALL)


def rate(port, path, bodies, clients):
    """Return the requests answered in a second to clients that each keep a connection and wait for their replies."""
    kind = "application/json" if bodies[0].startswith(b"{") else "application/mbox"
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: %d\r\n\r\n".encode()
    requests = cycle([head % len(body) + body for body in bodies])
    answered = 0
    with selectors.DefaultSelector() as waiting, ExitStack() as connections:
        started = time.perf_counter()
        for _ in range(clients):
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", port)))
            waiting.register(connection, selectors.EVENT_READ, bytearray())
            connection.sendall(next(requests))
        while waiting.get_map():
            for (connection, _, _, reply), _ in waiting.select():
                if is_whole(reply, connection.recv(1 << 18)):
                    answered += 1
                    reply.clear()
                    more = time.perf_counter() - started < SECONDS
                    connection.sendall(next(requests)) if more else waiting.unregister(connection)
        return answered / (time.perf_counter() - started)


def bodies(key, records, count, **asked):
    """Return requests of `count` records each: JSON under this key, or with none, raw mail."""
    groups = [records[start : start + count] for start in range(0, min(len(records), 3000) - count + 1, count)]
    return [json.dumps({key: group, **asked}).encode() if key else b"".join(group) for group in groups]


def is_whole(reply, block):
    reply += block
    if not block or not (head := _HEAD.match(reply)):
        sys.exit(f"the request failed: {bytes(reply[:500])}")
    return len(reply) == head.end() + int(head[1])


class Bench:
    """Models are kept in the work folder. Those of textnb are trained anew for each run."""

    def __init__(self, options, peers_port):
        self.data = options.data
        self.work = options.work
        self.repeats = options.repeats
        self.peers_port = peers_port

    def compare(self, name, model, peers, key, records, **asked):
        """Return a row for each load. Only textnb is `asked` for anything more than labels."""
        model.save(path := self.work / "served.tnb")
        size = min(BATCH, len(records))
        loads = [(1, 1), (1, CLIENTS), (size, 1), (size, 4)]
        with listening(TEXTNB, "serve", "-m", path, "--http", 0) as (_, port):
            rows = []
            for count, clients in loads:
                servers = {NAMES[p.suffix]: (self.peers_port, f"/{p.name}", bodies(key, records, count)) for p in peers}
                servers["textnb"] = port, "/classify", bodies(key, records, count, **asked)
                ours, peer, theirs = self.race(servers, clients)
                rows.append([name, count, clients, f"{ours * count:,.0f}", peer, f"{ours / theirs:.2f}"])
            return rows

    def race(self, servers, clients):
        """Return our best rate, the fastest peer and its rate. They take turns, so that they meet the same noise."""
        rates = {name: max(rate(*server, clients) for _ in range(2)) for name, server in servers.items()}
        peer = max(rates.keys() - {"textnb"}, key=rates.get)
        for name in ("textnb", peer) * self.repeats:
            rates[name] = max(rates[name], rate(*servers[name], clients))
        return rates["textnb"], peer, rates[peer]

    def options(self):
        """One default model, with each thing that a request can ask for."""
        training, asked = self.news
        model = textnb.train(*training)
        peers = [self.fast_text("pairs", training, "-wordNgrams", 2)]
        for name, option in REQUEST_OPTIONS.items():
            yield self.compare(f"`auto`, with {name}", model, peers, "texts", asked, **option)

    @cached_property
    def news(self):
        return corpus(self.data, "ag_news", "train"), corpus(self.data, "ag_news", "test")[0]

    def text(self):
        from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
        from sklearn.linear_model import SGDClassifier
        from sklearn.naive_bayes import MultinomialNB

        training, asked = self.news
        words = [self.scikit_learn("nb", training, CountVectorizer(), MultinomialNB())]
        words += [self.fast_text("words", training), self.vowpal_wabbit("words", training)]
        linear = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), SGDClassifier(loss="log_loss")
        pairs = [self.scikit_learn("linear", training, *linear), self.fast_text("pairs", training, "-wordNgrams", 2)]
        pairs += [self.vowpal_wabbit("pairs", training, "--ngram", 2)]
        yield self.compare("multinomial", textnb.train(*training, method="multinomial"), words, "texts", asked)
        yield self.compare("auto", auto := textnb.train(*training), pairs, "texts", asked)
        yield self.compare("auto, exported", auto.frozen(), pairs, "texts", asked)
        for method in ("logistic", "blend"):
            yield self.compare(method, textnb.train(*training, method=method), pairs, "texts", asked)

    def gaussian(self):
        from sklearn.decomposition import TruncatedSVD
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
        from sklearn.feature_extraction.text import TfidfVectorizer

        training, asked = self.news
        for method, last in (
            ("lda", LinearDiscriminantAnalysis()),
            ("qda", QuadraticDiscriminantAnalysis(reg_param=0.1)),
        ):
            peer = self.scikit_learn(method, training, TfidfVectorizer(min_df=2), TruncatedSVD(256, n_iter=1), last)
            model = textnb.train(*training, method=method, embed="lsa", dimensions=256)
            yield self.compare(f"{method} on LSA", model, [peer], "texts", asked)

    def tags(self):
        training, asked = (corpus(self.data, "reuters_multilabel", split) for split in ("train", "test"))
        peers = [self.fast_text("tags", training, "-loss", "ova", "-lr", 1)]
        for method in ("auto", "logistic"):
            model = textnb.train(*training, method=method, multi_label=True)
            yield self.compare(f"multi-label {method}", model, peers, "texts", asked[0])

    def tables(self):
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.linear_model import LogisticRegression
        from sklearn.naive_bayes import GaussianNB
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.preprocessing import StandardScaler

        with (self.data / "tables" / "default.csv").open() as file:
            records = list(csv.DictReader(file))
        labels = [record["default"] for record in records]
        columns = ["balance", "income"]
        rows = [{name: float(record[name]) for name in columns} for record in records]
        training = [list(row.values()) for row in rows], labels
        peers = {"mixed": [GaussianNB()], "lda": [LinearDiscriminantAnalysis()]}
        peers |= {
            "logistic": [StandardScaler(), LogisticRegression()],
            "knn": [StandardScaler(), KNeighborsClassifier()],
        }
        for method, steps in peers.items():
            peer = self.scikit_learn(f"table-{method}", training, *steps, columns=columns)
            settings = {"neighbours": steps[-1].n_neighbors} if method == "knn" else {}
            model = textnb.train(rows, labels, method=method, **settings)
            yield self.compare(f"table, {method}", model, [peer], "rows", rows)

    def mail(self):
        def messages(part, label):
            return split_mbox(gzip.decompress((self.data / "mail" / f"{part}_{label}.mbox.gz").read_bytes()))

        ham = messages("train", "ham")
        spam = messages("train", "spam")
        folder = self.work / "mail.bogo"
        if not folder.exists():
            for flag, box in ("-n", ham), ("-s", spam):
                (self.work / "box").write_bytes(b"".join(box))
                run("bogofilter", "-C", "-d", folder, "-M", flag, stdin=self.work / "box")
        model = textnb.train(ham + spam, ["ham"] * len(ham) + ["spam"] * len(spam))
        asked = sorted(messages("test", "ham") + messages("test", "spam"), key=lambda message: len(message) % 101)
        yield self.compare("mail", model, [folder], None, asked[:500])

    def scikit_learn(self, name, training, *steps, columns=()):
        from sklearn.pipeline import make_pipeline

        if not (path := self.work / f"{name}.sk").exists():
            model = make_pipeline(*steps) if len(steps) > 1 else steps[0]
            path.write_bytes(pickle.dumps((model.fit(*training), columns)))
        return path

    def fast_text(self, name, training, *options):
        if not (path := self.work / f"{name}.ft").exists():
            labels = [" ".join(f"__label__{x}" for x in (y if isinstance(y, list) else [y])) for y in training[1]]
            files = "-input", self.lines(labels, training[0]), "-output", self.work / name
            run("fasttext", "supervised", *files, "-dim", 10, "-thread", 2, *options)
            path.with_suffix(".bin").rename(path)
        return path

    def vowpal_wabbit(self, name, training, *options):
        if not (path := self.work / f"{name}.vw").exists():
            numbers = {label: number for number, label in enumerate(sorted(set(training[1])), 1)}
            lines = self.lines([f"{numbers[label]} |" for label in training[1]], training[0])
            task = "--oaa", len(numbers), "--probabilities", "--loss_function", "logistic", "-b", 22
            run(sys.executable, "-m", "vowpalwabbit", "-d", lines, "-f", path, *task, *options)
        return path

    def lines(self, starts, texts):
        path = self.work / "lines.txt"
        path.write_text("".join(f"{start} {tokenized(text)}\n" for start, text in zip(starts, texts, strict=True)))
        return path


if __name__ == "__main__":
    options = arguments(__doc__)
    options.work /= "server"
    options.work.mkdir(exist_ok=True)
    with listening(sys.executable, Path(__file__).with_name("server_peers.py"), options.work) as (_, port):
        bench = Bench(options, port)
        for section in options.sections or ("text", "options", "gaussian", "tags", "tables", "mail"):
            header = ["Model", "Records in a request", "Clients", "Records a second", "Fastest peer", "Over the peer's"]
            table(f"HTTP, {section}", header, list(chain.from_iterable(getattr(bench, section)())))
