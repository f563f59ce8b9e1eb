"""Dense models beside scikit-learn's, and embedding beside fastembed. Sections: lsa, arrays, hub, blend, embedding."""

import json
import os
import sys
import tempfile

import harness
import numpy as np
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
# Each prints the seconds and the CPU seconds that embedding took, once the model was loaded, and saves the vectors.
EMBED = """
import json, sys, time
import numpy as np

folder, texts = sys.argv[1], json.load(open(sys.argv[2]))
{load}
embed(["warm up"])
started = time.perf_counter(), time.process_time()
vectors = embed(texts)
print(time.perf_counter() - started[0], time.process_time() - started[1])
np.save(sys.argv[3], vectors)
"""
OURS = """
from textnb.features.embeddings.pretrained import Encoder
encoder = Encoder.find(folder)
embed = lambda texts: encoder.embed(texts, keep=False)
"""
FASTEMBED = """
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
TextEmbedding.add_custom_model("same", PoolingType.MEAN, True, ModelSource(hf="same/files"), 384, "onnx/model.onnx")
model = TextEmbedding("same", specific_model_path=folder)
model.model.tokenizer.enable_truncation(256)  # the model's own limit, as textnb has it
model.model.tokenizer.enable_padding()  # to the longest text of a batch, not to a fixed length
embed = lambda texts: np.stack(list(model.embed(texts, batch_size={batch})))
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


def blend(options):
    """This embeds 26,000 long texts, which takes many minutes."""
    flags = "--method", "blend", "--embed", MODEL
    rows = [[name, train_and_test(options, name, *flags)[-1]] for name in ("reuters_r8", "20newsgroups")]
    table(f"`blend` on {MODEL}", ["Corpus", "Accuracy, %"], rows)


def embedding(options):
    """FASTEMBED_PYTHON may name another Python that has fastembed."""
    from textnb.features.embeddings.hub import cached_folder
    from textnb.features.embeddings.pretrained import Encoder

    peer_python = os.environ.get("FASTEMBED_PYTHON", sys.executable)
    encoder = Encoder.find(MODEL)
    files = cached_folder(encoder.source, encoder.revision, encoder.weights), options.work / "texts.json"
    saved = options.work / "ours.npy", options.work / "theirs.npy"

    def timed(interpreter, load, output):
        return list(map(float, run(interpreter, "-c", EMBED.format(load=load), *files, output).output.split()))

    rows = []
    for corpus, count in [("banking77", 1000), ("ag_news", 400), ("bbc_news", 100)]:
        files[1].write_text(json.dumps(harness.corpus(options.data, corpus, "test")[0][:count]))
        ours = timed(sys.executable, OURS, saved[0])
        theirs = np.min([timed(peer_python, FASTEMBED.format(batch=size), saved[1]) for size in (8, 256)], axis=0)
        difference = np.abs(np.load(saved[0]) - np.load(saved[1])).max()
        rows.append([corpus, count / ours[0], count / theirs[0], count / ours[1], count / theirs[1], float(difference)])
    header = ["Corpus", "textnb, texts/s", "fastembed, texts/s", "textnb, texts/CPU s", "fastembed, texts/CPU s"]
    table(f"Embedding with the same files of {MODEL}", [*header, "Largest difference"], rows)


if __name__ == "__main__":
    parsed = harness.arguments(__doc__)
    parsed.repeats = min(parsed.repeats, 2)
    for section in (lsa, arrays, hub, blend, embedding):
        if section.__name__ in parsed.sections or not parsed.sections:
            section(parsed)
