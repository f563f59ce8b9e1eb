"""From labelled records to a model's state."""

from __future__ import annotations

from collections import Counter
from functools import partial

from msgspec.structs import replace

from textnb.classifiers.base import Editable, Fit
from textnb.classifiers.cross_validation import held_out_rows
from textnb.classifiers.later_records import on_later_records
from textnb.classifiers.methods import train_method
from textnb.data.digests import DIGEST_RULE
from textnb.data.records import Batch, Dataset, Part
from textnb.decide.held_out import HeldOut
from textnb.decide.priors import check_priors
from textnb.engine.job import Job
from textnb.engine.workers import Workers
from textnb.errors import InputError
from textnb.readers.columns.lists import unusual_separator
from textnb.readers.python_labels import with_label_sets
from textnb.settings import Settings
from textnb.storage.state import Inputs, State
from textnb.storage.variants import state_type
from textnb.training.as_learned import as_learned
from textnb.training.notes import model_notes, reading_notes

_CHOSE_BLEND = "--embed chose --method blend; --method lda is quicker, and can learn and forget"


def train(
    data: Dataset, settings: Settings, workers: Workers, like: State | None = None, fewest_classes: int = 2
) -> tuple[State, list[str]]:
    """Return the state, and notes for the user. An editable model to be `like` lends everything that it tuned."""
    if not data.labelled:
        raise InputError(f"{data.name} has no labels; training needs one for each record")
    data = with_label_sets(data, settings.multi_label)
    template = like.classifier if like and isinstance(like.classifier, Editable) else None
    inputs = Inputs(data.columns, data.mail, data.vectors, DIGEST_RULE)
    if like and template:
        data = as_learned(data, like)
        inputs = replace(inputs, reading_rules=like.inputs.reading_rules)
    notes = [] if settings.with_method_chosen() is settings else [_CHOSE_BLEND]
    settings = settings.with_method_chosen()
    if learns_once(data, settings):
        from textnb.engine.spool import Spool

        spool = Spool(data, workers, distinct=True)
        data = spool.records(spool.index)
        notes += spool.notes
    job = Job(state_type(settings).by_class(data, settings), settings, workers, fewest_classes)
    fitter = partial(_counted_like, template) if template else train_method
    fit = on_later_records(job, fitter(job), fitter)
    state = state_of(fit, settings, inputs)
    if settings.multi_label and not like:
        _refuse_joined_labels(state)
    check_priors(settings.priors, state.names.find, len(state.labels))
    notes = [*notes, *reading_notes(fit.summary), *fit.summary.notes, *fit.notes]
    return state, notes if fewest_classes < 2 else notes + model_notes(state, fit)


def _refuse_joined_labels(state: State) -> None:
    """Splitting at a space or a "/" would be a guess, which the next file might not repeat."""
    if state.label_counts.sum() <= state.records and (gap := unusual_separator(list(map(str, state.labels)))):
        raise InputError(f"no record has two labels, but some seem joined by {gap!r}; separate them with commas")


def _counted_like(template: Editable, job: Job) -> Fit:
    summary = job.summarize(template.counter(), template.budget, in_workers=template.in_workers)
    return Fit.of(template.with_statistic(summary.statistic), summary)


def learns_once(data: Dataset, settings: Settings) -> bool:
    """A message counts once, under the label given last, because mail is filed again and again."""
    return data.mail and not settings.multi_label


def state_of(fit: Fit, settings: Settings, inputs: Inputs) -> State:
    summary = fit.summary
    counts = summary.class_counts
    sample = fit.sample or summary.sample
    rows = HeldOut.of(*held_out_rows(fit.held_out, sample), counts)
    rows = rows if inputs.mail else replace(rows, sketches=sample.sketches_of(rows.digests))
    calibrated = next(say for say in (settings.calibrate, fit.calibrate, fit.classifier.calibrates) if say is not None)
    return state_type(settings).fitted(
        summary.labels,
        settings=settings,
        inputs=inputs,
        class_counts=counts,
        ledger=summary.ledger,
        classifier=fit.classifier,
        held_out=HeldOut.join([rows], counts),
        calibrated=calibrated,
    )


def read_all(data: Dataset, workers: Workers) -> Batch:
    """Read every record into memory, parsing in the workers."""
    batches = list(workers.map(_read, data)) or [Batch(count=0, texts=[], labels=[])]
    whole = Batch.join(batches)
    whole.remarks = sum((Counter(batch.remarks) for batch in batches), Counter())
    return whole


def _read(part: Part) -> Batch:
    return part.read()
