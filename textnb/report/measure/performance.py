"""A model's verdicts against the truth, as the measures of the report."""

from typing import Any

import numpy as np

from textnb.decide.costs import loss_matrix
from textnb.decide.curves import probability_of
from textnb.decide.metrics import Counts, Reliability, confusion_matrix, macro, share, wilson_interval
from textnb.report import Results
from textnb.report.measure.plain import rows_of
from textnb.report.measure.trade_offs import (
    about_positive,
    by_confidence,
    curves_of,
    positive_class,
    ranking_of,
    rates_of,
)
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import STATUSES, Verdicts


def decisions_for(truth: Truth, policy: dict[str, Any]) -> list[str]:
    """Return the labels, then any further decisions that the costs offer."""
    costs = policy.get("costs")
    return list(map(str, loss_matrix(costs, truth.labels, truth.names.position)[0])) if costs else truth.labels


def performance(truth: Truth, verdicts: Verdicts, policy: dict[str, Any], independent: int) -> Results:
    """Measure. The interval rests on the number of `independent` records, which copies do not add to."""
    decisions = decisions_for(truth, policy)
    right = verdicts.right(truth.values)
    confusion = None
    if truth.multi:
        counts = Counts.of_tags(truth.values, verdicts.choices)
    else:
        confusion = confusion_matrix(truth.values, verdicts.choices, len(truth.labels), len(decisions))
        counts = Counts.of_confusion(confusion)
    classes = _by_class(truth, verdicts, counts)
    reliability = _reliability(truth, verdicts)
    positive = positive_class(truth, policy.get("positive"))
    return {
        "documents": len(truth),
        "labels": truth.labels,
        "multi_label": truth.multi,
        "accuracy": right.mean(),
        "accuracy_interval": wilson_interval(right.mean(), independent),
        "baseline": _baseline(truth),
        "macro_f1": macro(counts.f1),
        "micro_f1": counts.micro_f1,
        "auc": macro(classes["auc"]),
        "calibration_error": reliability.error,
        "bayes_error": None if truth.multi else verdicts.doubt.mean(),
        "decisions": decisions,
        "confusion": confusion,
        "classes": dict(zip(truth.labels, rows_of(classes), strict=True)),
        "statuses": _by_status(verdicts.status, right),
        "cost": _cost(truth, confusion, verdicts, policy["costs"]) if policy.get("costs") else None,
        **about_positive(truth, verdicts, counts, positive),
        "confidence": [] if truth.multi else by_confidence(truth, verdicts),
        "reliability": rows_of(dict(zip(("documents", "stated", "observed"), reliability, strict=True))),
        "curves": curves_of(truth, verdicts, classes, positive),
    }


def _baseline(truth: Truth) -> Results:
    """What always giving the commonest answer gets."""
    if not truth.multi:
        return {"label": truth.labels[truth.counts.argmax()], "accuracy": truth.counts.max() / len(truth)}
    packed = np.packbits(truth.values, axis=1)
    _, firsts, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_counts=True)
    return {"label": truth.named(truth.values[firsts[counts.argmax()]]), "accuracy": counts.max() / len(truth)}


def _by_class(truth: Truth, verdicts: Verdicts, counts: Counts) -> dict[str, np.ndarray]:
    rankings = (ranking_of(truth, verdicts, number) for number in range(len(truth.labels)))
    areas = np.array([(ranking.auc, ranking.average_precision) for ranking in rankings]).T
    unsure, sure = (verdicts.status == STATUSES.index(status) for status in ("unsure", "ok"))
    return {
        "documents": counts.actual,
        **rates_of(counts),
        "auc": areas[0],
        "average_precision": areas[1],
        "unsure": _tally(truth.values[unsure], len(truth.labels)),
        "sure_false_positives": _tally(_wrongly_said(truth, verdicts)[sure], len(truth.labels)),
    }


def _wrongly_said(truth: Truth, verdicts: Verdicts) -> np.ndarray:
    if truth.multi:
        return verdicts.choices & ~truth.values
    return np.where(verdicts.choices == truth.values, len(truth.labels), verdicts.choices)


def _tally(values: np.ndarray, classes: int) -> np.ndarray:
    """Count class numbers, ignoring higher ones, or the rows of a multi-label table."""
    return values.sum(axis=0) if values.ndim == 2 else np.bincount(values, minlength=classes)[:classes]


def _reliability(truth: Truth, verdicts: Verdicts) -> Reliability:
    """Judge the likeliest label's probability; with many labels, also those of the other labels chosen."""
    rows = np.arange(len(truth))
    best = verdicts.odds.argmax(axis=1)
    if not truth.multi:
        return Reliability.of(probability_of(verdicts.odds[rows, best]), best == truth.values)
    claimed = verdicts.choices.copy()
    claimed[rows, best] = True
    return Reliability.of(probability_of(verdicts.odds[claimed]), truth.values[claimed])


def _by_status(status: np.ndarray, right: np.ndarray) -> Results:
    records, hits = (np.bincount(status, weights, minlength=len(STATUSES)) for weights in (None, right))
    return dict(zip(STATUSES, rows_of({"documents": records, "accuracy": share(hits, records)}), strict=True))


def _cost(truth: Truth, confusion: Any, verdicts: Verdicts, costs: Any) -> Results:
    """The mean loss, beside those of the best constant decision and of ignoring the costs."""
    decisions, losses = loss_matrix(costs, truth.labels, truth.names.position)
    constant = losses[truth.counts > 0].T @ truth.counts[truth.counts > 0] / len(truth)
    return {
        "expected": confusion[confusion > 0] @ losses[confusion > 0] / len(truth),
        "likeliest_label": losses[truth.values, verdicts.odds.argmax(axis=1)].mean(),
        "baseline": constant.min(),
        "baseline_decision": str(decisions[constant.argmin()]),
    }
