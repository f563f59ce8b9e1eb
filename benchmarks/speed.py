"""Time and memory of Naive Bayes on text, beside scikit-learn, fastText and Vowpal Wabbit."""

import json
import shutil

from harness import TEXTNB, arguments, corpus, peak_megabytes, python, run, table
from peers import CJK_PATTERN, LARGE, SKLEARN_CLASSIFY, SKLEARN_TRAIN, large

# The package's own entry point, without the imports of its Python wrappers.
VW = """
import sys, pylibvw
vw = pylibvw.vw(sys.argv[1:])
vw.run_parser()
vw.finish()
"""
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


def versus(ours, theirs):
    return f"{theirs:.2f} ({theirs / ours:.1f}x)"


def hundred_megabytes():
    work = options.work
    out = options.work / "out.txt"
    rows = []
    for name in ("long", "short"):
        jsonl, csv, ft, vw = (large(options.data, work, name, suffix) for suffix in ("jsonl", "csv", "ft", "vw"))
        classes = len(set(corpus(options.data, LARGE[name][0], "train")[1]))
        fasttext = "fasttext", "supervised", "-input", ft, "-output", work / "ft", "-epoch", 1, "-dim", 10, "-thread", 2
        train = [
            timed(*python(SKLEARN_TRAIN, jsonl, work / "sk.pkl")),
            timed(*python(VW, "-d", vw, "--oaa", classes, "-b", 22, "--quiet", "-f", work / "vw.model")),
            timed(*fasttext),
        ]
        classify = [
            timed(*python(SKLEARN_CLASSIFY, work / "sk.pkl", jsonl), stdout=out),
            timed(*python(VW, "-d", vw, "-t", "--quiet", "-i", work / "vw.model", "-p", out)),
            timed("fasttext", "predict-prob", work / "ft.bin", ft, stdout=out),
        ]
        for method, path in [("multinomial", jsonl), ("multinomial", csv), ("auto", jsonl)]:
            model = work / f"{name}-{method}.tnb"
            for task, theirs, command in [
                ("train", train, ("train", path, "--method", method, "-o", model)),
                ("classify", classify, ("classify", path, "-m", model, "-o", out)),
            ]:
                ours = timed(TEXTNB, *command)
                title = f"{task}, {method}, {name} documents, {path.suffix[1:]}"
                rows.append([title, f"{ours:.2f}", *(versus(ours, seconds) for seconds in theirs)])
    table("About 100 MB, whole process, seconds", ["", "textnb", "scikit-learn", "Vowpal Wabbit", "fastText"], rows)


def korean():
    path = large(options.data, options.work, "korean", "jsonl")
    work = options.work
    ours = timed(TEXTNB, "train", path, "--method", "multinomial", "-o", work / "ko.tnb")
    theirs = timed(*python(SKLEARN_TRAIN, path, work / "sk.pkl", CJK_PATTERN))
    table(
        "Korean, seconds", ["", "textnb", "scikit-learn"], [["train, multinomial", f"{ours:.2f}", versus(ours, theirs)]]
    )


def memory():
    work = options.work
    rows = []
    for name in ("long", "short"):
        once, tenfold = (large(options.data, work, name, "jsonl", times) for times in (1, 10))
        theirs = peak_megabytes(*python(SKLEARN_TRAIN, once, work / "sk.pkl"))
        ours = [
            peak_megabytes(TEXTNB, "train", path, "--method", "multinomial", "-o", work / "m.tnb")
            for path in (once, tenfold)
        ]
        rows.append([f"train, {name}", *map(round, [*ours, theirs])])
        theirs = peak_megabytes(*python(SKLEARN_CLASSIFY, work / "sk.pkl", once), stdout=work / "out.txt")
        ours = [
            peak_megabytes(TEXTNB, "classify", path, "-m", work / "m.tnb", "-o", work / "out.txt")
            for path in (once, tenfold)
        ]
        rows.append([f"classify, {name}", *map(round, [*ours, theirs])])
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
    run(*python(SKLEARN_TRAIN, source, work / "sk.pkl"))
    theirs = timed(*python(SKLEARN_CLASSIFY, work / "sk.pkl"), stdin=line)
    for method in ("multinomial", "auto"):
        training = timed(TEXTNB, "train", source, "--method", method, "-o", work / "m.tnb")
        ours = timed(TEXTNB, "classify", "-m", work / "m.tnb", stdin=line)
        rows.append([f"classify one line, {method}", f"{ours:.3f}", "scikit-learn " + versus(ours, theirs)])
    for command in ("learn", "forget"):
        ours = timed(TEXTNB, command, "-m", work / "m.tnb", record)
        rows.append([f"{command} one document, auto", f"{ours:.3f}", "retraining " + versus(ours, training)])
    table("Small jobs on a 20newsgroups model, whole process, seconds", ["", "textnb", "beside"], rows)


def api():
    lines = run(*python(IN_PROCESS, __file__.rpartition("/")[0], options.data)).output.splitlines()
    cells = [(title, float(ours), float(theirs)) for title, ours, theirs in (line.split("|") for line in lines)]
    rows = [[title, 1000 * ours, 1000 * theirs, f"{theirs / ours:.1f}x"] for title, ours, theirs in cells]
    table("In process on 20newsgroups, milliseconds", ["", "textnb", "scikit-learn", "ratio"], rows)


if __name__ == "__main__":
    options = arguments(__doc__)
    if not shutil.which("fasttext"):
        raise SystemExit("fasttext is not on the PATH; `make benchmarks` installs it")
    for section in (hundred_megabytes, korean, memory, small, api):
        if section.__name__ in (options.sections or [section.__name__]):
            section()
