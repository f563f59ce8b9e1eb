"""What a model says of itself, as plain data."""

from typing import Any

from textnb.storage.state import State


def facts(state: State, top: int) -> dict[str, Any]:
    """`top` is how many of each label's strongest terms to give."""
    columns = {
        "documents": state.label_counts.astype(int),
        "prior": state.shares(),
        "threshold": state.thresholds,
    }
    classes = {
        str(label): {name: column[number].item() for name, column in columns.items() if column is not None}
        for number, label in enumerate(state.labels)
    }
    return {
        "method": state.settings.method,
        "model": state.headline,
        "settings": state.settings.given(),
        "documents": state.records,
        "labels": list(classes),
        "classes": classes,
        "calibrated": state.calibrated,
        **state.quality().facts,
        "learned_since_training": state.learned,
        "forgotten_since_training": state.forgotten,
        **state.classifier.describe(state.labels, top),
    }
