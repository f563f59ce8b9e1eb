"""`categorical` and `mixed`: Naive Bayes on columns, each with a likelihood of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.columns import likelihoods
from textnb.classifiers.columns.base import IMPOSSIBLE, ColumnClassifier, shown
from textnb.classifiers.columns.kinds import naive_layout
from textnb.classifiers.columns.layout import Layout, Observed
from textnb.classifiers.columns.passes import counting_pass, sampling_pass
from textnb.data.categories import EMPTY, Categories
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.engine.job import Job
from textnb.errors import InputError
from textnb.stats.column_counts import ColumnCounts
from textnb.stats.contingency import Contingency
from textnb.util.value import Value


class Term(NamedTuple):
    """One column's part of the scores."""

    logs: np.ndarray  # (rows, classes)
    filled: np.ndarray  # (rows,) whether the cell has a value
    known: np.ndarray  # (rows,) whether that value is one that training could have seen


class ColumnNaiveBayes(Value, ColumnClassifier, frozen=True, tag="mixed"):
    layout: Layout
    statistic: ColumnCounts
    alpha: float

    @property
    def exact_likelihoods(self) -> bool:
        return True

    def likelihoods(self, observed: Observed, count: int) -> Scores:
        values = np.zeros((count, len(self.statistic.sizes)))
        evidence = np.zeros(count, dtype=bool)
        for at, likelihood in self._by_variable.items():
            logs, _, known = likelihood(observed[at])
            values += logs
            evidence |= known
        return Scores(values, evidence)

    def explain(self, batch: Batch) -> Contributions:
        observed = self.layout.read(batch)
        names = [self.layout.variables[at].name for at in self._by_variable]
        terms = [term(observed[at]) for at, term in self._by_variable.items()]
        filled = np.array([term.filled for term in terms], dtype=bool).reshape(len(terms), len(batch)).T
        logs = np.reshape([term.logs for term in terms], (len(terms), len(batch), len(self.statistic.sizes)))

        def name(row: int, column: int) -> str:
            return f"{names[column]}={shown(batch.features[names[column]][row])}"

        return Contributions.of_cells(names, filled, logs.swapaxes(0, 1)[filled], name)

    def headline(self) -> str:
        kinds = Counter("binned" if variable.cuts is not None else variable.kind for variable in self.layout.variables)
        columns = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        return f"Naive Bayes on columns ({columns}), alpha {self.alpha:g}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        layout = self.layout
        names = list(map(str, labels))
        tables = dict[str, Any]()
        for at, table, spellings in zip(layout.counted, self.statistic.tables, self.statistic.spellings, strict=True):
            variable = layout.variables[at]
            levels, counts = _filled(table)
            if variable.kind == "kernel":
                tables[variable.name] = {"bandwidth": variable.bandwidth}
            elif counts.size:
                chances = likelihoods.conditional(counts, self.alpha)
                commonest = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[: max(top, 1)])
                values = [variable.spelled(levels[level], spellings) for level in commonest]
                rows = zip(names, chances[:, commonest].tolist(), strict=True)
                tables[variable.name] = {label: dict(zip(values, row, strict=True)) for label, row in rows}
        for at, (counts, means, scatters) in zip(layout.measured, self._moments(), strict=True):
            spreads = zip(names, means.tolist(), np.sqrt(scatters / np.maximum(counts, 1)).tolist(), strict=True)
            tables[layout.variables[at].name] = {label: {"mean": mean, "sd": sd} for label, mean, sd in spreads}
        return {"likelihoods": {variable.name: variable.kind for variable in layout.variables}, "columns": tables}

    def _moments(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        moments = self.statistic.moments
        return zip(moments.present.T, moments.means.T, moments.scatter.T, strict=True)

    @cached_property
    def _by_variable(self) -> dict[int, Callable[[Any], Term]]:
        """The likelihood of each variable, but for numeric ones that are empty or constant."""
        result: dict[int, Callable[[Any], Term]] = {}
        for at, table in zip(self.layout.counted, self.statistic.tables, strict=True):
            variable = self.layout.variables[at]
            levels, counts = _filled(table)
            if variable.kind == "categorical":
                logs = likelihoods.category_logs(counts, self.alpha).clip(IMPOSSIBLE)
                result[at] = partial(_categorical, {level: code for code, level in enumerate(levels)}, logs)
            elif levels:
                points, curves = likelihoods.kernel_curves(np.array(levels), counts, variable.bandwidth)
                result[at] = partial(_numeric, partial(likelihoods.kernel, points=points, curves=curves))
        for at, (counts, means, scatters) in zip(self.layout.measured, self._moments(), strict=True):
            if likelihoods.varies(counts, means, scatters):
                density = partial(likelihoods.parametric, self.layout.variables[at].kind, counts, means, scatters)
                result[at] = partial(_numeric, density)
        return dict(sorted(result.items()))


def _filled(table: Contingency) -> tuple[list[Any], np.ndarray]:
    """Return a column's values and their (classes, values) counts, without its empty cells."""
    levels = [level for level in table.values[0] if level != ""]
    return levels, table.over([levels])


def _categorical(known: dict[Any, int], logs: np.ndarray, column: Categories) -> Term:
    codes = column.codes(known)  # UNSEEN and EMPTY are negative, and so index the last two rows of `logs`.
    return Term(logs.take(codes, axis=0), codes != EMPTY, codes >= 0)


def _numeric(density: Callable[[np.ndarray], np.ndarray], column: np.ndarray) -> Term:
    known = ~np.isnan(column)
    with np.errstate(over="ignore"):
        logs = density(np.where(known, column, 0)).clip(-1e300)
    logs[~known] = 0
    return Term(logs, known, known)


def train(job: Job) -> Fit:
    settings = job.settings
    if not job.data.columns.features:
        for_vectors = "--method gaussian, or in Python a data frame"
        remedy = for_vectors if job.data.vectors else "--features all, or --features COL,COL"
        raise InputError(f"--method {settings.method} classifies the rows of a table by named columns; use {remedy}")
    layout = naive_layout(sampling_pass(job), settings, discrete=settings.method == "categorical")
    summary = counting_pass(job, layout)
    classifier = ColumnNaiveBayes(layout, summary.statistic, 1.0 if settings.alpha is None else settings.alpha)
    if summary.sample.batch.texts is None:
        return Fit.of(classifier, summary)
    from textnb.classifiers.columns import with_text

    return with_text.with_words(job, classifier)
