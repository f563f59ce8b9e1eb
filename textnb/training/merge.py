"""Make one model of several that were trained alike."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from textnb.data.labels import Labels
from textnb.decide.held_out import HeldOut
from textnb.errors import ModelError
from textnb.settings import flag
from textnb.storage import modelfile
from textnb.storage.state import State
from textnb.training.totals import Totals, carried_over, editable, rebuilt


def merge(states: Sequence[State], names: Sequence[str]) -> State:
    """`names` are for messages."""
    _check_alike(states, names)
    # The largest lends its settings and spellings, so that the order given does not matter.
    states = sorted(states, key=lambda state: (-state.class_counts.sum(), state.ledger.cells[:64].tolist()))
    exact = any(state.settings.exact_labels for state in states)
    labels = Labels([], exact).extended(*(state.classes for state in states))
    total = _sum(states, labels)
    sizes = [max(state.class_counts.sum(), 1) for state in states]
    classifier = (
        editable(states[0]).with_settings_of(list(map(editable, states)), sizes).with_statistic(total.statistic)
    )
    base = replace(states[0], settings=replace(states[0].settings, exact_labels=exact))
    held_out = [carried_over(_compared(state), state, classifier, labels) for state in states]
    return rebuilt(base, total, classifier, held_out, learned=base.records_in(total.counts) - base.records)


def _sum(states: Sequence[State], labels: Labels) -> Totals:
    """Add by halves. One at a time, the growing total would be copied for each."""
    if half := len(states) // 2:
        return _sum(states[:half], labels) + _sum(states[half:], labels)
    return Totals.of(states[0]).among(labels)


def _compared(part: State) -> HeldOut:
    """The scores of a part with one class compare nothing."""
    return part.held_out.take(np.full(len(part.held_out), len(part.classes) > 1))


def _check_alike(states: Sequence[State], names: Sequence[str]) -> None:
    if not states:
        raise ModelError("there are no models to merge")
    for state, name in zip(states, names, strict=True):
        if state.guesses:
            raise ModelError(
                f"{name} was trained on guessed labels, which would be mixed up with real ones; "
                "give it the other model's records with `textnb learn`, or train again on all the data"
            )
        if type(state) is not type(states[0]):
            single = names[0] if state.settings.multi_label else name
            raise ModelError(f"{single} is not a multi-label model, so it cannot be merged with one")
        if difference := _difference(states[0], state):
            raise ModelError(
                f"{names[0]} and {name} cannot be merged: they differ in {difference}. "
                f"Train one again with `textnb train --like {names[0]}` (like= in Python)"
            )


def _difference(first: State, second: State) -> str | None:
    mine = first.settings.given()
    theirs = second.settings.given()
    for name in sorted(mine.keys() | theirs.keys()):
        if name != "exact_labels" and mine.get(name) != theirs.get(name):
            return flag(name)
    is_plain_text = not (first.inputs.mail or first.inputs.columns.features)
    if first.inputs.reading_rules != second.inputs.reading_rules and not is_plain_text:
        return "the release of textnb that read their records"
    recipes = [(type(classifier).__name__, classifier.recipe()) for classifier in map(editable, (first, second))]
    if modelfile.encode(recipes[0]) != modelfile.encode(recipes[1]):
        return "how they turn records into counts"
    return None
