"""The columns of a table: their values, and whether one of them gives the label away."""

import numpy as np

from textnb.data.records import Batch
from textnb.features.table.column import Column
from textnb.features.table.schema import Schema
from textnb.report import Results
from textnb.report.measure.plain import whole_characters
from textnb.report.measure.truth import Truth

_VALUES_NAMED = 6


def columns(batch: Batch, truth: Truth | None) -> list[Results]:
    if not batch.features:
        return []
    schema = Schema.to_show(batch.features)
    numbers = schema.numbers(batch.features)
    return [_column(column, numbers.get(column.name), batch, truth) for column in schema.columns]


def _column(column: Column, numbers: np.ndarray | None, batch: Batch, truth: Truth | None) -> Results:
    if numbers is None:
        codes = column.codes(batch.features[column.name])
        names = column.categories
        values = ", ".join([*names[:_VALUES_NAMED], *["…"] * (len(names) > _VALUES_NAMED)])
    else:
        codes = np.where(np.isnan(numbers), -1, np.unique(numbers, return_inverse=True)[1])
        values = f"{np.nanmin(numbers):,.6g} to {np.nanmax(numbers):,.6g}, median {np.nanmedian(numbers):,.6g}"
    return {
        "name": column.name,
        "numeric": column.numeric,
        "distinct": codes.max() + 1,
        "missing": (codes < 0).sum(),
        "values": whole_characters(values),
        "gives_label_away": truth is not None and truth.follows_from(codes + 1),
    }
