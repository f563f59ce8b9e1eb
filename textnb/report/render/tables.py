"""The report's tables, as cells of text, for the terminal and the page alike."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from textnb.report import Results
from textnb.report.render.wording import ENOUGH_TO_JUDGE, decimal, interval, percent, plural, quoted

_MANY_CLASSES = 24
_THRESHOLDS_SHOWN = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.99)
_CONFIDENCES_SHOWN = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MEASURES = {"Precision": "precision", "Recall": "recall", "F1": "f1", "AUC": "auc"}
_RATES = {"FP rate": "false_positive_rate", "FN rate": "false_negative_rate"}
_TRADED = {"Error": "error", **dict(reversed(_RATES.items())), "Precision": "precision"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    align: str  # a column each: < for words, > for numbers
    bars: Mapping[int, Sequence[float | None]] = {}  # by column, each row's share of a full bar on the page


def _table(title: str, align: str, rows: Iterable[Mapping[str, object]]) -> Table:
    """Take rows of texts and counts by their headings. Columns past the end of `align` are numbers."""
    rows = list(rows)
    header = list(rows[0]) if rows else []
    cells = [[cell if isinstance(cell, str) else f"{cell:,}" for cell in row.values()] for row in rows]
    return Table(title, header, cells, align.ljust(len(header), ">"))


def _of_largest(sizes: Sequence[int]) -> list[float]:
    largest = max(sizes, default=1)
    return [size / largest for size in sizes]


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


def classes(r: Results) -> Table:
    """Keep a few classes in the order of their names; of many, put the weakest first and the tiny last."""
    ranked = list(r["classes"].items())
    title = "Classes"
    if len(ranked) > _MANY_CLASSES:
        ranked.sort(key=lambda pair: (-min(pair[1]["documents"], ENOUGH_TO_JUDGE), pair[1]["f1"] or 0))
        title += ", the weakest first"
    rows = (
        {"Label": label, plural(r): row["documents"]}
        | {name: decimal(row[key]) for name, key in _MEASURES.items()}
        | {name: percent(row[key]) for name, key in _RATES.items()}
        | ({"Unsure": row["unsure"]} if r["statuses"]["unsure"]["documents"] else {})
        for label, row in ranked
    )
    bars = {1: _of_largest([row["documents"] for _, row in ranked]), 4: [row["f1"] for _, row in ranked]}
    return _table(title, "<", rows)._replace(bars=bars)


def confusions(r: Results) -> list[tuple[str, str, int]]:
    """Return the true label, the label given and the count of each kind of mistake, the commonest first."""
    cells = [
        (truth, said, count)
        for truth, row in zip(r["labels"], r["confusion"] or (), strict=False)
        for said, count in zip(r["labels"], row, strict=False)
        if count and said != truth
    ]
    return sorted(cells, key=lambda cell: -cell[2])


def commonest_confusions(r: Results) -> Table:
    sizes = {label: row["documents"] for label, row in r["classes"].items()}
    rows = (
        {"Label": truth, "Taken for": said, plural(r): count, "Of the class": percent(count / sizes[truth])}
        for truth, said, count in confusions(r)[:10]
    )
    return _table("Commonest confusions", "<<", rows)


def trade_off(r: Results) -> Table:
    """What other thresholds would give if there is a positive class, and otherwise other minimum confidences."""
    if r["thresholds"]:
        title = f"Saying {quoted(r['positive'])} from a threshold up"
        heading = "Threshold"
        rates = _TRADED
        rows = [row for row in r["thresholds"] if row["threshold"] in _THRESHOLDS_SHOWN]
    else:
        title = "Answering only when confident"
        heading = "Min. confidence"
        rates = {"Answered": "answered", "Error among those": "error"}
        rows = [row for row in r["confidence"] if row["threshold"] in _CONFIDENCES_SHOWN]
    cells = ({heading: f"{row['threshold']:g}"} | {n: percent(row[key]) for n, key in rates.items()} for row in rows)
    return _table(title, "", cells)


def comparison(r: Results) -> Table:
    rows = (
        {
            "Method": row["method"],
            "Exact match" if r["multi_label"] else "Accuracy": percent(row["accuracy"]),
            "95% interval": interval(row["accuracy_interval"]),
            **({"Micro-F1": decimal(row["micro_f1"])} if r["multi_label"] else {}),
            "Macro-F1": decimal(row["macro_f1"]),
            "Calib. error": decimal(row["calibration_error"]),
            "Train": f"{row['train_seconds']:,.3f} s",
            "Classify": f"{row['classify_seconds']:,.3f} s",
            "Size": f"{row['model_bytes'] / 1e6:,.2f} MB",
        }
        for row in r.get("comparison", ())
    )
    return _table("Methods on the same folds", "<", rows)


def learning_curve(r: Results) -> Table:
    steps = ((step["documents"], step["accuracy"], step["accuracy_interval"]) for step in r.get("learning_curve", ()))
    rows = ({"Trained on": n, "Accuracy": percent(rate), "95% interval": interval(ends)} for n, rate, ends in steps)
    return _table("Would more labels help?", "", rows)


def balance(r: Results) -> Table:
    sizes = sorted(((row["documents"], label) for label, row in r["classes"].items()), key=lambda pair: -pair[0])
    rows = ({"Label": label, plural(r): size, "Share": percent(size / r["documents"])} for size, label in sizes)
    return _table("Class balance", "<", rows)._replace(bars={1: _of_largest([size for size, _ in sizes])})


def columns(r: Results) -> Table:
    keys = {"Column": "name", "Distinct": "distinct", "Missing": "missing", "Values": "values"}
    return _table("Columns", "<>><", ({name: row[key] for name, key in keys.items()} for row in r["columns"]))


def terms(r: Results) -> Table:
    listed = ((label, ", ".join(row["term"] for row in found)) for label, found in r["distinctive_terms"].items())
    return _table("Distinctive terms", "<<", ({"Label": label, "Terms": text} for label, text in listed if text))


def giveaways(r: Results) -> Table:
    rows = (
        {"Term": row["term"], "Label": row["label"]}
        | {"In its class": percent(row["coverage"]), "Elsewhere": percent(row["elsewhere"])}
        for row in r["giveaways"]
    )
    return _table("Terms that give the label away", "<<", rows)
