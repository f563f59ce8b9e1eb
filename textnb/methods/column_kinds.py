"""Decide from a sample how each column is read, and which likelihood or bins it gets."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from textnb.errors import InputError, SettingError
from textnb.labels import listed
from textnb.methods.layout import Layout, in_proportion
from textnb.models.likelihood_choice import likeliest
from textnb.models.likelihoods import silverman_bandwidth
from textnb.settings import Settings
from textnb.summary import Summary
from textnb.text.columns import Categories, Column, Schema
from textnb.text.numerals import is_word
from textnb.text.variables import Kind, Variable, are_codes, even_cuts

KINDS = get_args(Kind)
_MOST_ROWS = 20_000


def naive_layout(summary: Summary, settings: Settings, *, discrete: bool) -> Layout:
    """Return the layout in which no column depends on another. If `discrete`, all are categorical."""
    table, rows = summary.sample.batch.features, in_proportion(summary.copies, _MOST_ROWS)
    asked = _asked(settings.likelihoods or {}, list(table))
    # A column that is to be categorical may hold "20+" among its numbers.
    worded = [name for name, kind in asked.items() if kind == "categorical" and any(map(is_word, table[name]))]
    schema = Schema.infer(table, worded)
    numbers, columns, variables = schema.numbers(table), [], []
    for column in schema.columns:
        name, kind = column.name, "categorical" if discrete else asked.get(column.name)
        if column.numeric:
            variable = _numeric(name, kind, numbers[name][rows], summary.sample.classes[rows], settings)
            if variable.kind == "categorical" and variable.cuts is None and not _plainly_written(table[name]):
                variable = replace(variable, cuts=even_cuts(numbers[name][~np.isnan(numbers[name])], len(rows)))
        elif kind not in (None, "categorical"):
            raise InputError(f"column {name!r} does not hold numbers, so its likelihood cannot be {kind}")
        else:
            variable = Variable(name)
        variables.append(variable)
        # The categories belong to the statistic, which can learn and forget them.
        columns.append(Column(name, False) if variable.kind == "categorical" and variable.cuts is None else column)
    return Layout(Schema(tuple(columns)), tuple(variables), ((),) * len(variables))


def _numeric(name: str, kind: Any, values: np.ndarray, labels: np.ndarray, settings: Settings) -> Variable:
    values, labels = values[~np.isnan(values)], labels[~np.isnan(values)]
    if not len(values):
        return Variable(name, cuts=())
    if kind in ("exponential", "poisson") and values.min() < 0:
        raise InputError(f"column {name!r} holds {values.min():g}, but a {kind} likelihood is for numbers from 0 up")
    codes = are_codes(values)
    bandwidth = settings.bandwidth * (values.std() or 1) if settings.bandwidth else silverman_bandwidth(values, labels)
    bandwidth = float(f"{max(bandwidth, 0.5 if (values % 1 == 0).all() else 0):.3g}")
    kind = kind or _inferred(values, labels, codes, bandwidth)
    if kind != "categorical":
        return Variable(name, kind, bandwidth=bandwidth if kind == "kernel" else 1.0)
    # Naming a column of whole numbers categorical says that they are codes, however many.
    codes |= settings.method in ("mixed", "auto") and bool((values % 1 == 0).all())
    if codes and (settings.bins is None or len(np.unique(values)) <= settings.bins):
        return Variable(name)
    return Variable(name, cuts=even_cuts(values, settings.bins))


def _inferred(values: np.ndarray, labels: np.ndarray, codes: bool, bandwidth: float) -> str:
    if len(np.unique(values)) <= 2 and (codes or np.ptp(values) == 0):
        return "categorical" if codes else "gaussian"
    kinds = ["gaussian", "categorical" if codes else "kernel"]
    if values.min() >= 0:
        kinds += ["exponential"] * (not codes) + ["poisson"] * bool((values % 1 == 0).all())
    return likeliest(kinds, values, labels, bandwidth)


def _plainly_written(cells: Any) -> bool:
    """Say whether the cells are bare whole numbers. "$5" and "5" are one number, but would be two categories."""
    return all(
        str(int(value)) == value if value.lstrip("-").isdecimal() else not value
        for value in Categories.of(cells).values
    )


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
