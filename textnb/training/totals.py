"""The parts of a model that add and subtract, and the way from them back to a model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from textnb.classifiers.base import Editable
from textnb.data.labels import Labels
from textnb.data.records import Label
from textnb.decide.held_out import HeldOut
from textnb.engine.summary import Summary
from textnb.errors import ModelError
from textnb.stats.statistic import Statistic, reindex_rows
from textnb.stats.tally import Tally
from textnb.storage.state import State


def editable(state: State) -> Editable:
    if not isinstance(state.classifier, Editable):
        raise ModelError(
            f"this model ({state.classifier.headline()}) keeps no counts to add to or subtract from, so it cannot "
            "learn, forget or merge; train again on all the data, or use an editable model such as --method auto on "
            "text"
        )
    return state.classifier


class Totals(Struct):
    """Two totals add or subtract only once they are `among` the same labels."""

    labels: Sequence[Label]
    counts: np.ndarray
    ledger: Tally
    statistic: Statistic

    @classmethod
    def of(cls, source: State | Summary) -> Totals:
        if isinstance(source, State):
            return cls(source.classes, source.class_counts, source.ledger, editable(source).statistic)
        return cls(source.labels, source.class_counts, source.ledger, source.statistic)

    def among(self, names: Labels) -> Totals:
        places = names.positions(self.labels), len(names.names)
        counts = reindex_rows(self.counts, *places)
        return Totals(
            names.names, counts, self.ledger.reindex_classes(*places), self.statistic.reindex_classes(*places)
        )

    def __add__(self, other: Totals) -> Totals:
        counts = self.counts + other.counts
        ledger = self.ledger + other.ledger
        return Totals(self.labels, counts, ledger, self.statistic + other.statistic)

    def __sub__(self, other: Totals) -> Totals:
        counts = self.counts - other.counts
        ledger = self.ledger - other.ledger
        return Totals(self.labels, counts, ledger, self.statistic - other.statistic)


def carried_over(rows: HeldOut, earlier: State, classifier: Editable, labels: Labels) -> HeldOut:
    """Return held-out rows of an earlier state, for the classifier and the labels that it has after an edit."""
    positions = labels.positions(earlier.classes)
    return classifier.carried_over(rows, editable(earlier), positions).reindex_classes(positions, len(labels.names))


def rebuilt(
    state: State, total: Totals, classifier: Editable, held_out: list[HeldOut], learned: int, forgotten: int = 0
) -> State:
    """Return the state with these totals and their classifier, calibrated on these scores."""
    positions = Labels(total.labels, state.settings.exact_labels).positions(state.classes)
    return type(state).fitted(
        total.labels,
        settings=state.settings,
        inputs=state.inputs,
        class_counts=total.counts,
        ledger=total.ledger,
        classifier=classifier,
        held_out=HeldOut.join(held_out, total.counts),
        calibrated=state.calibrated,
        learned=state.learned + learned,
        forgotten=state.forgotten + forgotten,
        guesses=state.guesses and state.guesses.reindex_classes(positions, len(total.counts)),
    )
