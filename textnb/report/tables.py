"""The report's tables about the model, as cells of text, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textnb.report import Results
from textnb.report.wording import ABSENT, ENOUGH_TO_JUDGE, accuracy_of, decimal, interval, percent, plural, quoted

_MANY_CLASSES = 24
_THRESHOLDS_SHOWN = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.99)
_CONFIDENCES_SHOWN = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    align: str  # a column each: < for words, > for numbers
    bars: Mapping[int, Sequence[float | None]] = {}  # by column, each row's share of a full bar on the page


class Figure(NamedTuple):
    name: str
    value: str
    remark: str


def in_reading_order(r: Results) -> Results:
    """Put labels that are whole numbers, such as ratings, in the order of their values rather than their spellings."""
    labels = r["labels"]
    if not all(label.isdecimal() for label in labels):
        return r
    order = sorted(range(len(labels)), key=lambda at: (len(labels[at]), labels[at]))
    result = {**r, "labels": [labels[at] for at in order]}
    for key in ("classes", "distinctive_terms"):
        result[key] = {label: r[key][label] for label in result["labels"] if label in r.get(key, ())}
    if r["confusion"]:
        columns = [*order, *range(len(labels), len(r["decisions"]))]
        result["decisions"] = [r["decisions"][at] for at in columns]
        result["confusion"] = [[r["confusion"][row][at] for at in columns] for row in order]
    return result


def figures(r: Results) -> list[Figure]:
    """The headline numbers."""
    if r["accuracy"] is None:
        return []
    multi, baseline, bounds = r["multi_label"], r["baseline"], interval(r["accuracy_interval"])
    shown = [
        Figure("Exact match" if multi else "Accuracy", accuracy_of(r), f"95% interval {bounds}"),
        Figure("Baseline", percent(baseline["accuracy"]), f"always {quoted(baseline['label'])}"),
        Figure("Micro-F1", decimal(r["micro_f1"] if multi else None), "every label given counts alike"),
        Figure("Macro-F1", decimal(r["macro_f1"]), "every class counts alike"),
        Figure("AUC", decimal(r["auc"], 4), "0.5 is chance" if len(r["labels"]) == 2 else "mean over the classes"),
        Figure("Calibration error", decimal(r["calibration_error"]), "0 is perfect"),
        Figure("Bayes error", percent(r["bayes_error"]), "estimated from calibrated posteriors"),
    ]
    if cost := r["cost"]:
        remark = f"{cost['baseline']:,.4g} for always {quoted(cost['baseline_decision'])}"
        shown.append(Figure("Expected cost", f"{cost['expected']:,.4g}", remark))
    return [figure for figure in shown if figure.value != ABSENT]


def of_largest(sizes: Sequence[int]) -> list[float]:
    largest = max(sizes, default=1)
    return [size / largest for size in sizes]


def classes(r: Results) -> Table:
    """Keep a few classes in the order of their names; of many, put the weakest first and the tiny last."""
    unsure, ranked, title = bool(r["statuses"]["unsure"]["documents"]), list(r["classes"].items()), "Classes"
    if len(ranked) > _MANY_CLASSES:
        ranked.sort(key=lambda pair: (-min(pair[1]["documents"], ENOUGH_TO_JUDGE), pair[1]["f1"] or 0))
        title += ", the weakest first"
    rows = [
        [
            label,
            f"{row['documents']:,}",
            *(decimal(row[key]) for key in ("precision", "recall", "f1", "auc")),
            *(percent(row[key]) for key in ("false_positive_rate", "false_negative_rate")),
            *[f"{row['unsure']:,}"] * unsure,
        ]
        for label, row in ranked
    ]
    header = ["Label", plural(r), "Precision", "Recall", "F1", "AUC", "FP rate", "FN rate", *["Unsure"] * unsure]
    bars = {1: of_largest([row["documents"] for _, row in ranked]), 4: [row["f1"] for _, row in ranked]}
    return Table(title, header, rows, "<" + ">" * (len(header) - 1), bars)


def confusions(r: Results) -> list[tuple[str, str, int]]:
    """Return the true label, the label given and the count of each kind of mistake, the commonest first."""
    cells = [
        (truth, said, count)
        for truth, row in zip(r["labels"], r["confusion"] or (), strict=False)
        for said, count in zip(r["labels"], row, strict=False)
        if count and said != truth
    ]
    return sorted(cells, key=lambda cell: -cell[2])


def commonest_confusions(r: Results, most: int = 10) -> Table:
    rows = [
        [truth, said, f"{count:,}", percent(count / r["classes"][truth]["documents"])]
        for truth, said, count in confusions(r)[:most]
    ]
    return Table("Commonest confusions", ["Label", "Taken for", plural(r), "Of the class"], rows, "<<>>")


def thresholds(r: Results) -> Table:
    keys = ("error", "false_negative_rate", "false_positive_rate", "precision")
    rows = [
        [f"{row['threshold']:g}", *(percent(row[key]) for key in keys)]
        for row in r["thresholds"]
        if row["threshold"] in _THRESHOLDS_SHOWN
    ]
    title = f"Saying {quoted(r['positive'] or '')} from a threshold up"
    return Table(title, ["Threshold", "Error", "FN rate", "FP rate", "Precision"], rows, ">>>>>")


def confidence(r: Results) -> Table:
    rows = [
        [f"{row['threshold']:g}", percent(row["answered"]), percent(row["error"])]
        for row in r["confidence"]
        if row["threshold"] in _CONFIDENCES_SHOWN
    ]
    return Table("Answering only when confident", ["Min. confidence", "Answered", "Error among those"], rows, ">>>")


def comparison(r: Results) -> Table:
    rows = [
        [
            row["method"],
            percent(row["accuracy"]),
            interval(row["accuracy_interval"]),
            *[decimal(row["micro_f1"])] * r["multi_label"],
            decimal(row["macro_f1"]),
            decimal(row["calibration_error"]),
            f"{row['train_seconds']:,.3f} s",
            f"{row['classify_seconds']:,.3f} s",
            f"{row['model_bytes'] / 1e6:,.2f} MB",
        ]
        for row in r.get("comparison") or ()
    ]
    scores = ["Exact match", "95% interval", "Micro-F1"] if r["multi_label"] else ["Accuracy", "95% interval"]
    header = ["Method", *scores, "Macro-F1", "Calib. error", "Train", "Classify", "Size"]
    return Table("Methods on the same folds", header, rows, "<" + ">" * (len(header) - 1))


def learning_curve(r: Results) -> Table:
    rows = [
        [f"{row['documents']:,}", percent(row["accuracy"]), interval(row["accuracy_interval"])]
        for row in r.get("learning_curve") or ()
    ]
    return Table("Would more labels help?", ["Trained on", "Accuracy", "95% interval"], rows, ">>>")
