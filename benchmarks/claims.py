"""Whether the figures that a model announces hold when records have copies, and what finding those costs."""

import csv
import random
import resource
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import CORPORA, arguments, corpus, run, table
from peers import large
from scipy.stats import binom

import textnb

SHARES = (0.4, 1.0)
RECORDS = 1000  # or ten a class
TABLES = {
    "smarket": ("smarket_train.csv", "Direction", ["Lag1", "Lag2", "Lag3", "Lag4", "Lag5", "Volume"]),
    "default": ("default.csv", "default", ["balance", "income", "student"]),
    "vowel": ("vowel_train.csv", "y", None),
    "iris": ("iris.csv", None, None),
}


def forwarded(text, draw):
    return "Re: " + text


def reworded(text, draw):
    """Drop, repeat or misspell one word in twelve, and at least one."""
    gap = " " if text.count(" ") > 2 else ""
    words = text.split() if gap else list(text)
    for place in draw.sample(range(len(words)), min(len(words), max(len(words) // 12, 1))):
        word = words[place]
        words[place] = draw.choice(["", word + gap + word, word[1:] + word[:1]])
    return gap.join(words) or text


def shuffled(text, draw):
    return " ".join(draw.sample(text.split(), len(text.split())))


def halved(text, draw):
    return text[: len(text) // 2] + "..."


def long_words(text, draw):
    return " ".join(word for word in text.split() if len(word) > 3) or text


def mistyped(text, draw):
    return "".join(letter for letter in text if draw.random() > 0.05) or text


FAINT = shuffled, halved, long_words, mistyped


def blanked(row, rows, draw):
    """Lose two cells, or one if the row has only three."""
    lost = [place for place, cell in enumerate(row) if isinstance(cell, float)][: min(2, len(row) - 2)]
    return [None if place in lost else cell for place, cell in enumerate(row)]


def blurred(row, rows, draw):
    return jittered(row, rows, draw, share=0.07)


def jittered(row, rows, draw, share=0.01):
    """Add noise of a share of the difference between two rows."""
    pairs = zip(row, draw.choice(rows), draw.choice(rows), strict=True)
    return [cell + (one - other) * share if isinstance(cell, float) else cell for cell, one, other in pairs]


def nudged(row, rows, draw):
    """Move one number a fifth of the way to another row's."""
    place = draw.choice([place for place, cell in enumerate(row) if isinstance(cell, float)])
    return [*row[:place], 0.8 * row[place] + 0.2 * draw.choice(rows)[place], *row[place + 1 :]]


def with_copies(records, labels, share, edit, draw):
    count = round(share * len(records))
    return records + [edit(record, draw) for record in records[:count]], labels + labels[:count]


def drawn(name, seed, count=RECORDS):
    pairs = list(dict(zip(*corpus(options.data, name, "train"), strict=True)).items())
    random.Random(seed).shuffle(pairs)
    texts, labels = zip(*pairs[:count], strict=True)
    return list(texts), list(labels)


def announced(records, labels, method):
    return 100 * textnb.train(records, labels, method=method, jobs=1).inspect()["held_out_accuracy"]


def changes(title, cases, edits, train):
    """Print how far the announced accuracy moves, in points, under each kind and share of copies."""
    variants = [(share, name) for name in edits for share in SHARES]
    rows = []
    for name, records, labels in cases:
        plain = train(records, labels)
        copied = (
            with_copies(records, labels, share, edits[edit](records), random.Random(0)) for share, edit in variants
        )
        rows.append([name, f"{plain:.1f}", *(f"{train(*data) - plain:+.1f}" for data in copied)])
    table(title, ["Data", "No copies, %", *(f"{share:.0%} {name}" for share, name in variants)], rows)


def texts(method):
    edits = {"exact": lambda _: lambda text, _: text, "forwarded": lambda _: forwarded, "reworded": lambda _: reworded}
    cases = ((name, *drawn(name, 0)) for name in CORPORA)
    changes(f"`{method}`", cases, edits, lambda records, labels: announced(records, labels, method))


def faint_texts():
    edits = {edit.__name__.replace("_", " "): lambda _, edit=edit: edit for edit in FAINT}
    cases = ((name, *drawn(name, 0)) for name in CORPORA)
    changes("`auto`, fainter copies", cases, edits, lambda records, labels: announced(records, labels, "auto"))


def read_table(file, label, features):
    with (options.data / "tables" / file).open() as lines:
        records = list(csv.DictReader(lines))[: 2 * RECORDS]
    random.Random(0).shuffle(records)
    label = label or list(records[0])[-1]
    features = features or [name for name in records[0] if name not in (label, "row.names")]
    cells = [
        [record[name] if record[name].isalpha() else float(record[name]) for name in features] for record in records
    ]
    return cells, [record[label] for record in records]


def announced_for_rows(rows, labels, method="auto"):
    return announced({f"x{at}": list(cells) for at, cells in enumerate(zip(*rows, strict=True))}, labels, method)


def among(edit):
    return lambda rows: lambda row, draw: edit(row, rows, draw)


def tables():
    edits = {"exact": lambda _: lambda row, _: row}
    edits |= {edit.__name__: among(edit) for edit in (jittered, blurred, nudged, blanked)}
    changes("`auto` on tables", ((name, *read_table(*how)) for name, how in TABLES.items()), edits, announced_for_rows)


THRESHOLDS = {
    "texts": [
        "NEAR_COPY",
        "RARE",
        "_FEWEST_QUOTED",
        "_CONVINCING",
        "_FAINTEST_TEXT",
        "_RAREST",
        "_EQUALLY_RARE",
        "_WORTH_FINDING",
    ],
    "rows": ["_BY_CHANCE", "_WIDEST", "_CLOSE", "_EXCESS", "_FAINTEST_ROW", "_CONVINCING"],
}
FOR_BOTH = ["_FEWEST_COPIED", "_MOST_WITH_ANOTHER", "_PENALTY"]


def scaled(name, factor):
    """Patch a threshold in the modules of the search that use it."""
    patches = ExitStack()
    for part in ("near_texts", "near_rows", "near_bags", "near_duplicates", "twins", "relations"):
        module = sys.modules[f"textnb.engine.related.{part}"]
        if (value := getattr(module, name, None)) is not None:
            patches.enter_context(patch.object(module, name, type(value)(value * factor)))
    return patches


def chessboard():
    """Independent rows, whose labels only their closest neighbours tell."""
    points = np.random.default_rng(2).random((RECORDS, 2))
    return points.tolist(), ((8 * points).astype(int).sum(axis=1) % 2).tolist()


def thresholds():
    """A threshold can fail in two ways: copies raise the announced accuracy, or that of clean data falls."""
    mr = drawn("mr", 0)
    smarket = read_table(*TABLES["smarket"])
    by_kind = {
        "texts": (
            lambda data: announced(*data, "auto"),
            [mr, *(drawn(name, 0) for name in ("banking77", "trec_questions"))],
            [with_copies(*mr, 0.4, edit, random.Random(0)) for edit in (reworded, *FAINT)],
        ),
        "rows": (
            lambda data: announced_for_rows(*data, "knn"),
            [smarket, *(read_table(*TABLES[name]) for name in ("vowel", "iris")), chessboard()],
            [with_copies(*smarket, 0.4, among(e)(smarket[0]), random.Random(0)) for e in (blurred, nudged, blanked)],
        ),
    }
    rows = []
    for kind, (train, clean, copied) in by_kind.items():
        plain = np.array(list(map(train, clean)))

        def worst(name, factor, train=train, clean=clean, copied=copied, plain=plain):
            with scaled(name, factor):
                return f"{max(map(train, copied)) - plain[0]:+.1f}", f"{min(list(map(train, clean)) - plain):+.1f}"

        rows.append([kind, "All as they are", *worst("NEAR_COPY", 1) * 2])
        rows += [[kind, f"`{name}`", *worst(name, 0.5), *worst(name, 2)] for name in THRESHOLDS[kind] + FOR_BOTH]
    header = ["Data", "Threshold", "Half: copies", "Half: clean", "Double: copies", "Double: clean"]
    table("Thresholds", header, rows)


def false_positives(draws=20, rate=0.05):
    """A test set shows a breach only if it has more false positives than the rate gives 19 times in 20."""
    rows = []
    for name in ("mr", "ko_nsmc", "zh_waimai", "sms_spam"):
        test, truth = corpus(options.data, name, "test")
        positive = max(truth)
        negatives = [text for text, label in zip(test, truth, strict=True) if label != positive][:2000]
        samples = [drawn(name, seed) for seed in range(draws)]
        for share, edit in [(0, forwarded), (0.4, forwarded), (1, forwarded), (1, reworded)]:
            models = (textnb.train(*with_copies(*data, share, edit, random.Random(0)), jobs=1) for data in samples)
            errors = np.array([m.predict(negatives, positive=positive, max_fpr=rate).count(positive) for m in models])
            breaches = np.count_nonzero(errors > binom.ppf(0.95, len(negatives), rate))
            copies = f"{share:.0%} {edit.__name__}" if share else "none"
            rows.append([name, copies, f"{100 * errors.mean() / len(negatives):.1f}", breaches])
    table(f"`--max-fpr {rate}`", ["Data", "Copies", "Mean false positives, %", f"Breaches in {draws} draws"], rows)


def whole_corpora():
    rows = []
    for name in CORPORA:
        model = textnb.train(*corpus(options.data, name, "train"), jobs=1)
        test, truth = corpus(options.data, name, "test")
        right = np.mean(np.array(model.predict(test)) == truth)
        rows.append([name, f"{100 * model.inspect()['held_out_accuracy']:.1f}", f"{100 * right:.1f}"])
    table("`auto` on whole corpora", ["Data", "Announced, %", "Test, %"], rows)


# `textnb train` with the search for related records switched off, or on.
TRAIN = """
import sys
import textnb.engine.job
from textnb.cli import main
if sys.argv[1] == "off":
    textnb.engine.job.Job.group = lambda *arguments, **keywords: None
main(sys.argv[2:])
"""
RELEASED = "import sys; sys.path.insert(0, sys.argv[1]); from textnb.cli import main; main(sys.argv[2:])"


def cpu_seconds(*command):
    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run(sys.executable, "-P", "-c", *command)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(once() for _ in range(options.repeats))


def timings():
    """Name the source folder of an earlier release as a further section, to time that too."""
    releases = [name for name in options.sections if Path(name, "textnb").is_dir()]
    cases = [(name, options.data / "text" / name / "train.jsonl.gz", "auto") for name in CORPORA]
    for name in ("long", "short"):
        path = large(options.data, options.work, name, "jsonl")
        cases += [(f"100 MB, {name}", path, method) for method in ("auto", "multinomial")]
    rows = []
    for name, path, method in cases:
        train = "train", path, "--method", method, "-o", options.work / "model.tnb"
        seconds = [cpu_seconds(TRAIN, search, *train) for search in ("on", "off")]
        seconds += [cpu_seconds(RELEASED, folder, *train) for folder in releases]
        rows.append([name, method, *(f"{each:.2f}" for each in seconds)])
    header = ["Data", "Method", "With the search", "Without", *["Earlier release"] * len(releases)]
    table("CPU seconds to train", header, rows)


if __name__ == "__main__":
    options = arguments(__doc__)
    sections = {
        "auto": lambda: texts("auto"),
        "blend": lambda: texts("blend"),
        "lda": lambda: texts("lda"),
        "faint": faint_texts,
        "tables": tables,
        "thresholds": thresholds,
        "max-fpr": false_positives,
        "whole": whole_corpora,
        "timings": timings,
    }
    for section, measure in sections.items():
        if section in options.sections or not options.sections:
            measure()
