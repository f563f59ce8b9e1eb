"""A model's verdicts against the truth, as the measures of the report."""

from __future__ import annotations

from typing import Any

import numpy as np

from textnb.decide.costs import loss_matrix
from textnb.decide.curves import Ranking, odds_of, probability_of
from textnb.decide.metrics import Counts, Reliability, confusion_matrix, macro, share, wilson_interval
from textnb.report import Results
from textnb.report.plain import rows_of
from textnb.report.truth import Truth
from textnb.report.verdicts import STATUSES, Verdicts

_USUAL_POSITIVES = ("spam", "yes", "true", "1", "positive", "pos")
_THRESHOLDS = np.array([0.001, 0.01, 0.02, *np.arange(1, 20) / 20, 0.98, 0.99, 0.999])
_CURVE_STEPS, _MOST_CURVES = 80, 6
_ROUNDING = 1e-6  # Odds are kept as float32, and a probability on a threshold must pass it.


def decisions_for(truth: Truth, policy: dict[str, Any]) -> list[str]:
    """Return the labels, then any further decisions that the costs offer."""
    costs = policy.get("costs")
    return list(map(str, loss_matrix(costs, truth.labels, truth.names.position)[0])) if costs else truth.labels


def performance(truth: Truth, verdicts: Verdicts, policy: dict[str, Any], independent: int | None = None) -> Results:
    """Measure. The interval rests on the number of `independent` records, which copies do not add to."""
    decisions, right = decisions_for(truth, policy), verdicts.right(truth.values)
    confusion = None
    if truth.multi:
        counts = Counts.of_tags(truth.values, verdicts.choices)
    else:
        confusion = confusion_matrix(truth.values, verdicts.choices, len(truth.labels), len(decisions))
        counts = Counts.of_confusion(confusion)
    classes, reliability = _by_class(truth, verdicts, counts), _reliability(truth, verdicts)
    positive = _positive(truth, policy.get("positive"))
    return {
        "documents": len(truth),
        "labels": truth.labels,
        "multi_label": truth.multi,
        "accuracy": right.mean(),
        "accuracy_interval": wilson_interval(right.mean(), independent or len(truth)),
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
        **_about_positive(truth, verdicts, counts, positive),
        "confidence": [] if truth.multi else _by_confidence(truth, verdicts),
        "reliability": rows_of(dict(zip(("documents", "stated", "observed"), reliability, strict=True))),
        "curves": _curves(truth, verdicts, classes, positive),
    }


def _baseline(truth: Truth) -> Results:
    """What always giving the commonest answer gets."""
    if not truth.multi:
        return {"label": truth.labels[truth.counts.argmax()], "accuracy": truth.counts.max() / len(truth)}
    packed = np.packbits(truth.values, axis=1)
    _, firsts, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_counts=True)
    return {"label": truth.named(truth.values[firsts[counts.argmax()]]), "accuracy": counts.max() / len(truth)}


def _ranking(truth: Truth, verdicts: Verdicts, number: int) -> Ranking:
    return Ranking(np.ascontiguousarray(verdicts.odds[:, number]), truth.has(number))


def _by_class(truth: Truth, verdicts: Verdicts, counts: Counts) -> dict[str, np.ndarray]:
    areas = np.full((2, len(truth.labels)), np.nan)
    for number in (verdicts.odds.max(axis=0) > -np.inf).nonzero()[0]:  # A label that the model lacks has no ranking.
        ranking = _ranking(truth, verdicts, number)
        areas[:, number] = ranking.auc, ranking.average_precision
    unsure = truth.values[verdicts.status == STATUSES.index("unsure")]
    return {
        "documents": counts.actual,
        **_rates(counts),
        "auc": areas[0],
        "average_precision": areas[1],
        "unsure": unsure.sum(axis=0) if truth.multi else np.bincount(unsure, minlength=len(truth.labels)),
    }


def _rates(counts: Counts) -> dict[str, np.ndarray]:
    names = ("precision", "recall", "f1", "false_positive_rate", "false_negative_rate")
    errors = {"false_positives": counts.said - counts.hits, "false_negatives": counts.actual - counts.hits}
    return {name: getattr(counts, name) for name in names} | errors


def _reliability(truth: Truth, verdicts: Verdicts) -> Reliability:
    """Judge the likeliest label's probability; with many labels, also those of the other labels chosen."""
    rows, best = np.arange(len(truth)), verdicts.odds.argmax(axis=1)
    if not truth.multi:
        return Reliability.of(probability_of(verdicts.odds[rows, best]), best == truth.values)
    claimed = verdicts.choices.copy()
    claimed[rows, best] = True
    return Reliability.of(probability_of(verdicts.odds[claimed]), truth.values[claimed])


def _by_status(status: np.ndarray, right: np.ndarray) -> Results:
    records, hits = (np.bincount(status, weights, minlength=len(STATUSES)) for weights in (None, right))
    return dict(zip(STATUSES, rows_of({"documents": records, "accuracy": share(hits, records)}), strict=True))


def _by_confidence(truth: Truth, verdicts: Verdicts) -> list[Results]:
    """What --min-confidence trades: the share of records that reach it, and the errors among those."""
    counts = Ranking(verdicts.odds.max(axis=1), verdicts.odds.argmax(axis=1) == truth.values)
    reached = counts.at(odds_of(_THRESHOLDS) - _ROUNDING)
    return rows_of({"threshold": _THRESHOLDS, "answered": reached.said / len(truth), "error": 1 - reached.precision})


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


def _positive(truth: Truth, asked: Any) -> int | None:
    """The class that "positive" means: the one asked for or, of two, one with such a name or else the rarer."""
    if asked is not None:
        return truth.names.find(asked)
    if truth.multi or len(truth.labels) != 2:
        return None
    return max((1, 0), key=lambda at: (truth.labels[at].casefold() in _USUAL_POSITIVES, -truth.counts[at]))


def _about_positive(truth: Truth, verdicts: Verdicts, counts: Counts, positive: int | None) -> Results:
    if positive is None:
        return {"positive": None, "false_positive_rate": None, "false_negative_rate": None, "thresholds": []}
    swept = _ranking(truth, verdicts, positive).at(odds_of(_THRESHOLDS) - _ROUNDING)
    errors = (swept.said + swept.actual - 2 * swept.hits) / len(truth)
    return {
        "positive": truth.labels[positive],
        "false_positive_rate": counts.false_positive_rate[positive],
        "false_negative_rate": counts.false_negative_rate[positive],
        "thresholds": rows_of({"threshold": _THRESHOLDS, "error": errors, **_rates(swept)}),
    }


def _curves(truth: Truth, verdicts: Verdicts, classes: dict[str, np.ndarray], positive: int | None) -> Results:
    """Trace the positive class, or else a few that span the range from the best ranked to the worst."""
    defined = (~np.isnan(classes["auc"])).nonzero()[0]
    ranked = defined[np.argsort(-classes["average_precision"][defined], kind="stable")]
    spanning = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_CURVES), dtype=int)]
    curves = {}
    for number in spanning if positive is None else ranked[ranked == positive]:
        rates = _rates(_ranking(truth, verdicts, number).curve(_CURVE_STEPS))
        curves[truth.labels[number]] = {
            name: rates[name].round(5) for name in ("false_positive_rate", "recall", "precision")
        }
    return curves
