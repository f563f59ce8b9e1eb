"""The report's headline numbers, and the captions of its duplicates."""

from typing import NamedTuple

from textnb.report import Results
from textnb.report.render.wording import ABSENT, accuracy_of, decimal, interval, noun, percent, plural, quoted, tags
from textnb.util.wording import counted


class Figure(NamedTuple):
    name: str
    value: str
    remark: str


def scores(r: Results) -> list[Figure]:
    if r["accuracy"] is None:
        return []
    multi = r["multi_label"]
    baseline = r["baseline"]
    bounds = interval(r["accuracy_interval"])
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


def corpus(r: Results) -> list[Figure]:
    shown = [Figure(plural(r), f"{r['documents']:,}", "")]
    if len(sizes := [row["documents"] for row in r["classes"].values()]) > 1:
        spread = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        shown.append(Figure("Labels", f"{len(sizes):,}", f"of {spread} {noun(r)}s each"))
    if words := r["tokens_per_document"]:
        shown += [
            Figure("Median tokens", f"{words['median']:,.0f}", f"from {words['least']:,} to {words['most']:,}"),
            Figure("Vocabulary", f"{r['vocabulary']:,}", f"{r['tokens_in_one_document']:,} in one {noun(r)} only"),
            Figure("Empty", f"{r['empty_documents']:,}", _ids(r["empty_ids"])),
        ]
    if r["kind"] == "table":
        return [*shown, Figure("Repeated rows", f"{r['duplicates']:,}", "taken as separate observations")]
    near = counted(r["near_duplicates"], "near-duplicate")
    return [*shown, Figure("Duplicates", f"{r['duplicates']:,}", f"and {near}")]


def copies(group: Results) -> tuple[str, str, str]:
    """Return a group's first ids, what it is, and its labels."""
    kind = "identical" if group["exact"] else "nearly identical"
    return _first(group["ids"]), f"{len(group['ids']):,} {kind}", " ≠ ".join(map(tags, group["labels"]))


def _ids(ids: list[str]) -> str:
    return f"id{'s' * (len(ids) > 1)} {_first(ids)}" if ids else ""


def _first(ids: list[str], most: int = 3) -> str:
    return ", ".join([*ids[:most], *["…"] * (len(ids) > most)])
