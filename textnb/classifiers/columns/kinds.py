"""Decide from a sample how each column is read, and which likelihood or bins it gets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.columns.layout import Layout
from textnb.classifiers.columns.likelihood_choice import likeliest, typical_gap
from textnb.classifiers.columns.likelihoods import silverman_bandwidth
from textnb.data.categories import Categories
from textnb.data.labels import listed
from textnb.data.number_columns import Cells, marked_text
from textnb.data.numbers import is_word
from textnb.engine.folds import in_proportion
from textnb.engine.related.equal_rows import are_coincidences
from textnb.engine.summary import Summary
from textnb.errors import InputError, SettingError
from textnb.features.table.codes import are_levels, are_whole
from textnb.features.table.column import Column
from textnb.features.table.schema import Schema
from textnb.features.table.variables import Kind, Variable, even_cuts
from textnb.settings import Settings

KINDS = get_args(Kind)
_MOST_ROWS = 20_000


def naive_layout(summary: Summary, settings: Settings, *, discrete: bool) -> Layout:
    """Return the layout in which no column depends on another. If `discrete`, all are categorical."""
    sample = summary.sample
    table = sample.batch.features
    asked = _asked(settings.likelihoods or {}, list(table))
    # A column that the user calls categorical may hold "40+" among its numbers.
    worded = [name for name, kind in asked.items() if kind == "categorical" and any(map(is_word, table[name]))]
    amounts = [name for name, kind in asked.items() if kind != "categorical"]
    schema = Schema.infer(table, summary.copies, sample.classes, categorical=worded, amounts=amounts)
    rows = in_proportion(summary.copies if discrete else _observations(summary), _MOST_ROWS)
    numbers = schema.numbers(table)
    variables = []
    for name, cells in table.items():
        kind = "categorical" if discrete else asked.get(name)
        if name in numbers:
            variables.append(_numeric(name, kind, numbers[name][rows], sample.classes[rows], cells, settings))
        else:
            variables.append(_worded(name, kind))
    columns = tuple(map(_column_for, schema.columns, variables))
    return Layout(replace(schema, columns=columns), tuple(variables), ((),) * len(variables))


def _observations(summary: Summary) -> np.ndarray:
    """Count a repeated measurement once. Its copies would be a spike that only a flexible likelihood could fit."""
    return np.where(are_coincidences(summary.sample.batch, summary.copies), summary.copies, 1)


def _column_for(column: Column, variable: Variable) -> Column:
    if variable.cuts is not None:
        return replace(column, limits=None, had_outliers=False)  # An outlier just joins the outermost bin.
    if variable.kind != "categorical":
        return column
    # The categories belong to the statistic, which can learn and forget them.
    return replace(Column.of_categories(column.name, []) if column.numeric else column, categories=())


def _worded(name: str, kind: str | None) -> Variable:
    if kind not in (None, "categorical"):
        raise InputError(f"column {name!r} does not hold numbers, so its likelihood cannot be {kind}")
    return Variable(name)


def _numeric(
    name: str, kind: Any, values: np.ndarray, classes: np.ndarray, cells: Cells, settings: Settings
) -> Variable:
    filled = ~np.isnan(values)
    values = values[filled]
    classes = classes[filled]
    if not len(values):
        return Variable(name, cuts=())
    if kind in ("exponential", "poisson") and values.min() < 0:
        raise InputError(f"column {name!r} holds {values.min():g}, but a {kind} likelihood is for numbers from 0 up")
    if kind != "categorical":
        bandwidth = _bandwidth(values, classes, settings.bandwidth)
        kind = kind or _inferred(values, classes, bandwidth)
        if kind != "categorical":
            return Variable(name, kind, bandwidth=bandwidth if kind == "kernel" else 1.0)
    return _discrete(name, values, cells, settings)


def _discrete(name: str, values: np.ndarray, cells: Cells, settings: Settings) -> Variable:
    """Give each value a category or a bin of its own if they are few, and otherwise share out the bins evenly."""
    distinct = len(np.unique(values))
    # Under `mixed`, whole numbers that the user calls categorical are codes, however many.
    one_each = are_levels(values) or (settings.method in ("mixed", "auto") and are_whole(values))
    if not one_each or distinct > (settings.bins or distinct):
        return Variable(name, cuts=even_cuts(values, settings.bins))
    return Variable(name) if _are_plain_integers(cells) else Variable(name, cuts=even_cuts(values, distinct))


def _bandwidth(values: np.ndarray, classes: np.ndarray, deviations: float | None) -> float:
    width = deviations * (values.std() or 1) if deviations else silverman_bandwidth(values, classes)
    # Numbers are rounded to some step. A narrower kernel would see only the gaps between them.
    return float(f"{max(width, typical_gap(values) / 2):.6g}")


def _inferred(values: np.ndarray, classes: np.ndarray, bandwidth: float) -> str:
    levels = are_levels(values)
    if len(np.unique(values)) <= (2 if levels else 1):
        return "categorical" if levels else "gaussian"
    kinds = ["gaussian"]
    if values.min() >= 0:
        kinds += ["exponential"] * (not levels) + ["poisson"] * are_whole(values)
    return likeliest(kinds, "categorical" if levels else "kernel", values, classes, bandwidth)


def _are_plain_integers(cells: Cells) -> bool:
    """Say whether the cells can serve as categories. "$5" and "5,0" would be two, and a German "1.000" would be 1."""
    plain = all(re.fullmatch(r"(0|-?[1-9][0-9]*)?", value) for value in Categories.of(cells).values)
    return plain and ".000" not in marked_text(cells)


def _asked(likelihoods: Mapping[str, str], names: list[str]) -> dict[str, str]:
    asked = {}
    for name, kind in likelihoods.items():
        if kind.lower() not in KINDS:
            raise SettingError(f"there is no likelihood {kind!r}; there are {', '.join(KINDS)}")
        if (found := matching(name, names)) is None:
            raise SettingError(f"--likelihood names {name!r}, which is not a feature; they are {listed(names, 20)}")
        asked[found] = kind.lower()
    return asked


def matching(name: str, names: list[str]) -> str | None:
    """Return the name that is meant: the very same, or the only one that differs just in case."""
    alike = [name] if name in names else [other for other in names if other.casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None
