"""Whether probabilities are sound with a handful of records, and after merging many parts.

Sections: few, embedded (slow: it embeds 400 texts a corpus and the draws with MiniLM), merged, resized. `few` is
judged on other training records, and so is `tuning`, which repeats `merged`. The constants in
decide/calibration.py come from those.
"""

from itertools import product

import numpy as np
from harness import CORPORA, arguments, corpus, table

import textnb
from textnb.decide.metrics import Reliability

SIZES = (1, 2, 5, 20)
METHODS = ("auto", "logistic", "blend", "lda", "qda", "gaussian", "centroid", "knn", "kernel")
TEXTBOOK = ("multinomial", "bernoulli", "complement")
EMBEDDED = ("ag_news", "banking77", "mr", "trec_questions")
MINILM = "Xenova/all-MiniLM-L6-v2"
JUDGED = 400


def draws(texts, labels, size, count):
    """Yield `size` records of each class, from all but the last records, which are kept to judge on."""
    classes = np.array(labels[:-JUDGED])
    for seed in range(count):
        order = np.random.default_rng(seed).permutation(len(classes))
        rows = np.concatenate([order[classes[order] == label][:size] for label in np.unique(classes)])
        yield [texts[row] for row in rows], [labels[row] for row in rows]


def shuffled(options, name):
    texts, labels = corpus(options.data, name, "train")
    order = np.random.default_rng(0).permutation(len(texts))
    return [texts[row] for row in order], [labels[row] for row in order]


def excess(texts, labels, size, count, settings):
    """Return the mean probability less the accuracy, in points."""
    gaps = []
    for training in draws(texts, labels, size, count):
        result = textnb.train(*training, jobs=1, **settings).classify(texts[-JUDGED:])
        gaps.append(result.probability.mean() - np.mean(np.array(result.labels) == labels[-JUDGED:]))
    return 100 * np.mean(gaps)


def few(options, names=CORPORA, methods=METHODS + TEXTBOOK, embed=None):
    corpora = [shuffled(options, name) for name in names]
    rows = []
    for method in methods:
        settings = {"method": method, "embed": embed, "calibrate": True if method in TEXTBOOK else None}
        row = [f"`{method}`" + " with `--calibrate`" * (method in TEXTBOOK)]
        for size in SIZES:
            # Two classes make for a noisy draw, and many for a slow one.
            gaps = [excess(*each, size, 6 if len(set(each[1])) < 5 else 2, settings) for each in corpora]
            row += [f"{np.mean(gaps):+.0f}", f"{max(gaps):+.0f}"]
        rows.append(row)
    header = ["Method", *(f"{size}: {what}" for size in SIZES for what in ("mean", "worst"))]
    table(f"Mean probability less accuracy, in points, by records a class ({embed or 'no download'})", header, rows)


def embedded(options):
    few(options, EMBEDDED, METHODS[1:], MINILM)


def merged(options, held_back=False):
    rows = []
    for name in CORPORA:
        texts, labels = shuffled(options, name)
        test, truth = corpus(options.data, name, "test")
        if held_back:
            cut = len(texts) // 5
            test, truth, texts, labels = texts[:cut], labels[:cut], texts[cut:], labels[cut:]
        row = [name]
        splits = [np.array_split(np.arange(len(texts)), count) for count in (1, 4, 50)]
        for split in splits + [np.array_split(np.argsort(labels, kind="stable"), 5)] * (len(set(labels)) >= 20):
            parts = [textnb.train([texts[at] for at in part], [labels[at] for at in part], jobs=1) for part in split]
            result = textnb.merge(parts).classify(test)
            row.append(f"{Reliability.of(result.probability, np.array(result.labels) == truth).error:.3f}")
        rows.append([*row, ""][:5])
    header = ["Corpus", "Trained at once", "4 parts merged", "50 parts merged", "5 parts of other classes merged"]
    table("Calibration error of `auto`", header, rows)


def resized(options):
    """Parts are trained `like` the whole, so they have settings that suit far more records than their own."""
    rows = []
    for name, method in product(EMBEDDED, ("auto", "lda")):
        texts, labels = (column[:5000] for column in shuffled(options, name))
        whole = textnb.train(texts, labels, method=method)
        merger = textnb.merge(textnb.train(texts[at::12], labels[at::12], like=whole, jobs=1) for at in range(12))
        rest = whole.forget(texts[len(texts) // 12 :])
        test, truth = corpus(options.data, name, "test")
        results = merger.classify(test), rest.classify(test)
        gaps = (result.probability.mean() - np.mean(np.array(result.labels) == truth) for result in results)
        rows.append([name, f"`{method}`", *(f"{100 * gap:+.0f}" for gap in gaps)])
    table(
        "Mean probability less accuracy, in points", ["Corpus", "Method", "12 parts merged", "11 in 12 forgotten"], rows
    )


def tuning(options):
    merged(options, held_back=True)


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (few, embedded, merged, resized, tuning):
        if section.__name__ in (options.sections or ["few", "embedded", "merged", "resized"]):
            section(options)
