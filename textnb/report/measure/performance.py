"""A model's verdicts against the truth, as the measures of the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textnb.data.labels import Labels
from textnb.decide.costs import loss_matrix
from textnb.decide.metrics import ConfusionCounts, confusion_matrix, macro, share, wilson_interval
from textnb.decide.predictions import OK, STATUSES, UNSURE
from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.measure.plain import rows_of
from textnb.report.measure.trade_offs import (
    Rankings,
    about_positive,
    by_confidence,
    curves_of,
    rates_of,
)
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import ModelVerdicts, SingleLabelVerdicts

_CONFUSIONS_LISTED = 10


def decisions_for(truth: Truth, policy: Mapping[str, Any]) -> list[str]:
    """Return the labels, then any further decisions that the costs offer."""
    costs = policy.get("costs")
    return list(map(str, loss_matrix(costs, truth.labels, truth.names.position)[0])) if costs else truth.labels


def among_all_classes(verdicts: ModelVerdicts, judge: Judge, truth: Truth, policy: Mapping[str, Any]) -> ModelVerdicts:
    """Renumber a model's classes and decisions as the report's, which may be more."""
    decisions = Labels(decisions_for(truth, policy), truth.exact)
    return verdicts.reindex_classes(judge.decisions, decisions, len(truth.labels))


def record_losses(truth: Truth, verdicts: ModelVerdicts, policy: Mapping[str, Any]) -> np.ndarray:
    """Return what each decision costs. With no costs given, a mistake costs 1."""
    if not policy.get("costs"):
        return 1.0 - verdicts.right(truth.values)
    return loss_matrix(policy["costs"], truth.labels, truth.names.position)[1][truth.values, verdicts.choices]


def performance(truth: Truth, verdicts: ModelVerdicts, policy: Mapping[str, Any], independent: int) -> Results:
    """Measure. The interval rests on the number of `independent` records, which copies do not add to."""
    right = verdicts.right(truth.values)
    counts = truth.hits(verdicts.choices)
    rankings = Rankings(truth, verdicts)
    classes = _by_class(truth, verdicts, counts, rankings)
    reliability = truth.reliability(verdicts)
    positive = truth.usual_positive() if policy.get("positive") is None else truth.names.find(policy["positive"])
    return {
        "documents": len(truth),
        "labels": truth.labels,
        "multi_label": truth.multi,
        "accuracy": right.mean(),
        "accuracy_interval": wilson_interval(right.mean(), independent),
        "baseline": truth.baseline(),
        "macro_f1": macro(counts.f1),
        "micro_f1": counts.micro_f1,
        "auc": macro(classes["auc"]),
        "calibration_error": reliability.error,
        "decisions": decisions_for(truth, policy),
        "classes": dict(zip(truth.labels, rows_of(classes), strict=True)),
        "statuses": _by_status(verdicts.status, right),
        **_of_one_label(truth, verdicts, policy),
        **about_positive(truth, rankings, counts, positive),
        "reliability": rows_of(dict(zip(("documents", "stated", "observed"), reliability, strict=True))),
        "curves": curves_of(truth, rankings, classes, positive),
    }


def _of_one_label(truth: Truth, verdicts: ModelVerdicts, policy: Mapping[str, Any]) -> Results:
    """Return the measures that only make sense where each record gets one label."""
    if not isinstance(verdicts, SingleLabelVerdicts):
        return {"bayes_error": None, "confusion": None, "confusions": [], "cost": None, "confidence": []}
    decisions = len(decisions_for(truth, policy))
    return {
        "bayes_error": verdicts.doubt.mean(),
        "confusion": confusion_matrix(truth.values, verdicts.choices, len(truth.labels), decisions),
        "confusions": _commonest_confusions(truth, verdicts.choices),
        "cost": _cost(truth, verdicts, policy) if policy.get("costs") else None,
        "confidence": by_confidence(truth, verdicts),
    }


def _commonest_confusions(truth: Truth, choices: np.ndarray) -> list[Results]:
    width = len(truth.labels)
    wrong = (choices != truth.values) & (choices < width)
    cells, counts = np.unique((truth.values * width + choices)[wrong], return_counts=True)
    return [
        {
            "label": truth.labels[cells[at] // width],
            "decision": truth.labels[cells[at] % width],
            "documents": counts[at],
        }
        for at in np.argsort(-counts, kind="stable")[:_CONFUSIONS_LISTED]
    ]


def _by_class(
    truth: Truth, verdicts: ModelVerdicts, counts: ConfusionCounts, rankings: Rankings
) -> dict[str, np.ndarray]:
    areas = np.array([(one.auc, one.average_precision) for one in map(rankings.of, range(len(truth.labels)))]).T
    sure = truth.hits(verdicts.choices, verdicts.status == OK)
    return {
        "documents": counts.actual,
        **rates_of(counts),
        "auc": areas[0],
        "average_precision": areas[1],
        "unsure": truth.tally(truth.values[verdicts.status == UNSURE]),
        "sure_false_positives": sure.said - sure.hits,
    }


def _by_status(status: np.ndarray, right: np.ndarray) -> Results:
    records, hits = (np.bincount(status, weights, minlength=len(STATUSES)) for weights in (None, right))
    return dict(zip(STATUSES, rows_of({"documents": records, "accuracy": share(hits, records)}), strict=True))


def _cost(truth: Truth, verdicts: SingleLabelVerdicts, policy: Mapping[str, Any]) -> Results:
    """The mean loss, beside those of the best constant decision and of ignoring the costs."""
    decisions, losses = loss_matrix(policy["costs"], truth.labels, truth.names.position)
    constant = losses[truth.counts > 0].T @ truth.counts[truth.counts > 0] / len(truth)
    return {
        "expected": record_losses(truth, verdicts, policy).mean(),
        "likeliest_label": losses[truth.values, verdicts.best].mean(),
        "baseline": constant.min(),
        "baseline_decision": str(decisions[constant.argmin()]),
    }
