"""Each class's share of the new records, beside its share in training."""

from statistics import NormalDist

import numpy as np

from textnb.decide.metrics import Z
from textnb.decide.scores import Scores
from textnb.decide.shares import Shares
from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.monitor.totals import DecisionTotals, is_unfamiliar


def class_shares(judge: Judge, scores: Scores, totals: DecisionTotals, many_unfamiliar: bool) -> Results:
    """`scores` are those of a random sample. Unfamiliar records would swell some class, so many are left out."""
    state = judge.state
    familiar = ~is_unfamiliar(judge.decider(scores))
    only_familiar = many_unfamiliar and familiar.any()
    records = totals.records - totals.unfamiliar * only_familiar
    shares = judge.shares(scores.take(familiar) if only_familiar else scores, round(records))
    before = state.label_counts / max(state.records, 1)
    labels = list(map(str, state.labels))
    columns = before.tolist(), totals.decisions.astype(int).tolist(), _changed(shares, before, records, state.records)
    classes = {
        label: {"training_share": share, "decisions": decisions, "changed": changed}
        for label, share, decisions, changed in zip(labels, *columns, strict=False)
    }
    return {"shares": shares.by_label(labels), "shares_of_familiar": only_familiar, "classes": classes}


def _changed(shares: Shares, before: np.ndarray, records: float, trained_on: int) -> list[bool]:
    """Say which shares differ from training's by more than the estimate's error and the luck of both samples."""
    error = np.maximum(shares.high - shares.estimate, shares.estimate - shares.low) / Z
    luck = before * (1 - before) * (1 / records + 1 / max(trained_on, 1))
    least = NormalDist().inv_cdf(1 - 0.025 / len(before))  # Of many classes, some would differ by chance.
    return (np.abs(shares.estimate - before) > least * np.sqrt(error**2 + luck)).tolist()
