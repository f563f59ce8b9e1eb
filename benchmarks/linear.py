"""`blend` and `logistic` beside scikit-learn's linear SVM on tf-idf bigrams; with `lda`, beside fastText on large text.

Sections: corpora, tags, large. To keep this to a few minutes, no time is the best of more than two runs.
"""

import json
import pickle
import random
import re
import timeit

import numpy as np
from accuracy import by_corpus
from harness import CORPORA, TEXTNB, arguments, corpus, peak_megabytes, python, run, table
from peers import CJK_PATTERN
from sklearn.metrics import f1_score

import textnb

# Arguments: the data, the model to write, the token pattern, and "tags" if the labels are lists.
SKLEARN = """
import gzip, json, pickle, sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
source, output, pattern, *tags = sys.argv[1:]
with (gzip.open if source.endswith(".gz") else open)(source, "rb") as file:
    texts, labels = zip(*((record["text"], record["label"]) for record in map(json.loads, file)))
model = OneVsRestClassifier(LinearSVC()) if tags else LinearSVC()
labels = MultiLabelBinarizer().fit_transform(labels) if tags else labels
vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=pattern)
pickle.dump(make_pipeline(vectorizer, model).fit(texts, labels), open(output, "wb"))
"""
LARGE = [("ag_news", 3), ("ag_news", 12), ("20newsgroups", 2)]  # a corpus, and how many variants of each text
# Its defaults leave out pairs and learn too slowly to come near the accuracy of the others.
FASTTEXT = "-wordNgrams", 2, "-epoch", 5, "-lr", 1, "-dim", 10, "-thread", 2


def ours(options, source, *flags):
    """Return the model, and the seconds that training took."""
    path = options.work / "linear.tnb"
    seconds = run(TEXTNB, "train", source, "-o", path, *flags, repeats=options.repeats).seconds
    return textnb.load(path), seconds


def svm(options, source, *tags):
    path = options.work / "linear.pkl"
    seconds = run(*python(SKLEARN, source, path, CJK_PATTERN, *tags), repeats=options.repeats).seconds
    return pickle.loads(path.read_bytes()), seconds


def training_file(options, name):
    return options.data / "text" / name / "train.jsonl.gz"


def accuracy(model, texts, truth):
    return 100 * float(np.mean(np.array(model.predict(texts)) == truth))


def microseconds_for_one(model):
    return 1e6 * min(timeit.repeat(lambda: model.predict(["Senate passes the budget"]), number=1, repeat=50))


def corpora(options):
    rows = []
    for name in CORPORA:
        source = training_file(options, name)
        test = corpus(options.data, name, "test")
        trained = [*(ours(options, source, "--method", how) for how in ("logistic", "blend")), svm(options, source)]
        models, seconds = zip(*trained, strict=True)
        rows.append([*(accuracy(model, *test) for model in models), *seconds, *map(microseconds_for_one, models)])
    header = [f"{what}, {unit}" for unit in ("%", "s", "µs") for what in ("`logistic`", "`blend`", "SVM")]
    title = "Test accuracy; training, whole process; one short text, in process"
    by_corpus(title, header, [1, 1, 1, 2, 2, 2, 0, 0, 0], rows)


def tags(options):
    name = "reuters_multilabel"
    source = training_file(options, name)
    (texts, sets) = corpus(options.data, name, "test")
    labels = sorted({label for row in corpus(options.data, name, "train")[1] for label in row})

    def matrix(rows):
        return [[label in row for label in labels] for row in rows]

    def scores(predicted):
        return [float(f1_score(matrix(sets), predicted, average=kind, zero_division=0)) for kind in ("micro", "macro")]

    rows = []
    for method in ("auto", "logistic", "blend"):
        model, seconds = ours(options, source, "--multi-label", "--method", method)
        rows.append([method, *scores(matrix(model.predict(texts))), seconds])
    pipeline, seconds = svm(options, source, "tags")
    rows.append(["scikit-learn SVM", *scores(pipeline.predict(texts)), seconds])
    table(name, ["", "Micro-F1", "Macro-F1", "Train, s"], rows)


def varied(options, name, variants):
    """Return texts that each lack a random seventh of their words, as textnb would fit exact copies only once."""
    chance = random.Random(0)
    records = [*zip(*corpus(options.data, name, "train"), strict=True)] * variants
    chance.shuffle(records)
    texts = [" ".join(word for word in text.split() if chance.random() > 1 / 7) for text, _ in records]
    return texts, [label for _, label in records]


def fasttext(options, train, test):
    """Return the accuracy, and the seconds to train and to classify. It is given text that is already tokenized."""
    paths = [options.work / f"varied-{split}.ft" for split in ("train", "test")]
    model = options.work / "varied"
    for path, (texts, labels) in zip(paths, (train, test), strict=True):
        words = (" ".join(re.findall(r"\w+", text.lower())) for text in texts)
        path.write_text("".join(f"__label__{label} {line}\n" for label, line in zip(labels, words, strict=True)))
    trained = run("fasttext", "supervised", "-input", paths[0], "-output", model, *FASTTEXT)
    classified = run("fasttext", "predict-prob", f"{model}.bin", paths[0], stdout=options.work / "out.txt")
    precision = run("fasttext", "test", f"{model}.bin", paths[1]).output.split()[3]
    return 100 * float(precision), trained.seconds, classified.seconds


def large(options):
    rows = []
    source = options.work / "varied.jsonl"
    path = options.work / "linear.tnb"
    for name, variants in LARGE:
        train = varied(options, name, variants)
        test = corpus(options.data, name, "test")
        source.write_text(
            "".join(json.dumps({"text": t, "label": label}) + "\n" for t, label in zip(*train, strict=True))
        )
        title = f"{name}, {source.stat().st_size / 1e6:.0f} MB"
        for method in ("logistic", "blend", "lda"):
            command = TEXTNB, "train", source, "-o", path, "--method", method
            trained = run(*command).seconds
            classified = run(TEXTNB, "classify", "-m", path, source, stdout=options.work / "out.txt").seconds
            memory = round(peak_megabytes(*command)) if name == LARGE[0][0] else ""
            rows.append([title, method, accuracy(textnb.load(path), *test), trained, classified, memory])
        rows.append([title, "fastText", *fasttext(options, train, test), ""])
        if (name, variants) == LARGE[0]:  # On the others it takes about a minute each.
            pipeline, seconds = svm(options, source)
            rows.append([title, "scikit-learn SVM", accuracy(pipeline, *test), seconds, "", ""])
    table("Large text, one run each", ["", "", "Test accuracy, %", "Train, s", "Classify it, s", "Training, MB"], rows)


if __name__ == "__main__":
    parsed = arguments(__doc__)
    parsed.repeats = min(parsed.repeats, 2)
    for section in (corpora, tags, large):
        if section.__name__ in parsed.sections or not parsed.sections:
            section(parsed)
