"""The tables about a model's scores and about the corpus."""

from collections.abc import Sequence

from textnb.report import Results
from textnb.report.render.table import Table, table
from textnb.report.render.wording import accuracy_name, cost, decimal, interval, percent, plural, quoted

MOST_ROWS = 300  # of a table on the page; the JSON has the rest
MANY_CLASSES = 24
_THRESHOLDS_SHOWN = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.99)
_CONFIDENCES_SHOWN = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MEASURES = {"Precision": "precision", "Recall": "recall", "F1": "f1", "AUC": "auc"}
_RATES = {"FP rate": "false_positive_rate", "FN rate": "false_negative_rate"}
_TRADED = {"Error": "error", **dict(reversed(_RATES.items())), "Precision": "precision"}


def _of_largest(sizes: Sequence[int]) -> list[float]:
    largest = max(sizes, default=1)
    return [size / largest for size in sizes]


def in_reading_order(r: Results) -> Results:
    """Put labels that are whole numbers, such as ratings, in the order of their values rather than their spellings."""
    labels = r["labels"]
    if len(labels) > MOST_ROWS or not all(label.isdecimal() for label in labels):
        return r
    order = sorted(range(len(labels)), key=lambda at: (len(labels[at]), labels[at]))
    result = {**r, "labels": [labels[at] for at in order]}
    for key in r.keys() & {"classes", "distinctive_terms", "shares"}:
        result[key] = {label: r[key][label] for label in result["labels"] if label in r[key]}
    if r.get("confusion"):
        columns = [*order, *range(len(labels), len(r["decisions"]))]
        result["decisions"] = [r["decisions"][at] for at in columns]
        result["confusion"] = [[r["confusion"][row][at] for at in columns] for row in order]
    return result


def classes(r: Results) -> Table:
    """Keep a few classes in the order of their names. Of many, put the lowest F1 first, then the largest."""
    ranked = list(r["classes"].items())
    title = "Classes"
    if len(ranked) > MANY_CLASSES:
        ranked.sort(key=lambda pair: (pair[1]["f1"] is None, pair[1]["f1"], -pair[1]["documents"]))
        title += ", the weakest first"
    rows = (
        {"Label": label, plural(r): row["documents"]}
        | {name: decimal(row[key]) for name, key in _MEASURES.items()}
        | {name: percent(row[key]) for name, key in _RATES.items()}
        | ({"Unsure": row["unsure"]} if r["statuses"]["unsure"]["documents"] else {})
        for label, row in ranked
    )
    bars = {1: _of_largest([row["documents"] for _, row in ranked]), 4: [row["f1"] for _, row in ranked]}
    return table(title, "<", rows)._replace(bars=bars)


def commonest_confusions(r: Results) -> Table:
    rows = (
        {"Label": row["label"], "Taken for": row["decision"], plural(r): row["documents"]}
        | {"Of the class": percent(row["documents"] / r["classes"][row["label"]]["documents"])}
        for row in r["confusions"]
    )
    return table("Commonest confusions", "<<", rows)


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
    return table(title, "", cells)


def comparison(r: Results) -> Table:
    """Put the best first. Models that come from files have no times or sizes."""
    ranked = sorted(r.get("comparison", ()), key=lambda row: row["rank"])
    trained = bool(r.get("folds"))
    rows = (
        {"Method" if trained else "Model": row["method"]}
        | ({"Cost": cost(row["cost"]["expected"])} if row["cost"] else {})
        | {accuracy_name(r): percent(row["accuracy"]), "95% interval": interval(row["accuracy_interval"])}
        | {"Worse?": "best" if row["rank"] == 1 else "clearly" if row["clearly_worse"] else "unclear"}
        | ({"Micro-F1": decimal(row["micro_f1"])} if r["multi_label"] else {})
        | {"Macro-F1": decimal(row["macro_f1"]), "Calib. error": decimal(row["calibration_error"])}
        | (_expense(row) if trained else {})
        for row in ranked
    )
    return table("Methods on the same folds" if trained else "Models on the same records", "<", rows)


def _expense(row: Results) -> dict[str, str]:
    seconds = {"Train": f"{row['train_seconds']:,.3f} s", "Classify": f"{row['classify_seconds']:,.3f} s"}
    return seconds | {"Size": f"{row['model_bytes'] / 1e6:,.2f} MB"}


def slices(r: Results) -> Table:
    ranked = sorted(r.get("slices", {}).items(), key=lambda pair: (not pair[1]["clearly_worse"], pair[1]["accuracy"]))
    rows = (
        {"Value": value, plural(r): row["documents"], accuracy_name(r): percent(row["accuracy"])}
        | {"95% interval": interval(row["accuracy_interval"]), "Macro-F1": decimal(row["macro_f1"])}
        | {"Worse?": "clearly" * row["clearly_worse"]}
        for value, row in ranked
    )
    bars = {2: [row["accuracy"] for _, row in ranked]}
    return table(f"By {quoted(r.get('by') or '')}, the weakest first", "<", rows)._replace(bars=bars)


def learning_curve(r: Results) -> Table:
    steps = ((step["documents"], step["accuracy"], step["accuracy_interval"]) for step in r.get("learning_curve", ()))
    rows = ({"Trained on": n, "Accuracy": percent(rate), "95% interval": interval(ends)} for n, rate, ends in steps)
    return table("Would more labels help?", "", rows)


def balance(r: Results) -> Table:
    sizes = sorted(((size, label) for label, size in r["class_sizes"].items()), key=lambda pair: -pair[0])
    rows = ({"Label": label, plural(r): size, "Share": percent(size / r["corpus_documents"])} for size, label in sizes)
    return table("Class balance", "<", rows)._replace(bars={1: _of_largest([size for size, _ in sizes])})


def columns(r: Results) -> Table:
    keys = {"Column": "name", "Distinct": "distinct", "Missing": "missing", "Values": "values"}
    return table("Columns", "<>><", ({name: row[key] for name, key in keys.items()} for row in r["columns"]))


def terms(r: Results) -> Table:
    listed = ((label, ", ".join(row["term"] for row in found)) for label, found in r["distinctive_terms"].items())
    return table("Distinctive terms", "<<", ({"Label": label, "Terms": text} for label, text in listed if text))


def giveaways(r: Results) -> Table:
    rows = (
        {"Term": row["term"], "Label": row["label"]}
        | {"In its class": percent(row["coverage"]), "Elsewhere": percent(row["elsewhere"])}
        for row in r["giveaways"]
    )
    return table("Terms that give the label away", "<<", rows)
