"""Gaussian models beside scikit-learn's. Sections: lsa, arrays, hub."""

import json
import tempfile

import harness
from harness import TEXTNB, python, run, table

MODEL = "Xenova/all-MiniLM-L6-v2"
ROWS = 200_000
COLUMNS = 384
CLASSES = 10

SKLEARN_LSA = """
import gzip, json, sys
from sklearn.decomposition import TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

train, test = ([json.loads(line) for line in gzip.open(path)] for path in sys.argv[1:])
model = make_pipeline(
    TfidfVectorizer(sublinear_tf=True, min_df=2), TruncatedSVD(256, random_state=0), Normalizer(),
    LinearDiscriminantAnalysis(solver="lsqr"),
).fit([record["text"] for record in train], [record["label"] for record in train])
print(model.score([record["text"] for record in test], [record["label"] for record in test]))
"""

ARRAYS = f"""
import resource, sys, time
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from textnb import LDA, QDA

random = np.random.default_rng(0)
y = np.arange({ROWS}) % {CLASSES}
X = random.standard_normal(({ROWS}, {COLUMNS}), dtype=sys.argv[2])
for label in range({CLASSES}):
    X[label::{CLASSES}] += random.normal(scale=0.1, size={COLUMNS})
model, before = eval(sys.argv[1]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
started = time.perf_counter()
accuracy = (model.fit(X, y).predict(X) == y).mean()
print(time.perf_counter() - started, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e3, accuracy)
"""
# The solvers that take a shrinkage; LDA's "svd" takes none, and is the slowest.
PEERS = {
    "LDA": [f"LinearDiscriminantAnalysis(solver='{solver}', shrinkage=0.1)" for solver in ("lsqr", "eigen")],
    "QDA": [f"QuadraticDiscriminantAnalysis({how})" for how in ("solver='eigen', shrinkage=0.1", "reg_param=0.1")],
}


def train_and_test(options, corpus, *flags, repeats=1):
    """Return the seconds to train and to classify the test set, and the accuracy in percent."""
    folder = options.data / "text" / corpus
    model = options.work / "dense.tnb"
    trained = run(TEXTNB, "train", folder / "train.jsonl.gz", "-o", model, *flags, repeats=repeats)
    tested = run(TEXTNB, "classify", "-m", model, folder / "test.jsonl.gz", "--format", "jsonl", repeats=repeats)
    pairs = zip(tested.output.splitlines(), harness.corpus(options.data, corpus, "test")[1], strict=True)
    right = [json.loads(line)["label"] == str(label) for line, label in pairs]
    return trained.seconds, tested.seconds, 100 * sum(right) / len(right)


def lsa(options):
    rows = []
    for corpus in ("bbc_news", "ag_news", "20newsgroups", "banking77", "reuters_r8"):
        paths = [options.data / "text" / corpus / f"{split}.jsonl.gz" for split in ("train", "test")]
        peer = run(*python(SKLEARN_LSA, *paths), repeats=options.repeats)
        *seconds, accuracy = train_and_test(options, corpus, "--method", "lda", repeats=options.repeats)
        rows.append(
            [corpus, accuracy, 100 * float(peer.output), sum(seconds), peer.seconds, peer.seconds / sum(seconds)]
        )
    header = ["Corpus", "textnb, %", "scikit-learn, %", "textnb, s", "scikit-learn, s", "Speed-up"]
    table("LSA and LDA: train and classify, whole processes", header, rows)


def arrays(options):
    def best(dtype, *models):
        runs = (run(*python(ARRAYS, model, dtype)) for model in models)
        return min(tuple(map(float, result.output.split())) for result in runs)

    rows = []
    for name, peers in PEERS.items():
        for dtype in ("float32", "float64"):
            ours = best(dtype, f"{name}(shrinkage=0.1)")
            theirs = best(dtype, *peers)
            rows.append(
                [f"{name}, {dtype}", ours[0], theirs[0], theirs[0] / ours[0], ours[1], theirs[1], ours[2], theirs[2]]
            )
    header = ["Model", "textnb, s", "scikit-learn, s", "Speed-up", "textnb, MB", "scikit-learn, MB"]
    title = f"One run each: fit and predict {ROWS:,} x {COLUMNS}, {CLASSES} classes; memory is that beyond the input"
    table(title, [*header, "textnb, accuracy", "scikit-learn, accuracy"], rows)


def hub(options):
    """The first method embeds the texts, and the others find them in the cache."""
    with tempfile.TemporaryDirectory() as folder:
        harness.ENVIRONMENT.setdefault("TEXTNB_CACHE", folder)
        rows = [
            [method, *train_and_test(options, "banking77", "--method", method, "--embed", MODEL)]
            for method in ("lda", "logistic", "qda", "blend")
        ]
    table(f"banking77 on {MODEL}", ["Method", "Train, s", "Classify, s", "Accuracy, %"], rows)


if __name__ == "__main__":
    parsed = harness.arguments(__doc__)
    parsed.repeats = min(parsed.repeats, 2)
    for section in (lsa, arrays, hub):
        if section.__name__ in parsed.sections or not parsed.sections:
            section(parsed)
