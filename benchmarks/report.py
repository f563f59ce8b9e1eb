"""`textnb report` and `textnb.evaluate` beside scikit-learn, how the time grows, and the wrong labels that it finds.

python benchmarks/report.py --data DIR [speed] [testing] [monitoring] [growth] [classes] [suspects]
"""

import json
import pickle
import random
import timeit
from functools import partial
from pathlib import Path

from harness import TEXTNB, arguments, corpus, peak_megabytes, python, run, table
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import textnb

READ = """
import json, sys
records = [json.loads(line) for line in open(sys.argv[1])]
texts, labels = [r["text"] for r in records], [r["label"] for r in records]
"""
CROSS_VAL_PREDICT = """
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
cross_val_predict(make_pipeline(CountVectorizer(), MultinomialNB()), texts, labels, cv=5)
"""
LOAD = "import pickle; model = pickle.load(open(sys.argv[2], 'rb'))"
METRICS = """
from sklearn.metrics import classification_report, confusion_matrix, roc_auc_score
chances = model.predict_proba(texts)
said = model.classes_[chances.argmax(axis=1)]
classification_report(labels, said, zero_division=0), confusion_matrix(labels, said)
roc_auc_score(labels, chances[:, 1] if chances.shape[1] == 2 else chances, multi_class="ovr")
"""
COUNT_PREDICTIONS = """
import collections, json, pickle, sys
model = pickle.load(open(sys.argv[2], "rb"))
print(collections.Counter(model.predict([json.loads(line)["text"] for line in open(sys.argv[1])])))
"""
TINY = "sms_spam", 100


def first(options, name: str, most: int | None, split: str) -> tuple[list[str], list[str]]:
    texts, labels = corpus(options.data, name, split)
    return texts[:most], labels[:most]


def page_seconds(options, *command: object) -> float:
    """Time the report with its page, which is the slowest of its formats."""
    return run(TEXTNB, "report", *command, "--html", options.work / "report.html", repeats=options.repeats).seconds


def write(path: Path, texts: list[str], labels: list, key: str = "label") -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"text": t, key: y}) + "\n" for t, y in zip(texts, labels, strict=True))
    return path


def speed(options) -> None:
    rows = []
    whole = ("20newsgroups", "ag_news", "banking77", "bbc_news", "ko_nsmc", "sms_spam")
    for name, most in (TINY, *((name, None) for name in whole)):
        texts, labels = first(options, name, most, "train")
        path = write(options.work / "report.jsonl", texts, labels)
        ours = page_seconds(options, path)
        peer = run(*python(READ + CROSS_VAL_PREDICT, path), repeats=options.repeats).seconds
        rows.append([name, len(texts), ours, peer, peer / ours, (options.work / "report.html").stat().st_size / 1e6])
    header = ["Corpus", "Documents", "textnb", "cross_val_predict", "Ratio", "Page, MB"]
    table("The whole report, seconds", header, rows)


def testing(options) -> None:
    commands = []
    calls = []
    ours = options.work / "report.tnb"
    theirs = options.work / "report.pickle"
    for name, most in (TINY, ("banking77", None), ("ko_nsmc", None), ("20newsgroups", None)):
        training = first(options, name, most, "train")
        texts, labels = first(options, name, most, "test")
        model = textnb.train(*training)
        peer = make_pipeline(CountVectorizer(), MultinomialNB()).fit(*training)
        model.save(ours)
        theirs.write_bytes(pickle.dumps(peer))
        path = write(options.work / "report.jsonl", texts, labels)
        seconds = page_seconds(options, "-m", ours, path)
        whole = run(*python(READ + LOAD + METRICS, path, theirs), repeats=options.repeats).seconds
        commands.append([name, len(texts), seconds, whole, whole / seconds])
        timers = (
            timeit.Timer(partial(textnb.evaluate, model, texts, labels)),
            timeit.Timer(METRICS, globals={"model": peer, "texts": texts, "labels": labels}),
        )
        own, other = (min(timer.repeat(options.repeats, 1)) for timer in timers)
        calls.append([name, len(texts), own, other, other / own])
    header = ["Corpus", "Documents", "textnb", "scikit-learn", "Ratio"]
    table("report -m beside a pickled pipeline's probabilities and metrics, seconds", header, commands)
    table("The same in a running process, seconds", [*header[:2], "textnb.evaluate", "scikit-learn", "Ratio"], calls)


def monitoring(options) -> None:
    """Numbered film reviews, so that they are no copies. The peer only counts a pipeline's predictions."""
    training = corpus(options.data, "mr", "train")
    new, old, theirs = (options.work / name for name in ("new.tnb", "old.tnb", "report.pickle"))
    textnb.train(*training).save(new)
    textnb.train(*training, method="multinomial").save(old)
    theirs.write_bytes(pickle.dumps(make_pipeline(CountVectorizer(), MultinomialNB()).fit(*training)))
    pairs = list(zip(*corpus(options.data, "mr", "test"), strict=True))
    rows = []
    for count in (1_000, 30_000, 300_000):
        texts, labels = zip(*random.Random(0).choices(pairs, k=count), strict=True)
        texts = [f"{text} {number}" for number, text in enumerate(texts)]
        labelled = write(options.work / "report.jsonl", texts, labels)
        feed = write(options.work / "feed.jsonl", texts, [None] * count, key="note")
        calls = [
            (TEXTNB, "report", "-m", new, feed),
            (TEXTNB, "report", "-m", new, feed, "--review", options.work / "review.csv"),
            (TEXTNB, "report", "-m", old, "-m", new, labelled),
            (TEXTNB, "classify", "-m", new, feed),
            python(COUNT_PREDICTIONS, feed, theirs),
        ]
        rows.append(
            [count, *(run(*call, repeats=options.repeats).seconds for call in calls), peak_megabytes(*calls[0])]
        )
    header = ["Documents", "No labels, s", "With --review, s", "Two models, s", "classify, s", "scikit-learn, s"]
    table("report -m on new data", [*header, "No labels, MB"], rows)


def classes(options) -> None:
    draw = random.Random(0)

    def records(words: int) -> tuple[list[str], list[str]]:
        labels = [f"c{number % 5_000}" for number in range(20_000)]
        texts = [
            [label if draw.random() < 0.4 else f"w{draw.randrange(3_000)}" for _ in range(words)] for label in labels
        ]
        return list(map(" ".join, texts)), labels

    model = options.work / "report.tnb"
    textnb.train(*records(6)).save(model)
    call = TEXTNB, "report", "-m", model, write(options.work / "report.jsonl", *records(4)), "--format", "json"
    table("report -m on 1 MB with 5,000 classes", ["Seconds", "MB"], [[run(*call).seconds, peak_megabytes(*call)]])


def growth(options) -> None:
    """The added documents have their words shuffled, so that they are no copies and bring new pairs of words."""
    texts, labels = corpus(options.data, "20newsgroups", "train")
    draw = random.Random(0)
    rows = []
    for times in (1, 10):
        more = [" ".join(draw.sample(words, len(words))) for words in map(str.split, texts * (times - 1))]
        path = write(options.work / "report.jsonl", texts + more, labels * times)
        page = options.work / "report.html"
        seconds = run(TEXTNB, "report", path, "--html", page, repeats=options.repeats).seconds
        rows.append([len(texts) * times, seconds, page.stat().st_size / 1e6])
    table("Ten times 20newsgroups", ["Documents", "Seconds", "Page, MB"], rows)


def suspects(options) -> None:
    rows = []
    for name in ("bbc_news", "20newsgroups", "banking77", "sms_spam"):
        texts, labels = corpus(options.data, name, "train")
        shares = [found_share(options.work, texts, labels, random.Random(seed)) for seed in range(options.repeats)]
        rows.append([name, len(labels) // 20, 100 * sum(shares) / len(shares), 100 * min(shares)])
    table(
        "With 5% of labels changed, the share of as many top suspects that were",
        ["Corpus", "Changed", "Mean, %", "Worst, %"],
        rows,
    )


def found_share(work: Path, texts: list[str], labels: list[str], draw: random.Random) -> float:
    changed = set(draw.sample(range(len(labels)), len(labels) // 20))
    names = set(labels)
    wrong = [draw.choice(sorted(names - {label})) if row in changed else label for row, label in enumerate(labels)]
    results = json.loads(run(TEXTNB, "report", write(work / "report.jsonl", texts, wrong), "--format", "json").output)
    return sum(int(row["id"]) - 1 in changed for row in results["suspect_labels"][: len(changed)]) / len(changed)


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (speed, testing, monitoring, growth, classes, suspects):
        if not options.sections or section.__name__ in options.sections:
            section(options)
