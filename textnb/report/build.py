"""Choose the kind of report that the data and the models call for, and finish its results."""

import dataclasses
import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from textnb.data.labels import listed
from textnb.data.records import Batch, Dataset
from textnb.engine.scheduling import make_workers
from textnb.errors import InputError, SettingError
from textnb.readers.columns.names import LABEL, folded, is_among
from textnb.report.measure.heading import heading, model_names
from textnb.report.measure.measured import Measured
from textnb.report.measure.multilabel_judge import judge_of
from textnb.report.measure.places import examples_in, name_records
from textnb.report.measure.plain import plain, whole_characters
from textnb.report.measure.slices import SLICE
from textnb.report.measure.testing import NoKnownLabelsError, on_test_data
from textnb.report.render.findings import findings
from textnb.report.request import ReportRequest
from textnb.report.result import Report

FOLDS = 5
REVIEW_SIZE = 100  # unlabelled records
_MOST_SUSPECTS = 2_000


def build(data: Dataset, request: ReportRequest) -> Report:
    request.check()
    policy = _with_costs_read(request.policy)
    sliced = data.changed(partial(_keep_slice, request.by))
    measured = _with_models(sliced, request, policy) if request.models else _study(sliced, request, policy)
    results = measured.results
    flagged = measured.flagged
    examples = {id(row): row for row in [*examples_in(results), *flagged.examples] if "address" in row}
    name_records(examples.values(), data, measured.part_sizes)
    notes = [*data.notes, *([] if request.models else data.hints), *measured.notes]
    if request.review:
        from textnb.report.review import write_review

        size = request.review_size
        flagged = flagged._replace(batch=flagged.batch.slice(slice(size)), examples=flagged.examples[:size])
        notes += write_review(request.review, flagged, data)
        results = {**results, "reviewed": len(flagged.examples)}
    results = plain(heading(data, notes, policy, request.by) | results)
    return Report(findings=findings(results), **results)


def _with_costs_read(policy: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(policy.get("costs"), str | os.PathLike):
        return dict(policy)
    from textnb.readers.costs import read_costs

    return {**policy, "costs": read_costs(policy["costs"])}


def _keep_slice(column: str | None, batch: Batch) -> Batch:
    """Of the columns that the batch carries, keep only that of --by."""
    if column is None or not len(batch):
        return replace(batch, kept={})
    by_name = {folded(name): cells for name, cells in (batch.features | batch.kept).items()}
    if len(batch.kept) == 1 and column.isdecimal():  # The reader has found it by its number.
        (by_name[column],) = batch.kept.values()
    if folded(column) not in by_name:
        raise InputError(f"the data has no column {column!r} to slice by; open it with textnb.read(keep={column!r})")
    return replace(batch, kept={SLICE: by_name[folded(column)]})


def _study(data: Dataset, request: ReportRequest, policy: dict[str, Any]) -> Measured:
    from textnb.report.measure.study import study

    if request.review and not data.labelled:
        raise SettingError(f"{data.name} has no labels, so --review needs a model to choose its records; give -m MODEL")
    working = {"jobs": request.jobs, "scheduler": request.scheduler, "progress": request.progress}
    return study(data, dict(request.settings), policy, compare=request.compare, folds=request.folds or FOLDS, **working)


def _with_models(data: Dataset, request: ReportRequest, policy: dict[str, Any]) -> Measured:
    paths, models = zip(*request.models, strict=True)
    judges = [judge_of(model, policy, name) for model, name in zip(models, model_names(paths), strict=True)]
    workers = make_workers(request.jobs, request.scheduler, request.progress[0])
    for judge in judges:
        data = judge.adapt(data, workers)
        workers = judge.predictor.workers(workers)
    notes = []
    if data.labelled:
        try:
            measured = on_test_data(judges, data, workers, policy, _MOST_SUSPECTS if request.review else 0)
            return _with_fresh_suspects(measured, data, request) if request.review else measured
        except NoKnownLabelsError as error:
            notes = _unlabelled_after_all(error, data, request)
    from textnb.report.monitor.feed import on_unlabelled_data

    size = (request.review_size or REVIEW_SIZE) if request.review else 0
    measured = on_unlabelled_data(judges, data, workers, size)
    if data.labelled and request.without_labels:
        measured.results["description"] = whole_characters(request.without_labels().description)
    return measured._replace(notes=notes + measured.notes)


def _unlabelled_after_all(error: NoKnownLabelsError, data: Dataset, request: ReportRequest) -> list[str]:
    """Go on without labels if their column is blank, or was only the reader's guess. Return a note on that."""
    column = data.columns.label
    was_guessed = column is not None and not request.label_named and not is_among(column, LABEL)
    if data.size is None or (error.found and not was_guessed):  # A pipe cannot be read again.
        raise error
    if not error.found:
        return []
    return [f"{column!r} holds {listed(error.found, 3)}, which the model does not know, so it is not taken for labels"]


def _with_fresh_suspects(measured: Measured, data: Dataset, request: ReportRequest) -> Measured:
    """A model agrees with the labels that it has learned, right or wrong. Those are judged by cross-validation."""
    results = measured.results
    _, model = request.models[-1]
    if results["seen_in_training"] < results["documents"] / 2 or data.size is None:
        return measured
    settings = model.state.settings.given() | ({"embed": model.embed} if model.embed else {})
    validated = _study(data, dataclasses.replace(request, settings=settings), {})
    name_records(validated.flagged.examples, data, validated.part_sizes)
    note = "the model has learned these labels, so the suspect ones were found by cross-validation with its settings"
    results = {**results, "suspect_labels": validated.flagged.examples}
    return Measured(results, [*measured.notes, note], measured.part_sizes, validated.flagged)
