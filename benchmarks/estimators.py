"""The estimators beside scikit-learn's, in one process, on tiny and large input. Sections: counts, numbers, texts."""

import timeit
import warnings

import numpy as np
from harness import arguments, corpus, table
from sklearn import linear_model, naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import textnb

TINY = 100
HEADER = [
    "", "Input", "Fit and predict, ms", "scikit-learn's over ours", "Predict one, ms", "scikit-learn's over ours",
    "Accuracy, %", "scikit-learn",
]  # fmt: skip


def milliseconds(options, call):
    """Return the best of some runs. A quick call is repeated for a twentieth of a second, and a slow one not at all."""
    first = timeit.timeit(call, number=1)
    number = int(0.05 / first) + 1
    return 1e3 * (first if first > 2 else min(timeit.repeat(call, number=number, repeat=options.repeats)) / number)


def compared(options, name, size, models, X, y, test, truth):
    def measured(model):
        whole = milliseconds(options, lambda: model.fit(X, y).predict(test))
        first = test[:1]
        return whole, milliseconds(options, lambda: model.predict(first)), 100 * model.score(test, truth)

    ours, theirs = map(measured, models)
    return [name, size, ours[0], theirs[0] / ours[0], ours[1], theirs[1] / ours[1], ours[2], theirs[2]]


def text_splits(options):
    """Yield a name, then the texts and labels to train on, then those to test on."""
    for name, rows in (("ag_news", TINY), ("ag_news", None), ("20newsgroups", None)):
        splits = []
        for split in ("train", "test"):
            texts, labels = corpus(options.data, name, split)
            order = np.random.default_rng(0).permutation(len(texts))[:rows]
            splits += [[texts[row] for row in order], np.array(labels)[order]]
        yield f"{rows} of {name}" if rows else name, *splits


def counts(options):
    rows = []
    for size, texts, y, test, truth in text_splits(options):
        for vectorizer, names in (
            (CountVectorizer(), ("MultinomialNB", "ComplementNB", "BernoulliNB")),
            (TfidfVectorizer(), ("LogisticRegression",)),
        ):
            data = vectorizer.fit_transform(texts), y, vectorizer.transform(test), truth
            for name in names:
                peer = getattr(naive_bayes, name, None) or getattr(linear_model, name)
                rows.append(compared(options, name, size, (getattr(textnb, name)(), peer()), *data))
    table("On sparse rows: counts, or tf-idf for LogisticRegression", HEADER, sorted(rows, key=lambda row: row[0]))


def numbers(options):
    rows = []
    random = np.random.default_rng(0)
    for count, columns, classes in ((TINY, 4, 3), (500_000, 10, 2), (50_000, 384, 10)):
        y = np.arange(2 * count) % classes
        X = random.normal(size=(2 * count, columns)) + random.normal(size=(classes, columns))[y] * 2 / columns**0.5
        data = X[:count], y[:count], X[count:], y[count:]
        for name, models in {
            "GaussianNB": (textnb.GaussianNB(), naive_bayes.GaussianNB()),
            "GaussianNB(shrinkage=0)": (textnb.GaussianNB(shrinkage=0), naive_bayes.GaussianNB()),
            "LogisticRegression": (textnb.LogisticRegression(), linear_model.LogisticRegression()),
        }.items():
            rows.append(compared(options, name, f"{count:,} x {columns}, {classes} classes", models, *data))
    table("On dense rows", HEADER, sorted(rows, key=lambda row: row[0]))


def texts(options):
    models = textnb.TextClassifier(), make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB())
    rows = [compared(options, "TextClassifier", size, models, *data) for size, *data in text_splits(options)]
    table("On texts, beside CountVectorizer and MultinomialNB", HEADER, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parsed = arguments(__doc__)
    for section in (counts, numbers, texts):
        if section.__name__ in parsed.sections or not parsed.sections:
            section(parsed)
