"""`blend`, `logistic` and `--multi-label`, beside scikit-learn's linear SVM and logistic regression on tf-idf bigrams.

Sections: corpora, embedded, tags, large.
"""

import pickle

import numpy as np
from harness import CORPORA, TEXTNB, arguments, corpus, peak_megabytes, python, run, table
from peers import large
from sklearn.metrics import f1_score

import textnb

EMBEDDING = "Xenova/all-MiniLM-L6-v2"
# Arguments: the data, the model to write, and "svm", "logistic" or "tags".
SKLEARN = """
import gzip, json, pickle, sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
source, output, kind = sys.argv[1:]
with (gzip.open if source.endswith(".gz") else open)(source, "rb") as file:
    texts, labels = zip(*((record["text"], record["label"]) for record in map(json.loads, file)))
model = {"svm": LinearSVC(), "logistic": LogisticRegression(C=100), "tags": OneVsRestClassifier(LinearSVC())}[kind]
labels = MultiLabelBinarizer().fit_transform(labels) if kind == "tags" else labels
pattern = r"[\\u3040-\\u30ff\\u3130-\\u318f\\u3400-\\u9fff\\uac00-\\ud7af!?%$]|[a-z0-9_]+"
vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=pattern)
pickle.dump(make_pipeline(vectorizer, model).fit(texts, labels), open(output, "wb"))
"""


def ours(options, source, *flags):
    """Return the model, the seconds that training took, and its megabytes."""
    path = options.work / "linear.tnb"
    seconds = run(TEXTNB, "train", source, "-o", path, *flags, repeats=options.repeats).seconds
    return textnb.load(path), seconds, path.stat().st_size / 1e6


def theirs(options, source, kind):
    path = options.work / "linear.pkl"
    seconds = run(*python(SKLEARN, source, path, kind), repeats=options.repeats).seconds
    return pickle.loads(path.read_bytes()), seconds, path.stat().st_size / 1e6


def training_file(options, name):
    return options.data / "text" / name / "train.jsonl.gz"


def accuracy(model, texts, truth):
    return 100 * float(np.mean(np.array(model.predict(texts)) == truth))


def corpora(options):
    for method, peer in (("blend", "svm"), ("logistic", "logistic")):
        rows = []
        for name in CORPORA:
            source, test = training_file(options, name), corpus(options.data, name, "test")
            pair = ours(options, source, "--method", method), theirs(options, source, peer)
            models, seconds, sizes = zip(*pair, strict=True)
            rows.append([*(accuracy(model, *test) for model in models), *seconds, *sizes])
        rows.append(np.mean(rows, axis=0).tolist())
        named = [[name, *row] for name, row in zip([*CORPORA, "**mean**"], rows, strict=True)]
        header = ["", "Accuracy, %", "scikit-learn", "Train, s", "scikit-learn", "Model, MB", "scikit-learn"]
        table(f"{method}, and scikit-learn's {peer}", header, named)


def embedded(options):
    rows, test = [], corpus(options.data, "banking77", "test")
    for method in ("logistic", "blend"):
        model, _, size = ours(options, training_file(options, "banking77"), "--method", method, "--embed", EMBEDDING)
        rows.append([method, accuracy(model, *test), size])
    table(f"banking77 with {EMBEDDING}", ["", "Accuracy, %", "Model, MB"], rows)


def tags(options):
    source, (texts, sets) = (
        training_file(options, "reuters_multilabel"),
        corpus(options.data, "reuters_multilabel", "test"),
    )
    labels = sorted({label for row in corpus(options.data, "reuters_multilabel", "train")[1] for label in row})

    def matrix(rows):
        return [[label in row for label in labels] for row in rows]

    def scores(predicted):
        return [float(f1_score(matrix(sets), predicted, average=kind, zero_division=0)) for kind in ("micro", "macro")]

    rows = []
    for method in ("auto", "logistic", "blend"):
        model, *costs = ours(options, source, "--multi-label", "--method", method)
        rows.append([method, *scores(matrix(model.predict(texts))), *costs])
    pipeline, *costs = theirs(options, source, "tags")
    rows.append(["scikit-learn SVM", *scores(pipeline.predict(texts)), *costs])
    table("reuters_multilabel", ["", "Micro-F1", "Macro-F1", "Train, s", "Model, MB"], rows)


def large_inputs(options):
    """Each copy of a record gets a word of its own, as textnb would otherwise fit it only once."""
    rows, path = [], options.work / "linear.tnb"
    for name in ("long", "short"):
        source = options.work / f"{name}-distinct.jsonl"
        with large(options.data, options.work, name, "jsonl").open("rb") as lines:
            source.write_bytes(b"".join(b'%s n%d"}\n' % (line[:-3], number) for number, line in enumerate(lines)))
        for method in ("logistic", "blend"):
            train = TEXTNB, "train", source, "-o", path, "--method", method
            seconds, memory = run(*train).seconds, peak_megabytes(*train)
            classify = run(TEXTNB, "classify", "-m", path, source, stdout=options.work / "out.csv").seconds
            rows.append([name, method, seconds, round(memory), classify])
        rows.append([name, "scikit-learn SVM", theirs(options, source, "svm")[1], "", ""])
    table("About 100 MB", ["", "", "Train, s", "Memory, MB", "Classify, s"], rows)


if __name__ == "__main__":
    chosen = arguments(__doc__)
    sections = {"corpora": corpora, "embedded": embedded, "tags": tags, "large": large_inputs}
    for section in chosen.sections or sections:
        sections[section](chosen)
