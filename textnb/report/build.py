"""Make a report: measure, say where its records are, write any review, and put the findings into words."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from textnb.data.records import Batch, Dataset
from textnb.errors import InputError
from textnb.readers.columns.names import folded
from textnb.report.kinds import with_models, without_model
from textnb.report.measure.heading import heading
from textnb.report.measure.places import examples_in, name_records
from textnb.report.measure.plain import plain
from textnb.report.measure.slices import SLICE
from textnb.report.render.findings import findings
from textnb.report.request import ReportRequest
from textnb.report.result import Report
from textnb.training.as_learned import with_labels_of


def build(data: Dataset, request: ReportRequest) -> Report:
    request.check()
    policy = _with_costs_read(request.policy)
    sliced = data.changed(partial(_with_columns_kept, request.by, request.review is not None))
    if request.models:
        sliced = with_labels_of(sliced, request.models[-1][1].state)
    measured = with_models(sliced, request, policy) if request.models else without_model(sliced, request, policy)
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


def _with_columns_kept(by: str | None, for_review: bool, batch: Batch) -> Batch:
    """Of the columns that the batch carries, keep that of --by. A review shows them all."""
    return replace(batch, kept=(batch.kept if for_review else {}) | _slice_column(by, batch))


def _slice_column(column: str | None, batch: Batch) -> dict[str, Any]:
    if column is None or not len(batch):
        return {}
    by_name = {folded(name): cells for name, cells in (batch.features | batch.kept).items()}
    if len(batch.kept) == 1 and column.isdecimal():  # The reader has found it by its number.
        (by_name[column],) = batch.kept.values()
    if folded(column) not in by_name:
        raise InputError(f"the data has no column {column!r} to slice by; open it with textnb.read(keep={column!r})")
    return {SLICE: by_name[folded(column)]}
