"""The peers of benchmarks/server.py, each behind the least handler that Starlette and uvicorn allow.

Arguments: the work folder. A peer is at /NAME, and answers with just a label and a probability for each record.
"""

import pickle
import re
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route


class Result(msgspec.Struct):
    label: object
    probability: float


_WORD = re.compile(r"\w+")


def tokenized(text):
    return " ".join(_WORD.findall(text.lower()))


def texts_of(body):
    return msgspec.json.decode(body)["texts"]


def scikit_learn(path):
    import numpy as np

    model, columns = pickle.loads(path.read_bytes())

    def classify(body):
        rows = [[row[name] for name in columns] for row in msgspec.json.decode(body)["rows"]] if columns else None
        probabilities = model.predict_proba(np.array(rows) if columns else texts_of(body))
        return map(Result, model.classes_[probabilities.argmax(1)].tolist(), probabilities.max(1).tolist())

    return classify


def fast_text(path):
    import fasttext

    model = fasttext.load_model(str(path))
    wanted = {"k": -1, "threshold": 0.5} if "tags" in path.name else {}

    def classify(body):
        labels, probabilities = model.predict(list(map(tokenized, texts_of(body))), **wanted)
        return map(Result, labels, (float(row[0]) if len(row) else 0.0 for row in probabilities))

    return classify


def vowpal_wabbit(path):
    from vowpalwabbit import Workspace

    model = Workspace(f"-i {path} -t --probabilities --quiet")

    def classify(body):
        rows = (model.predict(f"| {tokenized(text)}") for text in texts_of(body))
        return (Result(row.index(max(row)), max(row)) for row in rows)

    return classify


def bogofilter(path):
    """It stays running, and is given the name of a file for each request."""
    command = ["bogofilter", "-C", "-d", path, "-b", "-M", "-T"]
    message = path / "message"
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    file = message.open("wb", buffering=0)

    def classify(body):
        file.seek(0)
        file.truncate(file.write(body))
        process.stdin.write(b"%b\n" % bytes(message))
        process.stdin.flush()
        lines = (process.stdout.readline().decode().split() for _ in range(body.count(b"\nFrom ") + 1))
        return [Result(label, float(probability)) for *_, label, probability in lines]

    return classify


PEERS = {".sk": scikit_learn, ".ft": fast_text, ".vw": vowpal_wabbit, ".bogo": bogofilter}


@cache
def peer(name):
    path = Path(sys.argv[1], name)
    return PEERS[path.suffix](path)


async def handle(request):
    results = list(peer(request.path_params["name"])(await request.body()))
    return Response(msgspec.json.encode({"results": results}), media_type="application/json")


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print("listening on port", listener.getsockname()[1], file=sys.stderr, flush=True)
    application = Starlette(routes=[Route("/{name}", handle, methods=["POST"])])
    options = {"http": "httptools", "loop": "uvloop", "ws": "none", "lifespan": "off", "server_header": False}
    uvicorn.Server(uvicorn.Config(application, access_log=False, log_level="warning", **options)).run([listener])
