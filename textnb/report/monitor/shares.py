"""Each class's share of the new records, beside its share in training."""

from statistics import NormalDist

import numpy as np

from textnb.decide.metrics import Z
from textnb.decide.scores import Scores
from textnb.decide.shares import Shares
from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.monitor.totals import DecisionTotals


def class_shares(judge: Judge, scores: Scores, totals: DecisionTotals) -> Results:
    """`scores` are those of a random sample of the records."""
    state = judge.state
    shares = judge.shares(scores, round(totals.records))
    before = state.label_counts / max(state.records, 1)
    labels = list(map(str, state.labels))
    columns = before.tolist(), totals.decisions.astype(int).tolist(), _changed(shares, before, totals, state.records)
    classes = {
        label: {"training_share": share, "decisions": decisions, "changed": changed}
        for label, share, decisions, changed in zip(labels, *columns, strict=False)
    }
    return {"shares": shares.by_label(labels), "classes": classes}


def _changed(shares: Shares, before: np.ndarray, totals: DecisionTotals, trained_on: int) -> list[bool]:
    """Say which shares differ from training's by more than the estimate's error and the luck of both samples."""
    error = np.maximum(shares.high - shares.estimate, shares.estimate - shares.low) / Z
    luck = before * (1 - before) * (1 / totals.records + 1 / max(trained_on, 1))
    least = NormalDist().inv_cdf(1 - 0.025 / len(before))  # Of many classes, some would differ by chance.
    return (np.abs(shares.estimate - before) > least * np.sqrt(error**2 + luck)).tolist()
