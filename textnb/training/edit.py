"""Add records to a model, and take them out again."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Editable
from textnb.classifiers.cross_validation import held_out_rows
from textnb.data.labels import Labels, listed
from textnb.data.records import Dataset
from textnb.decide.held_out import HeldOut
from textnb.engine.job import Job
from textnb.engine.related.earlier_records import unrelated_to_earlier
from textnb.engine.sampling import Sample
from textnb.engine.spool import Spool
from textnb.engine.summary import Summary
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.stats.statistic import reindex_rows
from textnb.stats.tally import cells_of
from textnb.storage.state import State
from textnb.training import ledger
from textnb.training.as_learned import as_learned
from textnb.training.notes import reading_notes
from textnb.training.totals import Totals, carried_over, editable, rebuilt
from textnb.training.train import learns_once
from textnb.training.unlabelled.edit import weighted_counter, with_familiarity_of, without_guesses

Action = Literal["learn", "relabel", "forget"]
_NOTHING_NEW = "the new records are near copies of earlier ones, or in their groups, so they do not test the accuracy"


class Edit(NamedTuple):
    state: State
    learned: int
    forgotten: int
    notes: list[str]


def edit(state: State, data: Dataset, workers: Workers, action: Action) -> Edit:
    """A record that is to be forgotten needs no label: the ledger has it."""
    editable(state)
    if action != "forget" and not data.labelled:
        raise InputError(f"{data.name} has no labels; give them in a column or as LABEL=PATH")
    state, data, dropped = without_guesses(state, as_learned(data, state), forget=action == "forget")
    result = _edit_records(state, data, workers, action)
    if not dropped:
        return result
    if result.state is state:
        result = result._replace(state=_rebuilt(state, None, None)[0])
    if action == "forget":
        return result._replace(forgotten=result.forgotten + dropped)
    return result._replace(notes=[*result.notes, f"{dropped:,} of them take the place of a guess"])


def _edit_records(state: State, data: Dataset, workers: Workers, action: Action) -> Edit:
    once = learns_once(data, state.settings)
    if action == "learn" and not once:
        return _edited(state, workers, add=data)
    spool = Spool(data, workers, distinct=once)
    if action == "forget":
        result = _edited(state, workers, remove=spool.records(ledger.to_forget(state, spool.index, data.name)))
    else:
        add, remove = ledger.corrections(state, spool.index, once=once)
        result = _edited(state, workers, spool.records(add), spool.records(remove))
    return result._replace(notes=spool.notes + result.notes)


def _edited(state: State, workers: Workers, add: Dataset | None = None, remove: Dataset | None = None) -> Edit:
    added = _summary(state, add, workers, held_out=True)
    removed = _summary(state, remove, workers, held_out=False)
    if added is None and removed is None:
        return Edit(state, 0, 0, [])
    if added and add and add.reviewed:
        # These were picked for being hard and would bias the accuracy, so keep only those that were held out already.
        added.sample = added.sample.take(np.isin(added.sample.digests, state.held_out.digests).nonzero()[0])
    result, notes = _rebuilt(state, added, removed)
    notes += reading_notes(added) if added else []
    if new := [label for label in result.labels if state.names.position(label) is None]:
        notes.append(f"new to this model: {listed(new)}")
    return Edit(result, result.learned - state.learned, result.forgotten - state.forgotten, notes)


def _rebuilt(state: State, added: Summary | None, removed: Summary | None) -> tuple[State, list[str]]:
    names, total = _totals(state, added, removed)
    kept = state.held_out.take(~removed.ledger.has(state.held_out.digests)) if removed else state.held_out
    classifier = editable(state).with_statistic(total.statistic)
    held_out = [carried_over(kept, state, classifier, names)]
    notes = []
    if added and len(added.sample.digests):
        sample = _unrelated(state, kept, added.sample)
        if len(sample.digests):
            held_out.append(_held_out(state, total, classifier, added, sample, names.positions(added.labels)))
        else:
            notes.append(_NOTHING_NEW)
    learned, forgotten = (state.records_in(summary.class_counts) if summary else 0 for summary in (added, removed))
    result = rebuilt(state, total, classifier, held_out, learned, forgotten)
    return with_familiarity_of(state, result) if state.guesses else result, notes


def _summary(state: State, data: Dataset | None, workers: Workers, held_out: bool) -> Summary | None:
    if data is None or data.size == 0:
        return None
    classifier = editable(state)
    job = Job(state.by_class(data, state.settings), state.settings, workers, fewest_classes=1)
    counter = weighted_counter(state)
    return job.summarize(counter, classifier.budget, in_workers=classifier.in_workers, held_out=held_out)


def _totals(state: State, added: Summary | None, removed: Summary | None) -> tuple[Labels, Totals]:
    names = state.class_names.extended(added.labels if added else ())
    total = Totals.of(state).among(names)
    if added:
        total += Totals.of(added).among(names)
    if removed:
        total -= Totals.of(removed).among(names)
    if not total.counts.all():
        left = [label for label, count in zip(names.names, total.counts, strict=True) if count]
        names = Labels(left, state.settings.exact_labels)
        total = total.among(names)
    return names, total


def _held_out(
    state: State, total: Totals, classifier: Editable, added: Summary, sample: Sample, positions: np.ndarray
) -> HeldOut:
    """Score a sample of the new records under the edited model, each without itself and its relatives."""
    placed = sample.reindex_classes(positions)
    copies = total.ledger.at(cells_of(placed.digests, placed.classes)) * (state.guesses.weight if state.guesses else 1)
    scores = classifier.held_out(placed, copies, total.counts)
    counts = reindex_rows(added.class_counts, positions, len(total.counts))
    rows = HeldOut.of(*held_out_rows(scores, sample, positions), counts, others=total.counts.sum() - counts.sum())
    return rows if state.inputs.mail else replace(rows, sketches=sample.sketches_of(rows.digests))


def _unrelated(state: State, kept: HeldOut, sample: Sample) -> Sample:
    """Leave out new records whose relatives the model already has: those cannot be taken out to score them."""
    if state.inputs.mail:
        return sample
    records = len(state.ledger.cells)
    return unrelated_to_earlier(sample, kept.digests, kept.groups, kept.sketches, records)
