"""The parts of a model that add and subtract, and the way from them back to a model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.errors import ModelError
from textnb.labels import Labels
from textnb.methods.base import Editable
from textnb.records import Label
from textnb.state import State
from textnb.stats.statistic import Statistic, placed_rows
from textnb.stats.tally import Tally
from textnb.summary import Summary


def editable(state: State) -> Editable:
    if not isinstance(state.scorer, Editable):
        raise ModelError(
            f"this model ({state.scorer.headline()}) keeps no counts to add to or subtract from, so it cannot learn, "
            "forget or merge; train again on all the data, or use an editable model such as --method auto on text"
        )
    return state.scorer


class Totals(Struct):
    """Two totals add or subtract only once they are `among` the same labels."""

    labels: Sequence[Label]
    counts: np.ndarray
    ledger: Tally
    statistic: Statistic

    @classmethod
    def of(cls, source: State | Summary) -> Totals:
        statistic = editable(source).statistic if isinstance(source, State) else source.statistic
        return cls(source.labels, source.class_counts, source.ledger, statistic)

    def among(self, names: Labels) -> Totals:
        places = names.positions(self.labels), len(names.names)
        counts = placed_rows(self.counts, *places)
        return Totals(names.names, counts, self.ledger.placed(*places), self.statistic.placed(*places))

    def __add__(self, other: Totals) -> Totals:
        counts, ledger = self.counts + other.counts, self.ledger + other.ledger
        return Totals(self.labels, counts, ledger, self.statistic + other.statistic)

    def __sub__(self, other: Totals) -> Totals:
        counts, ledger = self.counts - other.counts, self.ledger - other.ledger
        return Totals(self.labels, counts, ledger, self.statistic - other.statistic)


def rebuilt(state: State, total: Totals, held_out: list[HeldOut], learned: int, forgotten: int = 0) -> State:
    """Return the state with these totals, calibrated on these scores."""
    return replace(
        state,
        labels=tuple(total.labels),
        class_counts=total.counts,
        ledger=total.ledger,
        scorer=editable(state).with_statistic(total.statistic),
        held_out=HeldOut.join(held_out, total.counts),
        calibration=Calibration.none(len(total.counts)),
        learned=state.learned + learned,
        forgotten=state.forgotten + forgotten,
    ).recalibrated()
