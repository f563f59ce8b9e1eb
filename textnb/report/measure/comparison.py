"""Methods or models on the same records: which is best, whether that may be chance, and where two of them differ."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textnb.data.labels import label_text
from textnb.data.records import Batch
from textnb.decide.metrics import SIGNIFICANCE, paired_p_value
from textnb.engine.multilabel import label_set
from textnb.report import Results
from textnb.report.measure.excerpts import excerpt
from textnb.report.measure.performance import performance, record_losses
from textnb.report.measure.places import reference
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import ModelVerdicts

_COMPARED = ("accuracy", "accuracy_interval", "macro_f1", "micro_f1", "auc", "calibration_error", "cost")
_MOST_CHANGED = 20_000  # records listed


def comparison(
    truth: Truth, rivals: Mapping[str, ModelVerdicts], policy: Mapping[str, Any], groups: np.ndarray
) -> list[Results]:
    """Return a row for each rival, in the order given. Records of one of the `groups` count as one observation."""
    losses = [record_losses(truth, verdicts, policy) for verdicts in rivals.values()]
    order = np.argsort([loss.mean() for loss in losses], kind="stable")
    independent = len(np.unique(groups))
    rows = []
    for (name, verdicts), loss, rank in zip(rivals.items(), losses, order.argsort() + 1, strict=True):
        measures = performance(truth, verdicts, policy, independent)
        p_value = paired_p_value(np.bincount(groups, loss - losses[order[0]]))
        test = {"rank": rank, "p_value": p_value, "clearly_worse": p_value < SIGNIFICANCE}
        rows.append({"method": name, **{key: measures[key] for key in _COMPARED}, **test})
    return rows


@dataclass(frozen=True)
class Changes:
    """The records on which an old model and a new one differ."""

    examples: list[Results]  # the new model's surest first
    count: int = 0
    fixed: int = 0
    broken: int = 0

    @classmethod
    def between(cls, predictions: Sequence[Any], batch: Batch, exact: bool) -> Changes:
        """Take each model's predictions for the batch. With one model, nothing changes."""
        if len(predictions) < 2:
            return cls([])
        old, new = predictions
        pairs = enumerate(zip(old.labels, new.labels, strict=True))
        rows = [at for at, (was, now) in pairs if was != now and not _same(was, now, exact)]
        examples = [_example(batch, at, old.labels[at], new.labels[at], new.probability[at], exact) for at in rows]
        outcomes = [row["outcome"] for row in examples]
        return cls(_surest(examples), len(rows), outcomes.count("fixed"), outcomes.count("broken"))

    def __add__(self, other: Changes) -> Changes:
        counts = self.count + other.count, self.fixed + other.fixed, self.broken + other.broken
        return Changes(_surest(self.examples + other.examples), *counts)

    def results(self, names: Sequence[str], labelled: bool) -> Results:
        if len(names) < 2:
            return {}
        outcomes = {"fixed": self.fixed, "broken": self.broken} if labelled else {"fixed": None, "broken": None}
        return {"changes": {"models": list(names), "documents": self.count, **outcomes}, "changed": self.examples}


def _same(one: Any, other: Any, exact: bool) -> bool:
    """Whether two labels, or two lists of labels, differ only in spelling or order."""
    return label_set(one, exact).keys() == label_set(other, exact).keys()


def _example(batch: Batch, at: int, old: Any, new: Any, probability: float, exact: bool) -> Results:
    label = None if batch.labels is None or batch.labels[at] in (None, "") else batch.labels[at]
    outcome = None
    if label is not None:
        outcome = "fixed" if _same(new, label, exact) else "broken" if _same(old, label, exact) else "still wrong"
    return {
        **reference(batch, at),
        "label": None if label is None else label_text(label),
        "old": label_text(old),
        "new": label_text(new),
        "probability": probability,
        "outcome": outcome,
        "text": excerpt(batch, at),
    }


def _surest(examples: list[Results]) -> list[Results]:
    return sorted(examples, key=lambda row: (-row["probability"], row["address"]))[:_MOST_CHANGED]
