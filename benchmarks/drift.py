"""How often `report -m` finds drift in 1,000 unlabelled records, and what `--review` gains over random records.

python benchmarks/drift.py --data DIR [alarms] [detection] [review]
"""

import csv
import random
from collections import Counter
from functools import cache
from statistics import mean

from harness import arguments, corpus, table

import textnb

HASHED = ("bbc_news", "ko_nsmc", "mr", "sms_spam", "zh_waimai")
FOREIGN = {
    "20newsgroups": "bbc_news", "ag_news": "reuters_r8", "banking77": "trec_questions", "bbc_news": "reuters_r8",
    "ko_nsmc": "zh_waimai", "mr": "ag_news", "reuters_r8": "ag_news", "sms_spam": "mr", "zh_waimai": "ko_nsmc",
}  # fmt: skip
MANY_CLASSES = ("ag_news", "banking77", "bbc_news", "trec_questions")
RECORDS = 1_000
ALARM_DRAWS = 40
DETECTION_DRAWS = 4

read = cache(corpus)


def drawn(texts: list[str], count: int, seed: int) -> list[str]:
    return random.Random(seed).sample(texts, min(count, len(texts)))


def tests_that_fire(model, batches) -> list:
    """Return how many batches had drift, then how many each test found."""
    reports = [textnb.evaluate(model, batch, jobs=1) for batch in batches]
    fired = Counter(test["test"] for report in reports for test in report["drift_tests"] if test["changed"])
    return [len(reports), sum(report["drift"] for report in reports), *(fired[name] for name in TESTS)]


TESTS = ("familiarity", "confidence", "mix", "terms")
HEADER = ["Samples", "Drift", *(f"By {name}" for name in TESTS)]


def alarms(options) -> None:
    """bbc_news has only 708 test records, so its samples are of 500."""
    rows = []
    for name in HASHED:
        model = textnb.train(*read(options.data, name, "train"), jobs=1)
        texts, _ = read(options.data, name, "test")
        size = RECORDS if len(texts) > RECORDS else 500
        rows.append([name, *tests_that_fire(model, (drawn(texts, size, seed) for seed in range(ALARM_DRAWS)))])
    table("Samples of a hashed test set, which has not drifted", ["Corpus", *HEADER], rows)


def mixed(usual: list[str], unusual: list[str], seed: int) -> list[str]:
    """Four of the usual records to each unusual one."""
    fifth = min(RECORDS // 5, len(unusual), len(usual) // 4)
    return drawn(usual, 4 * fifth, seed) + drawn(unusual, fifth, seed)


def detection(options) -> None:
    """The usual records are held back from the training file, so that they have not drifted themselves."""
    rows = []
    for name, other in FOREIGN.items():
        (texts, labels), (usual, _) = split(options, name)
        model = textnb.train(texts, labels, jobs=1)
        foreign, _ = read(options.data, other, "test")
        batches = (mixed(usual, foreign, seed) for seed in range(DETECTION_DRAWS))
        rows.append([name, other, *tests_that_fire(model, batches)])
    table("A fifth from another corpus", ["Corpus", "Other", *HEADER], rows)
    rows = []
    for name in MANY_CLASSES:
        training, later = (list(zip(*part, strict=True)) for part in split(options, name))
        for unseen, _ in Counter(label for _, label in training).most_common(3):
            model = textnb.train(*zip(*(pair for pair in training if pair[1] != unseen), strict=True), jobs=1)
            usual = [text for text, label in later if label != unseen]
            unusual = [text for text, label in training + later if label == unseen]
            batches = (mixed(usual, unusual, seed) for seed in range(DETECTION_DRAWS))
            rows.append([name, unseen, *tests_that_fire(model, batches)])
    table("A fifth from a class that training lacked", ["Corpus", "Class", *HEADER], rows)


def split(options, name: str) -> list[list[tuple]]:
    """Return most of a training file as texts and labels, and the rest likewise."""
    pairs = sorted(dict(zip(*read(options.data, name, "train"), strict=True)).items())
    random.Random(0).shuffle(pairs)
    held = min(2 * RECORDS, len(pairs) // 2)
    return [list(zip(*part, strict=True)) for part in (pairs[held:], pairs[:held])]


def review(options) -> None:
    """Start from 10 labels a class, and label 3 batches: those that --review writes, or random ones."""
    rows = []
    for name in ("ag_news", "banking77", "bbc_news", "reuters_r8", "sms_spam", "trec_questions"):
        truth = dict(zip(*read(options.data, name, "train"), strict=True))
        test = read(options.data, name, "test")
        runs = [[labelled(options, truth, test, seed, chosen) for chosen in (True, False)] for seed in range(3)]
        rows.append([name, *(round(100 * mean(column), 1) for column in zip(*runs, strict=True))])
    table("Accuracy after three batches of 100 more labels, %", ["Corpus", "--review", "Random"], rows)


def labelled(options, truth: dict, test: tuple, seed: int, chosen: bool) -> float:
    pool = drawn(sorted(truth), 6_000, seed)
    taken = Counter()
    known = []
    for text in pool:
        taken[truth[text]] += 1
        known += [text] * (taken[truth[text]] <= 10)
    for _ in range(3):
        model = textnb.train(known, [truth[text] for text in known], jobs=1)
        pool = sorted(set(pool) - set(known))
        known += to_review(options, model, pool) if chosen else drawn(pool, 100, seed)
    return textnb.train(known, [truth[text] for text in known], jobs=1).score(*test)


def to_review(options, model, pool: list[str]) -> list[str]:
    path = options.work / "review.csv"
    textnb.make_report(pool, model=model, review=path, jobs=1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [pool[int(row["id"]) - 1] for row in csv.DictReader(file)]


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (alarms, detection, review):
        if not options.sections or section.__name__ in options.sections:
            section(options)
