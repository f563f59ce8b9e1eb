"""The unlabelled records that a report shows, or asks a person to label."""

from __future__ import annotations

from typing import Any

import numpy as np

from textnb.data.labels import label_text
from textnb.data.records import Batch
from textnb.report import Results
from textnb.report.measure.excerpts import excerpt
from textnb.report.measure.judge import Judge
from textnb.report.measure.places import reference
from textnb.report.measure.suspects import Flagged
from textnb.report.monitor.choose import worth_labelling
from textnb.report.monitor.totals import is_unfamiliar

_EXAMPLES = 10
_REASONS = {"ok": "among the least sure", "no-evidence": "nothing known in it"}  # Other statuses are their own reason.


def _least_familiar(predictions: Any) -> np.ndarray:
    """Of a model that has no measure of familiarity, return the least confident rows."""
    if predictions.familiarity is None:
        return np.argsort(predictions.log_odds, kind="stable")[:_EXAMPLES]
    flagged = is_unfamiliar(predictions).nonzero()[0]
    # Those with no evidence come last, as they are often just empty.
    return flagged[np.lexsort((predictions.familiarity[flagged], ~predictions.evidence[flagged]))][:_EXAMPLES]


def least_familiar(batch: Batch, predictions: Any) -> list[Results]:
    return _examples(batch, predictions, _least_familiar(predictions))


def _examples(batch: Batch, predictions: Any, rows: np.ndarray) -> list[Results]:
    return [
        {
            **reference(batch, row),
            "decision": label_text(predictions.labels[row]),
            "probability": predictions.probability[row],
            "status": predictions.status[row],
            "text": excerpt(batch, row),
        }
        for row in rows.tolist()
    ]


def to_label(judge: Judge, batch: Batch, predictions: Any, size: int) -> Flagged:
    is_blank = [not text.strip() for text in batch.texts] if batch.texts is not None and not batch.features else False
    rows = worth_labelling(batch, predictions, ~(judge.has_learned(batch) | is_blank), size)
    examples = _examples(batch, predictions, rows)
    for row in examples:
        row.update(suggested=row["decision"], reason=_REASONS.get(row["status"], row["status"]))
    return Flagged(batch.take(rows), examples)
