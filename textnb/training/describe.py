"""What a model says of itself: its classes, and the accuracy to expect."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from textnb.decide.metrics import wilson_interval
from textnb.storage.state import State

# Held-out records are scored by models of one another, so their hits vary more than independent ones do.
_DEPENDENCE = 2


class Accuracy(NamedTuple):
    """To expect on more records like those learned."""

    rate: float
    interval: tuple[float, float]  # for the luck of the sample alone
    records: int  # held out

    @classmethod
    def of(cls, state: State) -> Accuracy | None:
        """Return None if no held-out scores hold for this model."""
        rows = state.held_out.current(state.class_counts)
        if not len(rows) or len(state.labels) < 2:
            return None
        right = state.calibration.log_posteriors(rows.scores, state.log_priors).argmax(axis=1) == rows.classes
        weights = rows.weights(state.class_counts)
        rate = float(np.average(right, weights=weights))
        worth = weights.sum() ** 2 / (weights @ weights)
        return cls(rate, wilson_interval(rate, max(round(worth / _DEPENDENCE), 1)), len(rows))


def expectation(state: State) -> str | None:
    if (accuracy := Accuracy.of(state)) is None:
        return None
    (low, high) = accuracy.interval
    majority = state.class_counts.max() / state.class_counts.sum()
    return (
        f"{accuracy.rate:.1%} accuracy (likely {low:.1%} to {high:.1%}, from {accuracy.records:,} held-out records; "
        f"the commonest label alone gets {majority:.1%})"
    )


def facts(state: State, headline: str, top: int) -> dict[str, Any]:
    accuracy = Accuracy.of(state)
    classes = zip(state.labels, state.class_counts.tolist(), np.exp(state.log_priors).tolist(), strict=True)
    return {
        "method": state.settings.method,
        "model": headline,
        "settings": state.settings.given(),
        "documents": int(state.class_counts.sum()),
        "labels": [str(label) for label in state.labels],
        "classes": {str(label): {"documents": int(count), "prior": prior} for label, count, prior in classes},
        "calibrated": state.calibrated,
        "held_out_accuracy": accuracy and accuracy.rate,
        "accuracy_interval": accuracy and list(accuracy.interval),
        "learned_since_training": state.learned,
        "forgotten_since_training": state.forgotten,
        **state.classifier.describe(state.labels, top),
    }
