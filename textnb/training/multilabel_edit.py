"""Learn, forget and merge: do so with the records spread over their labels, and calibrate again."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from textnb.data.datasets import dataset_from_batch
from textnb.data.digests import digests_of
from textnb.data.labels import listed
from textnb.data.records import Batch, Dataset
from textnb.engine.multilabel import EVERY, EVERY_LABEL, label_set, spread
from textnb.engine.workers import Workers
from textnb.errors import ModelError
from textnb.storage.multilabel_state import MultiLabelState
from textnb.storage.state import State
from textnb.training import train
from textnb.training.edit import Edit, forget, learn
from textnb.training.ledger import learned_as
from textnb.training.merge import merge
from textnb.training.totals import editable


def merge_tags(states: Sequence[Any], names: Sequence[str]) -> MultiLabelState:
    for state, name in zip(states, names, strict=True):
        if not isinstance(state, MultiLabelState):
            raise ModelError(f"{name} is not a multi-label model, so it cannot be merged with one")
    merged = merge([state.spread for state in states], names)
    return MultiLabelState.calibrated(replace(states[0].settings, exact_labels=merged.settings.exact_labels), merged)


def edit_tags(tags: MultiLabelState, data: Dataset, workers: Workers, action: str) -> Edit:
    """Do "learn", "relabel" or "forget". Relabelling gives a known record just the labels that it has here."""
    state = tags.spread
    exact = tags.settings.exact_labels
    editable(state)
    gone = Batch(count=0)
    notes = list[str]()
    if action == "forget":
        gone = _to_forget(state, train.read_all(data, workers), data.name)
    elif action == "relabel" and data.labelled:
        added, gone = _corrections(state, train.read_all(data, workers))
        data = dataset_from_batch(added, like=data)
    if len(gone):
        state = forget(state, spread(dataset_from_batch(gone, like=data), exact), workers).state
    left = _records(state)
    if action != "forget":
        edit = learn(state, spread(data, exact), workers)
        state = edit.state
        notes = [note for note in edit.notes if repr(EVERY_LABEL) not in note]
    edited = tags if state is tags.spread else MultiLabelState.calibrated(tags.settings, state)
    return Edit(edited, _records(state) - left, len(gone), notes)  # type: ignore[arg-type]


def _records(state: State) -> int:
    return int(state.class_counts[: EVERY + 1].sum())


def _corrections(state: State, batch: Batch) -> tuple[Batch, Batch]:
    """Return what to add and remove so that each record is learned with the labels that it has here, and no others."""
    digests = digests_of(batch)
    rows_of = defaultdict[int, list[int]](list)
    for row, digest in enumerate(digests.tolist()):
        rows_of[digest].append(row)
    known = learned_as(state, digests)
    add = []
    remove = []
    for digest, rows in rows_of.items():
        counts = known[digest]
        if set().union(*(_classes(state, batch, row) for row in rows)) != counts.keys():
            add += rows + rows[-1:] * (counts[EVERY] - len(rows))
            remove += [(rows[0], [n for n in counts if counts[n] > copy]) for copy in range(counts[EVERY])]
    labels = [_labels(state, numbers) for _, numbers in remove]
    return batch.take(add), replace(batch.take([row for row, _ in remove]), labels=labels)


def _classes(state: State, batch: Batch, row: int) -> set[int | None]:
    """Return the classes that a record is counted in; None stands for any that the model lacks."""
    return {EVERY, *map(state.names.position, label_set((batch.labels or ())[row], exact=True).values())}


def _labels(state: State, classes: Iterable[int | None]) -> tuple[Any, ...]:
    return tuple(state.labels[number] for number in classes if number is not None and number != EVERY)


def _to_forget(state: State, batch: Batch, source: str) -> Batch:
    """Check that each record was learned with the labels given. Records without a column of labels get the ledger's."""
    digests = digests_of(batch)
    known = learned_as(state, digests)
    labels = []
    for row, digest in enumerate(digests.tolist()):
        counts = known[digest]
        # A label that every copy has cannot stay behind.
        needed = {number for number, count in counts.items() if count == counts[EVERY]}
        numbers = needed if batch.labels is None else _classes(state, batch, row)
        if not counts or not needed <= numbers <= counts.keys():
            had = listed(_labels(state, sorted(counts))) or "no label"
            fault = f"was learned with {had}; forget it with just that" if counts else "is not in the model"
            raise ModelError(
                f"{source}: record {batch.ids[row] if batch.ids else row + 1} {fault}; nothing was changed"
            )
        counts -= Counter(counts.keys() & numbers)
        labels.append(_labels(state, numbers))
    return replace(batch, labels=labels)
