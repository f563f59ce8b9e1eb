"""What a model says of itself, for `inspect` and for notebooks."""

from collections.abc import Mapping, Sequence
from typing import Any

from textnb.storage.state import State
from textnb.util.wording import shortened

_TERMS_SHOWN = 6
_TYPICAL_LENGTH = 120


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
        **({"guessed_documents": state.guessed} if state.guesses else {}),
        "labels": list(classes),
        "classes": classes,
        "calibrated": state.calibrated,
        **state.quality().facts,
        "learned_since_training": state.learned,
        "forgotten_since_training": state.forgotten,
        **state.classifier.describe(state.labels, top),
    }


def as_html(state: State, notes: Sequence[str], typical: Mapping[str, str]) -> str:
    """Show the largest classes, each with its strongest terms and any `typical` text."""
    from textnb.util.html_table import MOST_ROWS, Bar, html_table

    strongest = state.classifier.describe(state.labels, _TERMS_SHOWN).get("strongest_terms", {})
    counts = state.label_counts.astype(int).tolist()
    largest = sorted(zip(counts, map(str, state.labels), strict=True), key=lambda pair: -pair[0])[:MOST_ROWS]
    rows = [[label, count, Bar(count / max(counts)), list(strongest.get(label, ""))] for count, label in largest]
    header = ["label", "records", "", "strongest terms" if strongest else ""]
    if typical:
        rows = [[*row, shortened(typical.get(str(row[0]), ""), _TYPICAL_LENGTH)] for row in rows]
        header.append("a typical text")
    more = f"and {len(counts) - MOST_ROWS:,} more labels" if len(counts) > MOST_ROWS else ""
    expected = state.quality().sentence
    footer = more, expected and f"Expect {expected}", *(f"Note: {note}" for note in notes)
    return html_table(state.headline[:1].upper() + state.headline[1:], header, rows, *filter(None, footer))
