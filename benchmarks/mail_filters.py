"""The mail filters that are compared. Each is trained on raw messages, and gives (score, verdict) for others."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import textnb

# Only the Bayes classifier is configured: no rule, plugin or map. Its Redis and its DNS are sockets of our own.
RSPAMD_CONFIGURATION = """
options {{
  filters = ""; disable_monitoring = true; tempdir = "{folder}"; hs_cache_dir = "{folder}"; disable_hyperscan = true;
  url_tld = "/usr/share/rspamd/effective_tld_names.dat"; dns {{ nameserver = ["127.0.0.1:{dns_port}"]; }}
}}
logging {{ type = "file"; filename = "{folder}/log"; level = "error"; }}
actions {{ reject = 100; }}
group "statistics" {{ symbols {{ BAYES_SPAM {{ weight = 1; }} BAYES_HAM {{ weight = -1; }} }} }}
classifier "bayes" {{
  tokenizer {{ name = "osb"; }}
  backend = "redis"; servers = "{folder}/redis"; new_schema = true; min_tokens = 11; min_learns = 0;
  statfile {{ symbol = "BAYES_HAM"; spam = false; }}
  statfile {{ symbol = "BAYES_SPAM"; spam = true; }}
}}
worker "controller" {{ bind_socket = "{folder}/socket mode=0666"; count = 1; }}
"""


@contextmanager
def ours(ham, spam, method="auto"):
    model = textnb.train(ham + spam, ["ham"] * len(ham) + ["spam"] * len(spam), method=method, jobs=1)
    yield partial(our_verdicts, model)


def our_verdicts(model, messages):
    results = model.classify(messages)
    rows = zip(results.labels, results.log_odds, results.status, strict=True)
    return [(odds if label == "spam" else -odds, label if status == "ok" else "unsure") for label, odds, status in rows]


@contextmanager
def bogofilter(ham, spam):
    """At its defaults, which call a message spam from 0.99 and ham up to 0.45."""
    with tempfile.TemporaryDirectory() as folder:

        def call(flag, messages):
            command = ["bogofilter", "-C", "-d", folder, "-e", "-M", flag]
            return subprocess.run(command, input=b"".join(messages), capture_output=True, check=True).stdout

        def judge(messages):
            scores = list(map(float, call("-TT", messages).split()))
            assert len(scores) == len(messages)
            return list(map(_with_verdict, scores))

        call("-n", ham)
        call("-s", spam)
        yield judge


@contextmanager
def rspamd(ham, spam):
    """Its Bayes classifier gives no verdict of its own, so bogofilter's cutoffs are applied to its probability."""
    with tempfile.TemporaryDirectory() as folder, _rspamd_server(Path(folder)) as address:
        for path, messages in (("learnham", ham), ("learnspam", spam)):
            for message in messages:
                _post(address, path, message)
        yield lambda messages: [_with_verdict(_bayes(_post(address, "checkv2", each))) for each in messages]


@contextmanager
def _rspamd_server(folder):
    with socket.socket(type=socket.SOCK_DGRAM) as dns:
        dns.bind(("127.0.0.1", 0))
        (folder / "conf").write_text(RSPAMD_CONFIGURATION.format(folder=folder, dns_port=dns.getsockname()[1]))
        command = ["rspamd", "--no-fork", "-c", folder / "conf", f"--var=DBDIR={folder}"]
        if os.geteuid() == 0:
            shutil.chown(folder, "_rspamd")
            command += ["-u", "_rspamd", "-g", "_rspamd"]
        redis = ["redis-server", "--port", "0", "--unixsocket", folder / "redis", "--unixsocketperm", "666"]
        with _running([*redis, "--save", "", "--dir", folder], folder / "redis"), _running(command, folder / "socket"):
            yield str(folder / "socket")


@contextmanager
def _running(command, address):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not address.exists():
                assert server.poll() is None, f"{command[0]} did not start"
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def _post(address, path, message):
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as reply:
        connection.connect(address)
        connection.sendall(
            b"POST /%b HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (path.encode(), len(message), message)
        )
        return reply.read().partition(b"\r\n\r\n")[2]


def _bayes(reply):
    """Each symbol has the probability of its own class, as in "99.52%". Neither is given near one half."""
    symbols = json.loads(reply)["symbols"]
    for name, is_spam in (("BAYES_SPAM", True), ("BAYES_HAM", False)):
        if name in symbols:
            probability = float(symbols[name]["options"][0].rstrip("%")) / 100
            return probability if is_spam else 1 - probability
    return 0.5


def _with_verdict(probability):
    return probability, "spam" if probability >= 0.99 else "ham" if probability <= 0.45 else "unsure"
