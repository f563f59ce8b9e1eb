"""Check records against those that a model has learned."""

from collections import Counter, defaultdict

import numpy as np
from msgspec.structs import replace

from textnb.data.digests import digests_of
from textnb.data.labels import class_key, listed
from textnb.data.records import Batch, Label
from textnb.errors import ModelError
from textnb.storage.state import State


def learned_as(state: State, digests: np.ndarray) -> dict[int, Counter[int]]:
    """Return, by digest and class, how many copies of these records the ledger has."""
    ordered = np.sort(digests)
    known = defaultdict[int, Counter[int]](Counter)
    places, asked = state.ledger.find(ordered)
    found = state.ledger.take(places)
    entries = zip(ordered[asked].tolist(), found.classes.tolist(), found.counts.tolist(), strict=True)
    for digest, number, copies in entries:
        known[digest][number] = copies
    return known


def to_forget(state: State, batch: Batch, source: str) -> Batch:
    """Return the records with the labels that they were learned under, or refuse them all."""
    digests = digests_of(batch)
    known = learned_as(state, digests)
    given = batch.labels or [None] * len(batch)
    labels = []
    for row, (digest, label) in enumerate(zip(digests.tolist(), given, strict=True)):
        copies = known[digest]
        unlabelled = class_key(label, exact=True) is None
        number = next(iter(copies)) if unlabelled and len(copies) == 1 else state.names.position(label)
        if number is None or not copies.get(number):
            where = f"{source}: record {batch.ids[row] if batch.ids else row + 1}"
            raise ModelError(f"{where} {_why_unknown(state, copies, number)}; nothing was changed")
        copies[number] -= 1
        labels.append(state.labels[number])
    return replace(batch, labels=labels)


def corrections(state: State, batch: Batch) -> tuple[Batch, Batch]:
    """Return what to add and remove so that each record is learned under the labels that it has here, and no other."""
    digests = digests_of(batch)
    labels = batch.labels or []
    rows_of = defaultdict[int, list[int]](list)
    known = learned_as(state, digests)
    add: list[int] = []  # Rows with no label go here too, to be counted as skipped.
    remove: list[tuple[int, Label]] = []
    for row, digest in enumerate(digests.tolist()):
        (add if class_key(labels[row], exact=True) is None else rows_of[digest]).append(row)
    for digest, rows in rows_of.items():
        wanted = {state.names.position(labels[row]) for row in rows}
        wrong = [number for number, copies in known[digest].items() if number not in wanted for _ in range(copies)]
        new = [row for row in rows if state.names.position(labels[row]) not in known[digest]]
        remove += [(rows[0], state.labels[number]) for number in wrong]
        add += new
        if batch.digests is None:  # Every copy of a text moves; a message is only ever learned once.
            add += (new or rows)[-1:] * (len(wrong) - len(new))
    return batch.take(add), replace(batch.take([row for row, _ in remove]), labels=[label for _, label in remove])


def _why_unknown(state: State, copies: dict[int, int], number: int | None) -> str:
    if number in copies:
        return "is given more often than it was learned"
    if copies:
        return f"was learned as {listed([state.labels[number] for number in copies])}; forget it under that label"
    return "was never learned"
