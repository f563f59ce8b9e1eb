"""Decide from a sample how each column is read, and which likelihood or bins it gets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from textnb.classifiers.columns.layout import Layout
from textnb.classifiers.columns.likelihood_choice import likeliest
from textnb.classifiers.columns.likelihoods import silverman_bandwidth
from textnb.data.categories import Categories
from textnb.data.labels import listed
from textnb.data.numbers import Cells, is_word
from textnb.engine.folds import in_proportion
from textnb.engine.summary import Summary
from textnb.errors import InputError, SettingError
from textnb.features.table.schema import Column, Schema, are_codes, are_whole, distinct_count
from textnb.features.table.variables import Kind, Variable, even_cuts
from textnb.settings import Settings

KINDS = get_args(Kind)
_MOST_ROWS = 20_000


def naive_layout(summary: Summary, settings: Settings, *, discrete: bool) -> Layout:
    """Return the layout in which no column depends on another. If `discrete`, all are categorical."""
    table = summary.sample.batch.features
    rows = in_proportion(summary.copies, _MOST_ROWS)
    asked = dict.fromkeys(table, "categorical") if discrete else _asked(settings.likelihoods or {}, list(table))
    # A column that the user calls categorical may hold "40+" among its numbers.
    named = [] if discrete else [name for name, kind in asked.items() if kind == "categorical"]
    schema = Schema.infer(table, [name for name in named if any(map(is_word, table[name]))])
    numbers = schema.numbers(table)
    labels = summary.sample.classes[rows]
    variables = tuple(
        _numeric(name, asked.get(name), numbers[name][rows], labels, cells, settings)
        if name in numbers
        else _worded(name, asked.get(name))
        for name, cells in table.items()
    )
    # The categories belong to the statistic, which can learn and forget them.
    columns = tuple(
        Column(column.name, False) if variable.kind == "categorical" and variable.cuts is None else column
        for column, variable in zip(schema.columns, variables, strict=True)
    )
    return Layout(Schema(columns), variables, ((),) * len(variables))


def _worded(name: str, kind: str | None) -> Variable:
    if kind not in (None, "categorical"):
        raise InputError(f"column {name!r} does not hold numbers, so its likelihood cannot be {kind}")
    return Variable(name)


def _numeric(
    name: str, kind: Any, values: np.ndarray, labels: np.ndarray, cells: Cells, settings: Settings
) -> Variable:
    values, labels = values[~np.isnan(values)], labels[~np.isnan(values)]
    if not len(values):
        return Variable(name, cuts=())
    if kind in ("exponential", "poisson") and values.min() < 0:
        raise InputError(f"column {name!r} holds {values.min():g}, but a {kind} likelihood is for numbers from 0 up")
    if kind != "categorical":
        bandwidth = _bandwidth(values, labels, settings.bandwidth)
        kind = kind or _inferred(values, labels, bandwidth)
        if kind != "categorical":
            return Variable(name, kind, bandwidth=bandwidth if kind == "kernel" else 1.0)
    distinct = distinct_count(values)
    # Under `mixed`, whole numbers that are to be categorical are codes, however many.
    codes = are_codes(values) or (settings.method in ("mixed", "auto") and are_whole(values))
    if not codes or distinct > (settings.bins or distinct):
        return Variable(name, cuts=even_cuts(values, settings.bins))
    return Variable(name) if _are_bare(cells) else Variable(name, cuts=even_cuts(values, distinct))


def _bandwidth(values: np.ndarray, labels: np.ndarray, deviations: float | None) -> float:
    width = deviations * (values.std() or 1) if deviations else silverman_bandwidth(values, labels)
    # Narrower than the step between whole numbers, a kernel would see only gaps.
    return float(f"{max(width, 0.5 if are_whole(values) else 0):.3g}")


def _inferred(values: np.ndarray, labels: np.ndarray, bandwidth: float) -> str:
    codes = are_codes(values)
    if distinct_count(values) <= (2 if codes else 1):
        return "categorical" if codes else "gaussian"
    kinds = ["gaussian", "categorical" if codes else "kernel"]
    if values.min() >= 0:
        kinds += ["exponential"] * (not codes) + ["poisson"] * are_whole(values)
    return likeliest(kinds, values, labels, bandwidth)


def _are_bare(cells: Cells) -> bool:
    """Say whether the cells are just digits. "$5" and "5,0" are one number, but would be two categories."""
    return all(re.fullmatch(r"(0|-?[1-9][0-9]*)?", value) for value in Categories.of(cells).values)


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
