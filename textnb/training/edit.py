"""Add records to a model, and take them out again."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from textnb.classifiers.base import Editable
from textnb.classifiers.cross_validation import expand_duplicates
from textnb.data.datasets import dataset_from_batch
from textnb.data.labels import Labels, listed
from textnb.data.records import Batch, Dataset, remarks
from textnb.decide.held_out import HeldOut
from textnb.engine.job import Job
from textnb.engine.spool import Spool
from textnb.engine.summary import Summary
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.stats.statistic import reindex_rows
from textnb.stats.tally import cells_of
from textnb.storage.state import State
from textnb.training import ledger
from textnb.training.totals import Totals, editable, rebuilt
from textnb.training.train import read_all, reading_notes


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
    return batch, partial(dataset_from_batch, like=data), remarks(batch.remarks)


def _edited(state: State, workers: Workers, add: Dataset | None = None, remove: Dataset | None = None) -> Edit:
    added, removed = (_summary(state, data, workers) for data in (add, remove))
    if added is None and removed is None:
        return Edit(state, 0, 0, [])
    names, total = _totals(state, added, removed)
    kept = state.held_out.take(~removed.ledger.has(state.held_out.digests)) if removed else state.held_out
    held_out = [kept.reindex_classes(names.positions(state.labels), len(total.counts))]
    if added:
        held_out.append(_held_out(editable(state), total, added, names.positions(added.labels)))
    learned, forgotten = (int(summary.class_counts.sum()) if summary else 0 for summary in (added, removed))
    notes = reading_notes(added) if added else []
    if new := [label for label in names.names if state.names.position(label) is None]:
        notes.append(f"new to this model: {listed(new)}")
    return Edit(rebuilt(state, total, held_out, learned, forgotten), learned, forgotten, notes)


def _summary(state: State, data: Dataset | None, workers: Workers) -> Summary | None:
    if data is None or data.size == 0:
        return None
    classifier = editable(state)
    job = Job(data, state.settings, workers, fewest_classes=1)
    return job.summarize(classifier.counter(), classifier.budget, in_workers=classifier.in_workers)


def _totals(state: State, added: Summary | None, removed: Summary | None) -> tuple[Labels, Totals]:
    names = state.names.extended(added.labels if added else ())
    total = Totals.of(state).among(names)
    if added:
        total += Totals.of(added).among(names)
    if removed:
        total -= Totals.of(removed).among(names)
        left = [label for label, count in zip(names.names, total.counts, strict=True) if count]
        names = Labels(left, state.settings.exact_labels)
        total = total.among(names)
    return names, total


def _held_out(classifier: Editable, total: Totals, added: Summary, positions: np.ndarray) -> HeldOut:
    """Score a sample of the new records under the edited model, each without itself."""
    sample = added.sample._replace(classes=positions[added.sample.classes])
    copies = total.ledger.at(cells_of(sample.digests, sample.classes))
    scores = classifier.with_statistic(total.statistic).held_out(sample, copies, total.counts)
    counts = reindex_rows(added.class_counts, positions, len(total.counts))
    rows = expand_duplicates(scores, added.sample, added.ledger, positions)
    return HeldOut.of(*rows, counts, others=total.counts.sum() - counts.sum())
