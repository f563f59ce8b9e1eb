"""Time and memory of Naive Bayes on text, beside Vowpal Wabbit, fastText and scikit-learn.

Sections: vowpal_wabbit, fasttext, scikit_learn, korean, memory, small, api.
"""

import json
from functools import cache
from importlib.metadata import packages_distributions
from itertools import product

import peers
from harness import TEXTNB, arguments, corpus, peak_megabytes, python, run, table
from peers import CJK_PATTERN, LARGE, SKLEARN_CLASSIFY, SKLEARN_TRAIN, large

NGRAMS = {"multinomial": 1, "auto": 2}  # what a peer is given, to count what the method does
IN_PROCESS = """
import sys, time, pathlib
sys.path.insert(0, sys.argv[1])
import textnb
from harness import corpus
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started
def best(function, *arguments):
    return min(seconds(function, *arguments) for _ in range(2))
data = pathlib.Path(sys.argv[2])
texts, labels = corpus(data, "20newsgroups", "train")
short = [text[:80] for text in corpus(data, "ag_news", "test")[0][:500]]
theirs = make_pipeline(CountVectorizer(), MultinomialNB())
one = lambda model: sorted(seconds(model.predict, [text]) for text in short)[len(short) // 2]
fit = best(theirs.fit, texts, labels)
for method in ("multinomial", "auto"):
    ours = textnb.train(texts, labels, method=method)
    print(f"train, {method}", best(lambda: textnb.train(texts, labels, method=method)), fit, sep="|")
    print(f"predict, {method}", best(ours.predict, texts), best(theirs.predict, texts), sep="|")
    print(f"predict one short text, {method}", one(ours), one(theirs), sep="|")
for n in (1, 2):
    times = [best(v.fit_transform, texts) for v in (textnb.Vectorizer(ngrams=n), CountVectorizer(ngram_range=(1, n)))]
    print(f"Vectorizer(ngrams={n}).fit_transform", *times, sep="|")
"""


def timed(*command, **files):
    return run(*command, repeats=options.repeats, **files).seconds


@cache
def ours(name, method, suffix="jsonl"):
    """Return the seconds to train on one of the large files, and to classify it."""
    path = large(options.data, options.work, name, suffix)
    model = options.work / f"{name}-{method}.tnb"
    return (
        timed(TEXTNB, "train", path, "--method", method, "-o", model),
        timed(TEXTNB, "classify", path, "-m", model, "-o", options.work / "out.txt"),
    )


def from_the_users_file(title, line_start, peer):
    """`peer(path, classes, ngrams)` gives its seconds to train and to classify, on text that is already converted."""
    rows = []
    converted = options.work / "converted.txt"
    for name in ("long", "short"):
        labels = sorted(set(corpus(options.data, LARGE[name][0], "train")[1]))
        source = large(options.data, options.work, name, "jsonl")
        converting = timed(*python(peers.POLARS_CONVERT, source, converted, line_start, *labels))
        for method, ngrams in NGRAMS.items():
            times = zip(("Train", "Classify"), ours(name, method), peer(converted, len(labels), ngrams), strict=True)
            for task, mine, theirs in times:
                seconds = [f"{each:.2f}" for each in (mine, converting, theirs)]
                ratios = [f"{each / mine:.1f}" for each in (converting + theirs, theirs)]
                rows.append([f"{task} `{method}`, {name}", *seconds, *ratios])
    header = ["textnb, s", "Polars, s", f"{title}, s", "Ratio from the file", "Ratio if already converted"]
    table(f"About 100 MB, beside Polars and {title}", ["", *header], rows)


def vowpal_wabbit():
    def peer(path, classes, ngrams):
        model = options.work / "vw.model"
        pairs = ["--ngram", ngrams] * (ngrams > 1)
        command = python(peers.VOWPAL_WABBIT, "-d", path, "--quiet")
        return (
            timed(*command, "--oaa", classes, "-b", 22, *pairs, "-f", model),
            timed(*command, "-t", "-i", model, "-p", options.work / "out.txt"),
        )

    from_the_users_file("Vowpal Wabbit", "{} | ", peer)


def fasttext():
    def peer(path, classes, ngrams):
        model = options.work / "fasttext.bin"
        return (
            timed(*python(peers.FASTTEXT_TRAIN, path, model, ngrams)),
            timed(*python(peers.FASTTEXT_CLASSIFY, model, path), stdout=options.work / "out.txt"),
        )

    from_the_users_file(packages_distributions()["fasttext"][0], "__label__{} ", peer)


def scikit_learn():
    rows = []
    model = options.work / "sk.pkl"
    for name, suffix in product(("long", "short"), ("jsonl", "csv")):
        path = large(options.data, options.work, name, suffix)
        training = timed(*python(SKLEARN_TRAIN, path, model))
        classifying = timed(*python(SKLEARN_CLASSIFY, model, path), stdout=options.work / "out.txt")
        times = zip(("Train", "Classify"), ours(name, "multinomial", suffix), (training, classifying), strict=True)
        rows += [[f"{task}, {name}, {suffix}", *beside(mine, theirs)] for task, mine, theirs in times]
    table("About 100 MB, `multinomial`", ["", "textnb, s", "scikit-learn, s", "Ratio"], rows)


def beside(mine, theirs):
    return f"{mine:.2f}", f"{theirs:.2f}", f"{theirs / mine:.1f}"


def korean():
    path = large(options.data, options.work, "korean", "jsonl")
    mine = timed(TEXTNB, "train", path, "--method", "multinomial", "-o", options.work / "ko.tnb")
    theirs = timed(*python(SKLEARN_TRAIN, path, options.work / "sk.pkl", CJK_PATTERN))
    table("Korean, `multinomial`", ["", "textnb, s", "scikit-learn, s", "Ratio"], [["Train", *beside(mine, theirs)]])


def memory():
    work = options.work
    rows = []
    for name in ("long", "short"):
        once, tenfold = (large(options.data, work, name, "jsonl", times) for times in (1, 10))
        theirs = peak_megabytes(*python(SKLEARN_TRAIN, once, work / "sk.pkl"))
        mine = [
            peak_megabytes(TEXTNB, "train", path, "--method", "multinomial", "-o", work / "m.tnb")
            for path in (once, tenfold)
        ]
        rows.append([f"train, {name}", *map(round, [*mine, theirs])])
        theirs = peak_megabytes(*python(SKLEARN_CLASSIFY, work / "sk.pkl", once), stdout=work / "out.txt")
        mine = [
            peak_megabytes(TEXTNB, "classify", path, "-m", work / "m.tnb", "-o", work / "out.txt")
            for path in (once, tenfold)
        ]
        rows.append([f"classify, {name}", *map(round, [*mine, theirs])])
        tenfold.unlink()
    table("Peak memory with workers, MB", ["", "textnb", "textnb, ten times the text", "scikit-learn"], rows)


def small():
    work = options.work
    source = options.data / "text" / "20newsgroups" / "train.jsonl.gz"
    rows = []
    line = work / "line.txt"
    record = work / "one.jsonl"
    line.write_text("The new graphics card renders at twice the speed\n")
    texts, labels = corpus(options.data, "20newsgroups", "test")
    record.write_text(json.dumps({"label": labels[0], "text": texts[0]}) + "\n")
    imports = timed(*python("import numpy, click"))
    for method in ("multinomial", "auto"):
        run(TEXTNB, "train", source, "--method", method, "-o", work / "m.tnb")
        rows.append([f"Classify one line, `{method}`", timed(TEXTNB, "classify", "-m", work / "m.tnb", stdin=line)])
    for command in ("learn", "forget"):
        rows.append([f"{command.title()} one document, `auto`", timed(TEXTNB, command, "-m", work / "m.tnb", record)])
    cells = [[title, f"{seconds:.2f}", f"{seconds / imports:.1f}"] for title, seconds in rows]
    table("Small jobs on a model of 20newsgroups", ["", "textnb, s", "Times that of importing NumPy and click"], cells)


def api():
    lines = run(*python(IN_PROCESS, __file__.rpartition("/")[0], options.data)).output.splitlines()
    cells = [(title, float(mine), float(theirs)) for title, mine, theirs in (line.split("|") for line in lines)]
    rows = [[title, 1000 * mine, 1000 * theirs, f"{theirs / mine:.1f}"] for title, mine, theirs in cells]
    table("In process on 20newsgroups, milliseconds", ["", "textnb", "scikit-learn", "ratio"], rows)


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (vowpal_wabbit, fasttext, scikit_learn, korean, memory, small, api):
        if section.__name__ in (options.sections or [section.__name__]):
            section()
