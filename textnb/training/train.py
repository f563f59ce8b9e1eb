"""From labelled records to a model's state."""

from __future__ import annotations

from collections import Counter, defaultdict

from textnb.classifiers.base import Classifier, Editable, Fit
from textnb.classifiers.cross_validation import expand_duplicates
from textnb.classifiers.methods import train_method
from textnb.data.labels import class_key, listed
from textnb.data.records import Batch, Dataset, Part, remarks
from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.decide.priors import check_priors
from textnb.engine.job import Job
from textnb.engine.summary import Summary
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.settings import Settings
from textnb.storage.state import Inputs, State


def train(
    data: Dataset, settings: Settings, workers: Workers, like: Classifier | None = None, fewest_classes: int = 2
) -> tuple[State, list[str]]:
    """Return the state, and notes for the user. An editable classifier to be `like` lends everything that it tuned."""
    if not data.labelled:
        raise InputError(f"{data.name} has no labels; training needs one for each record")
    notes: list[str] = []
    if data.mail:
        from textnb.engine.spool import Spool

        spool = Spool(data, workers)
        data = spool.messages(spool.index)
        notes = spool.notes
    job = Job(data, settings, workers, fewest_classes)
    if isinstance(like, Editable):
        summary = job.summarize(like.counter(), like.budget, in_workers=like.in_workers)
        fit = Fit.of(like.with_statistic(summary.statistic), summary)
    else:
        fit = train_method(job)
    state = _state(fit, settings, Inputs(data.columns, data.mail, data.vectors))
    check_priors(settings.priors, state.names.find, len(state.labels))
    notes = [*notes, *reading_notes(fit.summary), *fit.notes]
    return state, notes if fewest_classes < 2 else notes + _warnings(state, fit)


def _state(fit: Fit, settings: Settings, inputs: Inputs) -> State:
    summary = fit.summary
    sample = fit.sample or fit.summary.sample
    counts = summary.class_counts
    held_out = HeldOut.join([HeldOut.of(*expand_duplicates(fit.held_out, sample, summary.ledger), counts)], counts)
    calibrated = next(say for say in (settings.calibrate, fit.calibrate, fit.classifier.calibrates) if say is not None)
    parts = tuple(summary.labels), counts, summary.ledger, fit.classifier, held_out
    return State(settings, inputs, *parts, calibrated, Calibration.none(len(counts))).recalibrated()


def read_all(data: Dataset, workers: Workers) -> Batch:
    """Read every record into memory, parsing in the workers."""
    batches = list(workers.map(_read, data)) or [Batch(count=0, texts=[], labels=[])]
    whole = Batch.join(batches)
    whole.remarks = sum((Counter(batch.remarks) for batch in batches), Counter())
    return whole


def _read(part: Part) -> Batch:
    return part.read()


def reading_notes(summary: Summary) -> list[str]:
    reading = summary.reading
    notes = remarks(reading.remarks)
    if reading.unlabelled:
        sizes = reading.part_sizes.items()
        numbers = [sum(size for at, size in sizes if at < part) + row + 1 for part, row in reading.first_unlabelled]
        more = ", ..." if reading.unlabelled > len(numbers) else ""
        records = "record" if reading.unlabelled == 1 else "records"
        notes.append(f"skipped {reading.unlabelled:,} {records} with no label: {records} {listed(numbers)}{more}")
    spellings = defaultdict(list)
    for label in sorted(reading.spellings, key=str):
        spellings[class_key(label, summary.plan.exact_labels)].append(label)
    for key, label in zip(summary.keys, summary.labels, strict=True):
        if len(spellings[key]) > 1:
            notes.append(
                f"the labels {listed(spellings[key])} are one class, {label!r}; --exact-labels keeps them apart"
            )
    return notes


def _warnings(state: State, fit: Fit) -> list[str]:
    lonely = [label for label, count in zip(state.labels, state.class_counts, strict=True) if count == 1]
    notes = [f"only one example of {listed(lonely)}; expect little of such a class"] if lonely else []
    if not fit.held_out.evidence.any() and not state.classifier.score(fit.summary.sample.batch).evidence.any():
        notes.append("the model knows nothing in its own training records; check the columns and the flags for terms")
    return notes
