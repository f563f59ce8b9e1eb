"""How well a model did on held-out records: the figure that `train` announces."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.decide.metrics import ConfusionCounts, macro, wilson_interval

# Held-out records are scored by models of one another, so their hits vary more than independent ones do.
_DEPENDENCE = 2


class Quality(NamedTuple):
    sentence: str | None  # None if no held-out scores hold for this model
    facts: dict[str, Any]  # for `inspect`


def accuracy_of(
    held_out: HeldOut, class_counts: np.ndarray, calibration: Calibration, log_priors: np.ndarray, with_baseline: bool
) -> Quality:
    rows = held_out.current(class_counts)
    if not len(rows) or len(class_counts) < 2:
        return Quality(None, {"held_out_accuracy": None, "accuracy_interval": None})
    right = calibration.log_posteriors(rows.scores, log_priors).argmax(axis=1) == rows.classes
    weights = rows.weights(class_counts)
    rate = float(np.average(right, weights=weights))
    low, high = wilson_interval(rate, max(round(rows.effective_rows(weights) / _DEPENDENCE), 1))
    baseline = f"; the commonest label alone gets {class_counts.max() / class_counts.sum():.1%}" * with_baseline
    sentence = f"{rate:.1%} accuracy (likely {low:.1%} to {high:.1%}, from {len(rows):,} held-out records{baseline})"
    return Quality(sentence, {"held_out_accuracy": rate, "accuracy_interval": [low, high]})


def f1_of(truth: np.ndarray, chosen: np.ndarray) -> Quality:
    """Both are (records, labels) bool."""
    if not truth.any():
        return Quality(None, {"held_out_micro_f1": None, "held_out_macro_f1": None})
    counts = ConfusionCounts.of_tags(truth, chosen)
    micro_f1 = counts.micro_f1
    macro_f1 = macro(counts.f1)
    sentence = f"micro-F1 {micro_f1:.3f} and macro-F1 {macro_f1:.3f} (on {len(truth):,} held-out records)"
    return Quality(sentence, {"held_out_micro_f1": micro_f1, "held_out_macro_f1": macro_f1})
