"""The report's headline numbers."""

from typing import NamedTuple

from textnb.report import Results
from textnb.report.render.wording import (
    ABSENT,
    accuracy_name,
    accuracy_of,
    cost,
    decimal,
    interval,
    noun,
    percent,
    plural,
    quoted,
)
from textnb.util.wording import counted


class Figure(NamedTuple):
    name: str
    value: str
    remark: str


def scores(r: Results) -> list[Figure]:
    if r["accuracy"] is None:
        return []
    baseline = r["baseline"]
    bounds = interval(r["accuracy_interval"])
    shown = [
        Figure(accuracy_name(r), accuracy_of(r), f"95% interval {bounds}"),
        Figure("Baseline", percent(baseline["accuracy"]), f"always {quoted(baseline['label'])}"),
        Figure("Micro-F1", decimal(r["micro_f1"] if r["multi_label"] else None), "every label given counts alike"),
        Figure("Macro-F1", decimal(r["macro_f1"]), "every class counts alike"),
        Figure("AUC", decimal(r["auc"], 4), "0.5 is chance" if len(r["labels"]) == 2 else "mean over the classes"),
        Figure("Calibration error", decimal(r["calibration_error"]), "0 is perfect"),
        Figure("Bayes error", percent(r["bayes_error"]), "estimated from calibrated posteriors"),
    ]
    if costs := r["cost"]:
        remark = f"{cost(costs['baseline'])} for always {quoted(costs['baseline_decision'])}"
        shown.append(Figure("Expected cost", cost(costs["expected"]), remark))
    if r["rule"] and r["rule"]["min_confidence"] is not None:
        shown.append(_routed(r, f"{percent(r['statuses']['ok']['accuracy'])} of them right"))
    return [figure for figure in shown if figure.value != ABSENT]


def corpus(r: Results) -> list[Figure]:
    shown = [Figure(plural(r), f"{r['corpus_documents']:,}", "")]
    if len(sizes := r["class_sizes"].values()) > 1:
        spread = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        shown.append(Figure("Labels", f"{len(sizes):,}", f"of {spread} {noun(r)}s each"))
    if words := r["tokens_per_document"]:
        shown += [
            Figure("Median tokens", f"{words['median']:,.0f}", f"from {words['least']:,} to {words['most']:,}"),
            Figure("Vocabulary", f"{r['vocabulary']:,}", f"{r['tokens_in_one_document']:,} in one {noun(r)} only"),
            Figure("Empty", f"{r['empty_documents']:,}", "; ".join(row["where"] for row in r["empty_examples"])),
        ]
    if r["kind"] == "table":
        return [*shown, Figure("Repeated rows", f"{r['duplicates']:,}", "taken as separate observations")]
    near = counted(r["near_duplicates"], "near-duplicate")
    return [*shown, Figure("Duplicates", f"{r['duplicates']:,}", f"and {near}")]


def feed(r: Results) -> list[Figure]:
    changed = sum(test["changed"] for test in r["drift_tests"])
    verdict = "Yes" if r["drift"] else "No" if r["drift_tests"] else ABSENT
    unfamiliar = "Unfamiliar" if r["measures_familiarity"] else "No evidence"
    shown = [
        Figure("Drift", verdict, f"in {changed} of {counted(len(r['drift_tests']), 'test')}"),
        Figure(plural(r), f"{r['documents']:,}", "with no labels"),
        Figure("Mean confidence", percent(r["mean_confidence"]), _in_training(r["training_confidence"])),
        Figure(unfamiliar, percent(r["unfamiliar_share"]), _in_training(r["training_unfamiliar_share"])),
    ]
    return shown + [_routed(r, "with the status ok")] * (r["rule"]["min_confidence"] is not None)


def _routed(r: Results, remark: str) -> Figure:
    return Figure("Routed", percent(r["statuses"]["ok"]["documents"] / r["documents"]), remark)


def _in_training(rate: float | None) -> str:
    return "" if rate is None else f"{percent(rate)} in training"
