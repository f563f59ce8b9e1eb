"""The status `unfamiliar`, `--target-accuracy` and class shares.

Sections: ordinary, foreign, embedded (slow: it embeds clinc150 with MiniLM), routing, shares, speed.
"""

import json

import numpy as np
from harness import CORPORA, TEXTNB, arguments, corpus, run, table

import textnb
from textnb.data.records import Batch

MINILM = "Xenova/all-MiniLM-L6-v2"
SHARES = ("mr", "ag_news", "ko_nsmc", "trec_questions", "reuters_r8")
MIXES = 40


def trained(options, name, **settings):
    return textnb.train(*corpus(options.data, name, "train"), **settings)


def percent(share):
    return f"{100 * share:.1f}"


def flagged(model, texts, statuses=("unfamiliar",), **policy):
    return percent(np.isin(model.classify(texts, **policy).status, statuses).mean())


def ordinary(options):
    rows = [[name, flagged(trained(options, name), corpus(options.data, name, "test")[0])] for name in CORPORA]
    table("Test records called unfamiliar by default", ["Corpus", "%"], rows)


def foreign_row(options, title, model, own, strangers, rate):
    caught = flagged(model, strangers, ("unfamiliar", "no-evidence"), unfamiliar_rate=rate)
    return [title, rate, flagged(model, corpus(options.data, own, "test")[0], unfamiliar_rate=rate), caught]


FOREIGN = ["Model; foreign text", "Rate", "Own test set flagged, %", "Foreign text flagged or without evidence, %"]


def foreign(options):
    texts, labels = corpus(options.data, "banking77", "train")
    questions = corpus(options.data, "trec_questions", "test")[0]
    out_of_scope = corpus(options.data, "clinc150", "out_of_scope")[0]
    models = {
        "banking77": textnb.train(texts, labels),
        "banking77, a tenth trained and the rest learned": textnb.train(texts[::10], labels[::10]).learn(
            *([item for row, item in enumerate(column) if row % 10] for column in (texts, labels))
        ),
        "banking77, ten parts merged": textnb.merge(textnb.train(texts[at::10], labels[at::10]) for at in range(10)),
    }
    rows = [
        foreign_row(options, f"{name}; trec_questions", m, "banking77", questions, 0.01) for name, m in models.items()
    ]
    clinc = trained(options, "clinc150")
    rows.append(foreign_row(options, "clinc150; out of scope", clinc, "clinc150", out_of_scope, 0.05))
    table("Text of no known class", FOREIGN, rows)


def embedded(options):
    strangers = corpus(options.data, "clinc150", "out_of_scope")[0]
    rows = []
    for method in (None, "lda"):
        model = trained(options, "clinc150", embed=MINILM, method=method)
        title = f"clinc150, `{model.inspect()['method']}`; out of scope"
        rows.append(foreign_row(options, title, model, "clinc150", strangers, 0.05))
    table("The same with MiniLM", FOREIGN, rows)


def routing(options):
    rows = []
    for name, target in [("banking77", 0.97), ("ag_news", 0.97), ("mr", 0.9), ("trec_questions", 0.97)]:
        predictor = trained(options, name).predictor(target_accuracy=target)
        texts, truth = corpus(options.data, name, "test")
        result = predictor(texts)
        routed = np.array(result.status) == "ok"
        right = np.array(result.labels) == truth
        figures = right[routed].mean(), routed.mean(), predictor.decider.routed_share
        rows.append([name, target, *map(percent, figures)])
    table("Routing", ["Corpus", "Target", "Right among routed, %", "Routed, %", "Announced share, %"], rows)


def shares(options):
    rows = []
    random = np.random.default_rng(0)
    for name in SHARES:
        predictor = trained(options, name).predictor()
        texts, labels = corpus(options.data, name, "test")
        scores = predictor.scores(Batch(count=len(texts), texts=texts))
        classes = np.searchsorted(predictor.state.labels, labels)
        figures = np.mean([one_mix(predictor.decider, scores, classes, random) for _ in range(MIXES)], axis=0)
        rows.append([name, *figures])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = ["Corpus", "Counting predictions", "Estimate", "Intervals that cover, %"]
    cells = [[name, *map(percent, figures)] for name, *figures in rows]
    table("Error in the shares of 1,000 test texts with a random mix, as total variation in points", header, cells)


def one_mix(decider, scores, classes, random):
    count = len(decider.decisions)
    chances = (random.dirichlet(np.ones(count)) / np.bincount(classes, minlength=count))[classes]
    rows = random.choice(len(classes), 1000, p=chances / chances.sum())
    true = np.bincount(classes[rows], minlength=count) / 1000
    counted = np.bincount(decider(scores.take(rows)).choices, minlength=count) / 1000
    estimate, low, high = decider.share_estimator.with_intervals(scores.take(rows))
    return abs(counted - true).sum() / 2, abs(estimate - true).sum() / 2, np.mean((low <= true) & (true <= high))


def speed(options):
    rows = []
    for name in ("20newsgroups", "mr"):
        model = options.work / "decisions.tnb"
        trained(options, name).save(model)
        lines = "".join(json.dumps({"text": text}) + "\n" for text in corpus(options.data, name, "test")[0])
        feed = options.work / "decisions.jsonl"
        feed.write_text(lines * round(100e6 / len(lines)))
        policies = ["--unfamiliar-rate", 0], [], ["--priors", "estimate"]
        command = TEXTNB, "classify", "-m", model, feed
        output = options.work / "decisions.csv"
        rows.append(
            [name, *(run(*command, *flags, stdout=output, repeats=options.repeats).seconds for flags in policies)]
        )
    table("Seconds to classify 100 MB", ["Corpus", "`--unfamiliar-rate 0`", "Default", "`--priors estimate`"], rows)


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (ordinary, foreign, embedded, routing, shares, speed):
        if not options.sections or section.__name__ in options.sections:
            section(options)
