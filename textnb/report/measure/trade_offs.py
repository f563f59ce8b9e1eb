"""What other thresholds would give: the curves, and the errors traded for each other."""

import numpy as np

from textnb.decide.curves import Ranking, odds_of
from textnb.decide.metrics import ConfusionCounts
from textnb.report import Results
from textnb.report.measure.plain import rows_of
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import ModelVerdicts, SingleLabelVerdicts
from textnb.report.render.wording import ENOUGH_TO_JUDGE

_THRESHOLDS = np.array([0.001, 0.01, 0.02, *np.arange(1, 20) / 20, 0.98, 0.99, 0.999])
_CURVE_STEPS = 80
_MOST_CURVES = 6
_ROUNDING = 1e-6  # Odds are kept as float32, and a probability on a threshold must pass it.


class Rankings:
    """How the records rank for each class."""

    def __init__(self, truth: Truth, verdicts: ModelVerdicts) -> None:
        rows, self._odds = verdicts.class_odds()
        self._truth = truth.take(rows)

    def of(self, number: int, *, unlearned: bool = False) -> Ranking:
        """Records whose model had not learned this class are left out, or with `unlearned` rank last."""
        odds = self._odds[:, number]
        scored = (odds > -np.inf) | unlearned
        return Ranking(odds[scored], self._truth.has(number)[scored])


def rates_of(counts: ConfusionCounts) -> dict[str, np.ndarray]:
    names = ("precision", "recall", "f1", "false_positive_rate", "false_negative_rate")
    errors = {"false_positives": counts.said - counts.hits, "false_negatives": counts.actual - counts.hits}
    return {name: getattr(counts, name) for name in names} | errors


def by_confidence(truth: Truth, verdicts: SingleLabelVerdicts) -> list[Results]:
    """What --min-confidence trades: the share of records that reach it, and the errors among those."""
    counts = Ranking(verdicts.best_odds, verdicts.best == truth.values)
    reached = counts.at(odds_of(_THRESHOLDS) - _ROUNDING)
    return rows_of({"threshold": _THRESHOLDS, "answered": reached.said / len(truth), "error": 1 - reached.precision})


def about_positive(truth: Truth, rankings: Rankings, counts: ConfusionCounts, positive: int | None) -> Results:
    if positive is None:
        return {"positive": None, "false_positive_rate": None, "false_negative_rate": None, "thresholds": []}
    swept = rankings.of(positive, unlearned=True).at(odds_of(_THRESHOLDS) - _ROUNDING)
    errors = (swept.said + swept.actual - 2 * swept.hits) / swept.records
    return {
        "positive": truth.labels[positive],
        "false_positive_rate": counts.false_positive_rate[positive],
        "false_negative_rate": counts.false_negative_rate[positive],
        "thresholds": rows_of({"threshold": _THRESHOLDS, "error": errors, **rates_of(swept)}),
    }


def curves_of(truth: Truth, rankings: Rankings, classes: dict[str, np.ndarray], positive: int | None) -> Results:
    """Trace the positive class, or else a few that span the range from the best ranked to the worst."""
    defined = (~np.isnan(classes["auc"])).nonzero()[0]
    if len(defined) > _MOST_CURVES:
        defined = defined[truth.counts[defined] >= min(ENOUGH_TO_JUDGE, np.sort(truth.counts[defined])[-_MOST_CURVES])]
    ranked = defined[np.argsort(-classes["average_precision"][defined], kind="stable")]
    spanning = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_CURVES), dtype=int)]
    curves = {}
    for number in spanning if positive is None else ranked[ranked == positive]:
        rates = rates_of(rankings.of(number).curve(_CURVE_STEPS))
        curves[truth.labels[number]] = {
            name: rates[name].round(5) for name in ("false_positive_rate", "recall", "precision")
        }
    return curves
