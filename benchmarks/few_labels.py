"""Training from a few labels or from class names, and a pool of unlabelled texts.

Sections: labels, embedded, names, other, more, learning, constants, timings. Naming corpora as well limits it to them.
"""

import csv
import random
from functools import cache
from unittest import mock

import harness
import numpy as np
from few_labels_peers import SELF_TRAINING_SCRIPT, embedding_peers, lsa_peers
from harness import TEXTNB, peak_megabytes, python, run, table
from sklearn.metrics import f1_score

import textnb
from textnb.decide import guesses
from textnb.decide.metrics import Reliability
from textnb.training.unlabelled import features, first_guess, self_training

MODEL = "Xenova/all-MiniLM-L6-v2"
DRAWS = range(5)
POOL = 12_000
# Embedding is slow, so these pools are smaller, and so is the largest test set.
EMBEDDED = {
    "ag_news": 6_000,
    "banking77": POOL,
    "bbc_news": POOL,
    "mr": 4_000,
    "reuters_r8": 3_000,
    "trec_questions": POOL,
}
EMBEDDED_TESTS = 4_000
NAMES = {
    "ag_news": {
        "Business": "business",
        "Sci/Tech": "science technology",
        "Sports": "sports",
        "World": "world politics",
    },
    "bbc_news": {"tech": "technology"},
    "banking77": {},
}  # Any other class is described by its label.
TWO_OF_BBC = {"tech": "software, gadgets, the internet", "politics": "government, elections"}
CONSTANTS = [
    (self_training, "_SHARES", [(1.0,), (0.5, 1.0), tuple(np.arange(1, 11) / 10)]),
    (self_training, "_LABELLED_WEIGHT", [1, 50]),
    (self_training, "_ALPHA", [0.05, 2]),
    (first_guess, "_PENALTY", [0.01, 1]),
    (features, "_DIMENSIONS", [30, 300]),
    (guesses, "_AGREEMENT_POWER", [2, 10]),
    (guesses, "_PRIOR_SPREAD", [0.3, 3]),
]


@cache
def shuffled(data, corpus, split, most=None):
    records = list(zip(*harness.corpus(data, corpus, split), strict=True))
    random.Random(0).shuffle(records)
    return tuple(map(list, zip(*records[:most], strict=True)))


def draw(labels, seed, each=5):
    """Return the positions of a few records of each class."""
    generator = np.random.default_rng(seed)
    members = (np.flatnonzero(np.array(labels) == label) for label in sorted(set(labels)))
    return np.concatenate([generator.permutation(rows)[:each] for rows in members])


def picked(records, rows):
    return [[column[row] for row in rows] for column in records]


def tested(model, texts, labels):
    """Return the accuracy in percent, and the calibration error."""
    predictions = model.classify(texts)
    right = np.array(predictions.labels) == np.array(labels)
    return 100 * right.mean(), Reliability.of(predictions.probabilities.max(axis=1), right).error


def with_and_without(pool, test, rows, **settings):
    """Return the accuracy from the labels alone, then the accuracy and calibration error with the pool."""
    few = picked(pool, rows)
    alone = tested(textnb.train(*few, jobs=1, **settings), *test)[0]
    return alone, *tested(textnb.train(*few, unlabelled=pool[0], jobs=1, **settings), *test)


def chosen(options, corpora):
    return [corpus for corpus in corpora if corpus in options.sections] or corpora


def with_mean(rows):
    return [*rows, ["**mean**", *np.mean([row[1:] for row in rows], axis=0)]]


def labels(options):
    rows = []
    for corpus in chosen(options, harness.CORPORA):
        pool, test = shuffled(options.data, corpus, "train", POOL), shuffled(options.data, corpus, "test")
        draws = [draw(pool[1], seed) for seed in DRAWS]
        ours = np.mean([with_and_without(pool, test, rows) for rows in draws], axis=0)
        rows.append([corpus, *ours, *lsa_peers(pool, test, draws)])
    header = ["Corpus", "Labels alone, %", "With the pool, %", "Calibration error"]
    table("Five labels a class", [*header, "SelfTrainingClassifier, %", "LabelSpreading, %"], with_mean(rows))


def embedded(options):
    rows = []
    for corpus in chosen(options, EMBEDDED):
        pool = shuffled(options.data, corpus, "train", EMBEDDED[corpus])
        test = shuffled(options.data, corpus, "test", EMBEDDED_TESTS)
        draws = [draw(pool[1], seed) for seed in DRAWS]
        ours = np.mean([with_and_without(pool, test, rows, embed=MODEL) for rows in draws], axis=0)
        rows.append([corpus, *ours, *embedding_peers(MODEL, pool, test, draws)])
    header = ["Corpus", "Labels alone, %", "With the pool, %", "Calibration error", "LogisticRegression, %"]
    table(f"Five labels a class, {MODEL}", [*header, "SelfTrainingClassifier, %", "LabelSpreading, %"], with_mean(rows))


def parts_of(texts):
    """Yield random nine tenths of a pool: with no labels to draw, this is what varies."""
    return (random.Random(seed).sample(texts, len(texts) * 9 // 10) for seed in DRAWS)


def names(options):
    rows = []
    for corpus in chosen(options, NAMES):
        row = [corpus]
        for most, tests, settings in [(POOL, None, {}), (EMBEDDED[corpus], EMBEDDED_TESTS, {"embed": MODEL})]:
            texts, classes = shuffled(options.data, corpus, "train", most)
            describe = {label: label.replace("_", " ") for label in classes} | NAMES[corpus]
            models = (textnb.train(unlabelled=pool, describe=describe, jobs=1, **settings) for pool in parts_of(texts))
            row.extend(np.mean([tested(model, *shuffled(options.data, corpus, "test", tests)) for model in models], 0))
        rows.append(row)
    table(
        "Class names alone", ["Corpus", "No download, %", "Calibration error", "MiniLM, %", "Calibration error"], rows
    )


def other(options):
    texts, classes = shuffled(options.data, "bbc_news", "test")
    truth = [label if label in TWO_OF_BBC else "neither" for label in classes]
    rows = []
    for name, settings in [("No download", {}), ("MiniLM", {"embed": MODEL})]:
        pools = parts_of(shuffled(options.data, "bbc_news", "train")[0])
        models = [textnb.train(unlabelled=p, describe=TWO_OF_BBC, other="neither", jobs=1, **settings) for p in pools]
        scores = [f1_score(truth, model.predict(texts), average="macro") for model in models]
        rows.append([name, np.mean(scores), min(scores), np.mean([tested(m, texts, truth)[1] for m in models])])
    table("bbc_news as tech, politics and neither", ["", "Macro-F1", "Worst draw", "Calibration error"], rows)


def more(options):
    """Does the pool do harm once there are more labels? One draw."""
    rows = []
    for corpus in chosen(options, harness.CORPORA):
        pool, test = shuffled(options.data, corpus, "train", POOL), shuffled(options.data, corpus, "test")
        results = [with_and_without(pool, test, draw(pool[1], 0, each))[:2] for each in (25, 100)]
        rows.append([corpus, *results[0], *results[1]])
    header = ["Corpus", "25 alone, %", "25 and the pool, %", "100 alone, %", "100 and the pool, %"]
    table("More labels a class", header, with_mean(rows))


def learning(options):
    """Label 300 more texts of the pool, and give them to `learn` or train again. One draw."""
    rows = []
    for corpus in chosen(options, harness.CORPORA):
        pool, test = shuffled(options.data, corpus, "train", POOL), shuffled(options.data, corpus, "test")
        few = draw(pool[1], 0)
        model = textnb.train(*picked(pool, few), unlabelled=pool[0], jobs=1)
        before = tested(model, *test)[0]
        model.learn(*picked(pool, range(300)), relabel=True, jobs=1)
        again = textnb.train(*picked(pool, np.union1d(few, range(300))), unlabelled=pool[0], jobs=1)
        rows.append([corpus, before, *tested(model, *test), tested(again, *test)[0]])
    header = ["Corpus", "Before, %", "After `learn`, %", "Calibration error", "Trained again, %"]
    table("300 more labels", header, with_mean(rows))


def constants(options):
    """Change one constant at a time. This tests on a fifth of the training set, so that it may guide choices."""

    def results():
        for corpus in chosen(options, harness.CORPORA):
            records = shuffled(options.data, corpus, "train", POOL)
            cut = len(records[0]) * 4 // 5
            pool, test = [column[:cut] for column in records], [column[cut:] for column in records]
            yield from (with_and_without(pool, test, draw(pool[1], seed))[1:] for seed in (100, 101))

    rows = [["as they are", "", *np.mean(list(results()), axis=0)]]
    for module, name, values in CONSTANTS:
        for value in values:
            with mock.patch.object(module, name, value):
                rows.append([name, str(np.round(value, 2)), *np.mean(list(results()), axis=0)])
    table("Constants", ["Constant", "Value", "Accuracy, %", "Calibration error"], rows)


def timings(options):
    texts, classes = shuffled(options.data, "ag_news", "train")
    few = write(
        options.work / "few.csv", ["text", "label"], zip(*picked((texts, classes), draw(classes, 0)), strict=True)
    )
    rows = []
    for size in (len(texts), 100_000, 1_000_000):
        distinct = ([f"{texts[row % len(texts)]} {row // len(texts) or ''}"] for row in range(size))
        feed = write(options.work / "feed.csv", ["text"], distinct)
        command = TEXTNB, "train", few, "--unlabelled", feed, "-o", options.work / "pool.tnb"
        row = [f"{size:,}", run(*command, repeats=options.repeats).seconds, peak_megabytes(*command)]
        for criterion in ("k_best", "threshold"):
            peer = python(SELF_TRAINING_SCRIPT, few, feed, criterion)
            row.append(run(*peer, repeats=options.repeats).seconds if size == len(texts) else "")
        rows.append(row)
    header = ["Unlabelled texts", "textnb, s", "textnb, MB", "scikit-learn, ten rounds, s", "Its defaults, s"]
    table("Twenty labels and short texts, whole processes", header, rows)


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerow(header)
        csv.writer(file).writerows(rows)
    return path


if __name__ == "__main__":
    parsed = harness.arguments(__doc__)
    usual = [labels, embedded, names, other, more, learning, timings]
    for section in [each for each in [*usual, constants] if each.__name__ in parsed.sections] or usual:
        section(parsed)
