"""Learn, forget and merge. The statistic afterwards is that of retraining; the tuned settings stay."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from textnb import ledger, modelfile
from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.errors import InputError, ModelError
from textnb.inputs import holding
from textnb.labels import Labels, check_class_count, class_key, listed, sort_key
from textnb.methods.base import Editable
from textnb.methods.job import Job
from textnb.methods.mail_spool import Spool
from textnb.methods.repeats import as_met
from textnb.records import Batch, Dataset, Label, remarks
from textnb.settings import flag
from textnb.state import State
from textnb.stats.statistic import Statistic, placed_rows
from textnb.stats.tally import Tally, cells_of
from textnb.summary import Summary
from textnb.training import read_all, reading_notes, recalibrated
from textnb.workers import Workers


class Edit(NamedTuple):
    state: State
    learned: int
    forgotten: int
    notes: list[str]


def learn(state: State, data: Dataset, workers: Workers, relabel: bool = False) -> Edit:
    editable(state)
    if not data.labelled:
        raise InputError(f"{data.name} has no labels; give them in a column or as LABEL=PATH")
    if not relabel and not data.mail:
        return _edited(state, workers, add=data)
    index, records, notes = _indexed(data, workers)
    edit = _edited(state, workers, *map(records, ledger.corrections(state, index)))
    return edit._replace(notes=notes + edit.notes)


def forget(state: State, data: Dataset, workers: Workers) -> Edit:
    """Forget each record. One without a label is forgotten under the label that it was learned with."""
    editable(state)
    index, records, notes = _indexed(data, workers)
    return _edited(state, workers, remove=records(ledger.to_forget(state, index, data.name)))._replace(notes=notes)


def _indexed(data: Dataset, workers: Workers) -> tuple[Batch, Callable[[Batch], Dataset], list[str]]:
    """Return rows to check against the ledger, a function from some of them to their records, and notes."""
    if data.mail:
        spool = Spool(data, workers)
        return spool.index, spool.messages, spool.notes
    batch = read_all(data, workers)
    return batch, partial(holding, like=data), remarks(batch.remarks)


def merge(states: Sequence[State], names: Sequence[str]) -> State:
    if not states:
        raise ModelError("there are no models to merge")
    for state, name in zip(states, names, strict=True):
        if difference := _difference(states[0], state):
            raise ModelError(
                f"{names[0]} and {name} cannot be merged: they differ in {difference}. "
                f"Train one again with `textnb train --like {names[0]}` (like= in Python)"
            )
    states = sorted(states, key=lambda state: (-state.class_counts.sum(), state.ledger.cells[:64].tolist()))
    exact = any(state.settings.exact_labels for state in states)
    names_of = _union([state.labels for state in states], exact)
    pieces = [_Counted.of(state).among(names_of) for state in states]
    total, sizes = sum(pieces[1:], pieces[0]), [max(state.class_counts.sum(), 1) for state in states]
    scorer = editable(states[0]).with_settings_of(list(map(editable, states)), sizes)
    rows = [state.held_out.placed(_positions(state.labels, names_of), len(total.counts)) for state in states]
    base = replace(states[0], settings=replace(states[0].settings, exact_labels=exact), scorer=scorer)
    return _rebuilt(base, total, rows, learned=int(sum(state.class_counts.sum() for state in states[1:])))


def editable(state: State) -> Editable:
    if not isinstance(state.scorer, Editable):
        raise ModelError(
            f"this model ({state.scorer.headline()}) keeps no counts to add to or subtract from, so it cannot learn, "
            "forget or merge; train again on all the data, or use an editable model such as --method auto on text"
        )
    return state.scorer


class _Counted(Struct):
    """All of a model that adds, with the labels of its classes."""

    labels: Sequence[Label]
    counts: np.ndarray
    ledger: Tally
    statistic: Statistic

    @classmethod
    def of(cls, source: State | Summary) -> _Counted:
        statistic = editable(source).statistic if isinstance(source, State) else source.statistic
        return cls(source.labels, source.class_counts, source.ledger, statistic)

    def among(self, names: Labels) -> _Counted:
        positions, size = _positions(self.labels, names), len(names.names)
        counts = placed_rows(self.counts, positions, size)
        return _Counted(
            names.names, counts, self.ledger.placed(positions, size), self.statistic.placed(positions, size)
        )

    def __add__(self, other: _Counted) -> _Counted:
        return _Counted(
            self.labels, self.counts + other.counts, self.ledger + other.ledger, self.statistic + other.statistic
        )

    def __sub__(self, other: _Counted) -> _Counted:
        return _Counted(
            self.labels, self.counts - other.counts, self.ledger - other.ledger, self.statistic - other.statistic
        )


def _edited(state: State, workers: Workers, add: Dataset | None = None, remove: Dataset | None = None) -> Edit:
    scorer, exact = editable(state), state.settings.exact_labels
    added, removed = (_summary(state, data, workers) for data in (add, remove))
    if added is None and removed is None:
        return Edit(state, 0, 0, [])
    names = _union([state.labels, added.labels if added else ()], exact)
    total = _Counted.of(state).among(names)
    if added:
        total += _Counted.of(added).among(names)
    if removed:
        total -= _Counted.of(removed).among(names)
        names = Labels([label for label, count in zip(names.names, total.counts, strict=True) if count], exact)
        total = total.among(names)
    kept = state.held_out.take(~removed.ledger.has(state.held_out.digests)) if removed else state.held_out
    rows = [kept.placed(_positions(state.labels, names), len(total.counts))]
    if added:
        rows.append(_held_out(scorer.with_statistic(total.statistic), total, added, _positions(added.labels, names)))
    learned, forgotten = (int(summary.class_counts.sum()) if summary else 0 for summary in (added, removed))
    notes = reading_notes(added) if added else []
    if new := [label for label in names.names if state.names.position(label) is None]:
        notes.append(f"new to this model: {listed(new)}")
    return Edit(_rebuilt(state, total, rows, learned, forgotten), learned, forgotten, notes)


def _summary(state: State, data: Dataset | None, workers: Workers) -> Summary | None:
    if data is None or data.size == 0:
        return None
    scorer, job = editable(state), Job(data, state.settings, workers, fewest_classes=1)
    return job.summarize(scorer.counter(), scorer.budget, in_workers=scorer.in_workers)


def _held_out(scorer: Editable, total: _Counted, added: Summary, positions: np.ndarray) -> HeldOut:
    sample = added.sample._replace(classes=positions[added.sample.classes])
    copies = total.ledger.at(cells_of(sample.digests, sample.classes))
    counts = placed_rows(added.class_counts, positions, len(total.counts))
    scores = scorer.held_out(sample, copies, total.counts)
    return HeldOut.of(
        *as_met(scores, added.sample, added.ledger, positions), counts, others=total.counts.sum() - counts.sum()
    )


def _rebuilt(state: State, total: _Counted, rows: list[HeldOut], learned: int, forgotten: int = 0) -> State:
    return recalibrated(
        replace(
            state,
            labels=tuple(total.labels),
            class_counts=total.counts,
            ledger=total.ledger,
            scorer=editable(state).with_statistic(total.statistic),
            held_out=HeldOut.join(rows, total.counts),
            calibration=Calibration.none(len(total.counts)),
            learned=state.learned + learned,
            forgotten=state.forgotten + forgotten,
        )
    )


def _union(groups: Sequence[Sequence[Label]], exact: bool) -> Labels:
    """Return every class, spelled as the first group that has it does."""
    labels = {class_key(label, exact): label for group in reversed(groups) for label in group}
    check_class_count(len(labels), "the model")
    return Labels(sorted(labels.values(), key=sort_key), exact)


def _positions(labels: Sequence[Label], names: Labels) -> np.ndarray:
    return np.array([-1 if (place := names.position(label)) is None else place for label in labels], dtype=np.intp)


def _difference(first: State, second: State) -> str | None:
    mine, theirs = first.settings.given(), second.settings.given()
    for name in sorted(mine.keys() | theirs.keys()):
        if name != "exact_labels" and mine.get(name) != theirs.get(name):
            return flag(name)
    recipes = [(type(scorer).__name__, scorer.recipe()) for scorer in map(editable, (first, second))]
    if modelfile.encode(recipes[0]) != modelfile.encode(recipes[1]):
        return "how they turn records into counts"
    return None
