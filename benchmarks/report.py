"""`textnb report`: its time beside scikit-learn's cross-validation, how that grows, and the wrong labels it finds."""

import json
import random
from pathlib import Path

from harness import TEXTNB, arguments, corpus, python, run, table

CROSS_VAL_PREDICT = """
import json, sys
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
records = [json.loads(line) for line in open(sys.argv[1])]
texts, labels = [r["text"] for r in records], [r["label"] for r in records]
cross_val_predict(make_pipeline(CountVectorizer(), MultinomialNB()), texts, labels, cv=5)
"""


def write(path: Path, texts: list[str], labels: list[str]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"text": t, "label": y}) + "\n" for t, y in zip(texts, labels, strict=True))
    return path


def speed(options) -> None:
    rows, page = [], options.work / "report.html"
    for name in ("20newsgroups", "ag_news", "banking77", "bbc_news", "ko_nsmc", "sms_spam"):
        path = write(options.work / "report.jsonl", *corpus(options.data, name, "train"))
        text = run(TEXTNB, "report", path, repeats=options.repeats).seconds
        html = run(TEXTNB, "report", path, "--html", page, repeats=options.repeats).seconds
        peer = run(*python(CROSS_VAL_PREDICT, path), repeats=options.repeats).seconds
        rows.append([name, text, html, peer, page.stat().st_size / 1e6])
    table("The whole report, seconds", ["Corpus", "Text", "HTML", "cross_val_predict", "Page, MB"], rows)


def growth(options) -> None:
    """The added documents have their words shuffled, so that they are no copies and bring new pairs of words."""
    (texts, labels), draw, rows = corpus(options.data, "20newsgroups", "train"), random.Random(0), []
    for times in (1, 10):
        more = [" ".join(draw.sample(words, len(words))) for words in map(str.split, texts * (times - 1))]
        path, page = write(options.work / "report.jsonl", texts + more, labels * times), options.work / "report.html"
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
    changed, names = set(draw.sample(range(len(labels)), len(labels) // 20)), set(labels)
    wrong = [draw.choice(sorted(names - {label})) if row in changed else label for row, label in enumerate(labels)]
    results = json.loads(run(TEXTNB, "report", write(work / "report.jsonl", texts, wrong), "--format", "json").output)
    return sum(int(row["id"]) - 1 in changed for row in results["suspect_labels"][: len(changed)]) / len(changed)


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (speed, growth, suspects):
        if not options.sections or section.__name__ in options.sections:
            section(options)
