"""Which kind of report the data and the models call for."""

import copy
import dataclasses
from itertools import chain
from typing import Any

from textnb.data.datasets import PART_BYTES
from textnb.data.records import Dataset, Part
from textnb.engine.scheduling import make_workers
from textnb.errors import SettingError
from textnb.readers.columns.names import LABEL, is_among
from textnb.report.measure.heading import model_names
from textnb.report.measure.measured import Measured
from textnb.report.measure.multilabel_judge import judge_of
from textnb.report.measure.places import name_records
from textnb.report.measure.plain import whole_characters
from textnb.report.measure.testing import NoKnownLabelsError, on_test_data
from textnb.report.request import ReportRequest

FOLDS = 5
REVIEW_SIZE = 100  # unlabelled records
_MOST_SUSPECTS = 2_000


def without_model(data: Dataset, request: ReportRequest, policy: dict[str, Any]) -> Measured:
    from textnb.report.measure.study import study

    if request.review and not data.labelled:
        raise SettingError(f"{data.name} has no labels, so --review needs a model to choose its records; give -m MODEL")
    working = {"jobs": request.jobs, "scheduler": request.scheduler, "progress": request.progress}
    return study(data, dict(request.settings), policy, compare=request.compare, folds=request.folds or FOLDS, **working)


def with_models(data: Dataset, request: ReportRequest, policy: dict[str, Any]) -> Measured:
    paths, models = zip(*request.models, strict=True)
    judges = [judge_of(model, policy, name) for model, name in zip(models, model_names(paths), strict=True)]
    workers = make_workers(request.jobs, request.scheduler, request.progress[0])
    for judge in judges:
        data = judge.adapt(data, workers)
        workers = judge.predictor.workers(workers)
    notes = []
    if data.labelled:
        try:
            if data.size is None:  # A pipe cannot be read again, so its start must show whether it has labels.
                start, data = _start_of(data)
                on_test_data(judges, start, workers.alone(), policy)
            measured = on_test_data(judges, data, workers, policy, _MOST_SUSPECTS if request.review else 0)
            return _with_fresh_suspects(measured, data, request) if request.review else measured
        except NoKnownLabelsError as error:
            notes = _unlabelled_after_all(error, data, request)
    from textnb.report.monitor.feed import on_unlabelled_data

    size = (request.review_size or REVIEW_SIZE) if request.review else 0
    measured = on_unlabelled_data(judges, data, workers, size)
    if data.labelled and data.size is not None and request.without_labels:
        measured.results["description"] = whole_characters(request.without_labels().description)
    return measured._replace(notes=notes + measured.notes)


def _start_of(data: Dataset) -> tuple[Dataset, Dataset]:
    """Return about the first megabyte of a pipe, and the whole pipe with that put back."""
    parts = iter(data.parts())
    held: list[Part] = []
    size = 0
    while size < PART_BYTES and (part := next(parts, None)) is not None:
        held.append(part)
        size += part.size
    start = copy.copy(data)
    start.parts = held.copy
    whole = copy.copy(data)
    whole.parts = lambda: chain(held, parts)
    return start, whole


def _unlabelled_after_all(error: NoKnownLabelsError, data: Dataset, request: ReportRequest) -> list[str]:
    """Go on without labels if their column is blank, or was only the reader's guess. Return a note on that."""
    column = data.columns.label
    was_guessed = column is not None and not request.label_named and not is_among(column, LABEL)
    if error.found and not was_guessed:
        raise error
    if not error.found:
        return []
    return [f"the data is taken as unlabelled: the column {column!r} has none of the model's labels"]


def _with_fresh_suspects(measured: Measured, data: Dataset, request: ReportRequest) -> Measured:
    """A model agrees with the labels that it has learned, right or wrong. Those are judged by cross-validation."""
    results = measured.results
    _, model = request.models[-1]
    if results["seen_in_training"] < results["documents"] / 2 or data.size is None:
        return measured
    settings = model.state.settings.given() | ({"embed": model.embed} if model.embed else {})
    validated = without_model(data, dataclasses.replace(request, settings=settings), {})
    name_records(validated.flagged.examples, data, validated.part_sizes)
    note = "the model has learned these labels, so the suspect ones were found by cross-validation with its settings"
    results = {**results, "suspect_labels": validated.flagged.examples}
    return Measured(results, [*measured.notes, note], measured.part_sizes, validated.flagged)
