"""Train, edit and merge multi-label models: do so to the records spread over their labels, and calibrate again."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb import editing, training
from textnb.digests import digests_of
from textnb.errors import InputError, ModelError, SettingError
from textnb.inputs import holding
from textnb.labels import listed
from textnb.methods.tag_bayes import TagBayes
from textnb.methods.tag_sets import EVERY, label_set, spread
from textnb.records import Batch, Dataset
from textnb.settings import Settings
from textnb.state import State
from textnb.tagging.state import TagState
from textnb.workers import Workers

_FEWEST_IDS = 10


def train_tags(data: Dataset, settings: Settings, workers: Workers) -> tuple[TagState, list[str]]:
    _check_settings(settings)
    inner, like = replace(settings, calibrate=False), None
    if settings.method == "auto" and (data.columns.features or data.vectors):
        inner = replace(inner, method="logistic")
    elif settings.method == "auto":
        like = TagBayes.untrained(settings)
    state, notes = training.train(spread(data, settings.exact_labels), inner, workers, like, fewest_classes=1)
    tags = TagState.calibrated(settings, replace(state, inputs=replace(state.inputs, mail=data.mail)))
    _check_labels(tags, data)
    if lonely := [label for label, count in zip(tags.labels, tags.class_counts, strict=True) if count == 1]:
        notes.append(f"only one example of {listed(lonely)}; expect little of such a label")
    return tags, notes


def merge_tags(states: Sequence[Any], names: Sequence[str]) -> TagState:
    for state, name in zip(states, names, strict=True):
        if not isinstance(state, TagState):
            raise ModelError(f"{name} is not a multi-label model, so it cannot be merged with one")
    merged = editing.merge([state.spread for state in states], names)
    return TagState.calibrated(replace(states[0].settings, exact_labels=merged.settings.exact_labels), merged)


def edit_tags(tags: TagState, data: Dataset, workers: Workers, action: str) -> editing.Edit:
    """Do "learn", "relabel" or "forget". Relabelling gives a known record just the labels that it has here."""
    state, exact = tags.spread, tags.settings.exact_labels
    editing.editable(state)
    forgotten, notes = 0, list[str]()
    if action != "learn":
        batch = training.read_all(data, workers)
        data, gone = (
            holding(batch, like=data),
            _to_forget(state, batch, data.name) if action == "forget" else _known(state, batch),
        )
        if forgotten := len(gone):
            state = editing.forget(state, spread(holding(gone, like=data), exact), workers).state
    left = _records(state)
    if action != "forget":
        state, _, _, notes = editing.learn(state, spread(data, exact), workers)
    edited = tags if state is tags.spread else TagState.calibrated(tags.settings, state)
    return editing.Edit(edited, _records(state) - left, forgotten, notes)  # type: ignore[arg-type]


def _records(state: State) -> int:
    return int(state.class_counts[: EVERY + 1].sum())


def _ledger(state: State, digests: np.ndarray) -> dict[int, Counter[int]]:
    """Return how often each of these records was learned, under EVERY, and under each label."""
    distinct, known = np.unique(digests), defaultdict[int, Counter[int]](Counter)
    places, asked = state.ledger.find(distinct)
    found = state.ledger.take(places)
    for digest, number, copies in zip(
        distinct[asked].tolist(), found.classes.tolist(), found.counts.tolist(), strict=True
    ):
        known[digest][number] = copies
    return known


def _known(state: State, batch: Batch) -> Batch:
    """Return every learned copy of these records, with labels that add up to those learned."""
    digests = digests_of(batch)
    known, rows, labels = _ledger(state, digests), [], []
    for row, digest in enumerate(digests.tolist()):
        counts = known.pop(digest, Counter())
        for copy in range(counts.pop(EVERY, 0)):
            rows.append(row)
            labels.append(tuple(state.labels[number] for number, count in counts.items() if count > copy))
    return replace(batch.take(rows), labels=labels)


def _to_forget(state: State, batch: Batch, source: str) -> Batch:
    """Check that each record was learned with the labels given. Records without a column of labels get the ledger's."""
    digests = digests_of(batch)
    known, labels = _ledger(state, digests), []
    for row, digest in enumerate(digests.tolist()):
        counts = known[digest]
        # A label that every copy has cannot stay behind.
        needed = {number for number, count in counts.items() if count == counts[EVERY]}
        given = () if batch.labels is None else label_set(batch.labels[row], exact=True).values()
        numbers = needed if batch.labels is None else {EVERY, *map(state.names.position, given)}
        if not counts or not needed <= numbers <= counts.keys():
            had = listed([state.labels[number] for number in sorted(counts) if number != EVERY]) or "no label"
            fault = f"was learned with {had}; forget it with just that" if counts else "is not in the model"
            raise ModelError(
                f"{source}: record {batch.ids[row] if batch.ids else row + 1} {fault}; nothing was changed"
            )
        counts -= Counter(numbers)
        labels.append(tuple(state.labels[number] for number in numbers if number))
    return replace(batch, labels=labels)


def _check_settings(settings: Settings) -> None:
    for name, given in {"--priors": settings.priors, "--shrinkage": settings.shrinkage}.items():
        if given is not None:
            raise SettingError(f"{name} does not apply to --multi-label, where each label is a yes or no of its own")
    if settings.calibrate is False:
        raise SettingError("a multi-label model is always calibrated, as its thresholds rest on that")


def _check_labels(tags: TagState, data: Dataset) -> None:
    if not tags.labels:
        raise InputError(f"{data.name} has no labelled records")
    if data.columns.label and len(tags.labels) >= max(_FEWEST_IDS, 0.9 * tags.class_counts.sum()):
        raise InputError(
            f'{data.name}: the column "{data.columns.label}" has {len(tags.labels):,} different values and hardly any '
            "twice, so it holds ids rather than labels; choose another with --label"
        )
