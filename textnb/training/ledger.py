"""Check records against those that a model has learned."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np
from msgspec.structs import replace

from textnb.data.digests import digests_of
from textnb.data.labels import listed
from textnb.data.records import Batch
from textnb.errors import ModelError
from textnb.storage.state import ClassSet, State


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
    labels = []
    for row, (digest, given) in enumerate(zip(digests.tolist(), _class_sets(state, batch), strict=True)):
        copies = known[digest]
        learned = state.class_sets(copies)
        # A class that every copy is counted in cannot stay behind when one of them goes.
        needed = frozenset.intersection(*learned) if learned else frozenset()
        classes = needed if given is None else given
        if not classes or not needed <= classes or not all(copies[number] for number in classes):
            where = f"{source}: record {batch.ids[row] if batch.ids else row + 1}"
            raise ModelError(f"{where} {_why_unknown(state, copies, classes)}; nothing was changed")
        copies.subtract(classes)
        labels.append(state.label_of(classes))
    return replace(batch, labels=labels)


def corrections(state: State, batch: Batch, *, once: bool) -> tuple[Batch, Batch]:
    """Return what to add and remove so that each record is learned under the labels that it has here, and no other.

    Every learned copy of a record moves, unless each record is only ever learned `once`, as mail is.
    """
    digests = digests_of(batch)
    given = _class_sets(state, batch)
    known = learned_as(state, digests)
    rows_of = defaultdict[int, dict[int, ClassSet]](dict)
    add = [row for row, classes in enumerate(given) if classes is None]  # These are then counted as skipped.
    remove: list[tuple[int, ClassSet]] = []
    for row, (digest, classes) in enumerate(zip(digests.tolist(), given, strict=True)):
        if classes is not None:
            rows_of[digest][row] = classes
    for digest, rows in rows_of.items():
        wanted = set(rows.values())
        if frozenset.union(*wanted) == known[digest].keys():
            continue
        learned = state.class_sets(known[digest])
        wrong = [classes for classes in learned.elements() if classes not in wanted]
        new = [row for row, classes in rows.items() if classes not in learned]
        remove += [(min(rows), classes) for classes in wrong]
        add += new
        if not once:
            add += [max(new or rows)] * (len(wrong) - len(new))
    removed = batch.take([row for row, _ in remove])
    return batch.take(add), replace(removed, labels=[state.label_of(classes) for _, classes in remove])


def _class_sets(state: State, batch: Batch) -> list[ClassSet | None]:
    if batch.labels is None:
        return [None] * len(batch)
    return list(map(cache(state.classes_of), batch.labels))


def _why_unknown(state: State, copies: Counter[int], classes: ClassSet) -> str:
    if not copies:
        return "was never learned"
    if not copies.total() or (classes and classes <= copies.keys() and not all(copies[n] for n in classes)):
        return "is given more often than it was learned"
    return f"was learned as {_labellings(state, state.class_sets(copies))}; forget it under that label"


def _labellings(state: State, class_sets: Iterable[ClassSet]) -> str:
    labels = map(state.label_of, class_sets)
    texts = [listed(label) or "no label" if isinstance(label, tuple) else repr(label) for label in labels]
    return " or ".join(texts)
