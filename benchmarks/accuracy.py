"""Accuracy and calibration of the default method, beside scikit-learn's Naive Bayes.

Sections: corpora, typos, few, timings.
"""

import random
import re

import numpy as np
from harness import CORPORA, TEXTNB, arguments, corpus, python, run, table
from peers import SKLEARN_TRAIN
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import textnb

DRAWS = 10


def measures(probabilities, labels, truth):
    """Return the accuracy, and the calibration error of the top label over 15 bins."""
    right = np.array(labels)[probabilities.argmax(axis=1)] == np.array(truth)
    confidence = probabilities.max(axis=1)
    gaps = np.bincount(np.minimum(confidence * 15, 14).astype(int), confidence - right)
    return 100 * right.mean(), np.abs(gaps).sum() / len(truth)


def with_typos(texts, rate=0.3):
    """Drop, double or swap a letter in this share of the words of over three letters."""
    generator = random.Random(0)

    def slip(match):
        word = match[0]
        if generator.random() >= rate:
            return word
        at = generator.randrange(len(word) - 1)
        first, second = word[at : at + 2]
        return word[:at] + generator.choice([second, first + first + second, second + first]) + word[at + 2 :]

    return [re.sub(r"[A-Za-z]{4,}", slip, text) for text in texts]


def by_corpus(title, header, digits, rows):
    """Print a row for each corpus, and their mean."""
    rows = [*rows, np.mean(rows, axis=0)]
    cells = [[f"{value:.{places}f}" for value, places in zip(row, digits, strict=True)] for row in rows]
    table(title, ["Corpus", *header], [[name, *row] for name, row in zip([*CORPORA, "**Mean**"], cells, strict=True)])


def corpora(options):
    rows = []
    path = options.work / "m.tnb"
    for name in CORPORA:
        training = corpus(options.data, name, "train")
        texts, truth = corpus(options.data, name, "test")
        model = textnb.train(*training)
        model.save(path)
        pipeline = make_pipeline(CountVectorizer(), MultinomialNB()).fit(*training)
        accuracy, error = measures(model.predict_proba(texts), model.labels, truth)
        exported, _ = measures(model.frozen().predict_proba(texts), model.labels, truth)
        theirs = measures(pipeline.predict_proba(texts), pipeline.classes_, truth)
        announced = 100 * model.inspect(top=0)["held_out_accuracy"]
        rows.append([accuracy, announced, exported, error, path.stat().st_size / 1e6, *theirs])
    header = ["`auto`", "Announced", "Exported to 5 MB", "Calibration error", "File, MB", "scikit-learn", "Its error"]
    by_corpus("Test sets, no flags", header, (1, 1, 1, 3, 1, 1, 3), rows)


def typos(options):
    training = corpus(options.data, "banking77", "train")
    texts, truth = corpus(options.data, "banking77", "test")
    rows = []
    for flags, settings in [("`auto`", {}), ("`auto --no-subwords`", {"subwords": False})]:
        model = textnb.train(*training, **settings)
        rows.append([flags, *(f"{100 * model.score(each, truth):.1f}" for each in (texts, with_typos(texts)))])
    table("banking77", ["", "As written", "With typos"], rows)


def few(options):
    rows = []
    for name in CORPORA:
        texts, labels = corpus(options.data, name, "train")
        test = corpus(options.data, name, "test")
        accuracies = []
        for seed in range(DRAWS):
            order = np.random.default_rng(seed).permutation(len(texts))
            shuffled = np.array(labels)[order]
            chosen = np.concatenate([order[shuffled == label][:5] for label in np.unique(labels)])
            accuracies.append(
                textnb.train([texts[row] for row in chosen], [labels[row] for row in chosen]).score(*test)
            )
        rows.append([100 * np.mean(accuracies)])
    by_corpus(f"Five records a class, mean of {DRAWS} draws", ["`auto`"], (1,), rows)


def timings(options):
    rows = []
    for name in CORPORA:
        source = options.data / "text" / name / "train.jsonl.gz"
        commands = (
            (TEXTNB, "train", source, "-o", options.work / "m.tnb"),
            python(SKLEARN_TRAIN, source, options.work / "sk.pkl"),
        )
        rows.append([run(*command, repeats=options.repeats).seconds for command in commands])
    by_corpus("Seconds to train", ["`auto`", "scikit-learn"], (2, 2), rows)


if __name__ == "__main__":
    parsed = arguments(__doc__)
    for section in (corpora, typos, few, timings):
        if section.__name__ in (parsed.sections or [section.__name__]):
            section(parsed)
