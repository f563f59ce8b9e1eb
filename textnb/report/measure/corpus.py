"""What is in the data, apart from any model."""

import math
from statistics import median

import numpy as np

from textnb.data.categories import Categories
from textnb.data.records import Batch
from textnb.engine.duplicates import Duplicates, Sketches
from textnb.engine.workers import Workers
from textnb.features.table.schema import Column, Schema
from textnb.report import Results
from textnb.report.measure.examples import excerpt, id_of
from textnb.report.measure.plain import rows_of, whole_characters
from textnb.report.measure.terms import Terms, count_terms
from textnb.report.measure.truth import Truth

_BINS_PER_DOUBLING = 3
_VALUES_NAMED = 6
_ROWS_PER_VALUE = 5  # A column with nearly a value per row fits any labels.


def describe(
    batch: Batch, truth: Truth | None, copies: Duplicates, sketches: Sketches | None, workers: Workers
) -> Results:
    positions = truth.kept if truth else np.arange(len(batch))
    sizes = dict(zip(truth.labels, truth.counts.tolist(), strict=True)) if truth else {}
    return {
        "documents": len(batch),
        "labels": list(sizes),
        "classes": {label: {"documents": size} for label, size in sizes.items()},
        **_lengths(batch, positions, None if sketches is None else sketches.tokens),
        **_duplicates(batch, positions, truth, copies),
        **_terms(batch, truth, copies, workers),
        "columns": _columns(batch, truth),
    }


def _lengths(batch: Batch, positions: np.ndarray, tokens: np.ndarray | None) -> Results:
    if tokens is None:
        return {"tokens_per_document": None, "length_histogram": [], "empty_documents": 0, "empty_ids": []}
    empty = (tokens == 0).nonzero()[0].tolist()
    shortest, longest = np.log2([max(tokens.min(), 1), tokens.max() + 2]) * _BINS_PER_DOUBLING
    edges = sorted({round(2 ** (step / _BINS_PER_DOUBLING)) for step in range(int(shortest), math.ceil(longest) + 1)})
    spread = {"least": tokens.min(), "median": median(tokens.tolist()), "mean": tokens.mean(), "most": tokens.max()}
    histogram = {"from": edges[:-1], "below": edges[1:], "documents": np.histogram(tokens, edges)[0]}
    return {
        "tokens_per_document": spread,
        "length_histogram": rows_of(histogram),
        "empty_documents": len(empty),
        "empty_ids": [id_of(batch, row, positions[row]) for row in empty],
    }


def _terms(batch: Batch, truth: Truth | None, copies: Duplicates, workers: Workers) -> Results:
    """Each distinct text counts once in a class, so that a much-copied one does not supply all its terms."""
    if batch.texts is None:
        return {"vocabulary": None, "common_terms": [], "distinctive_terms": {}, "giveaways": []}
    labels = truth.labels if truth and len(truth.labels) > 1 else []
    rows = copies.firsts
    classes = np.full(len(copies.firsts), len(labels))
    width = len(labels) + 1
    if truth and labels and truth.multi:
        tagged, tags = truth.values[rows].nonzero()
        rows = np.concatenate([rows[tagged], rows])
        classes = np.concatenate([tags, classes])
    elif truth and labels:
        rows = np.sort(np.unique(copies.exact * width + truth.values, return_index=True)[1])
        classes = truth.values[rows]
        width = len(labels)
    counted = Terms(count_terms(batch.texts, rows, classes, width, workers), labels)
    return {**counted.vocabulary(), "distinctive_terms": counted.distinctive(), "giveaways": counted.giveaways()}


def _duplicates(batch: Batch, positions: np.ndarray, truth: Truth | None, copies: Duplicates) -> Results:
    """Count the records that repeat another. Groups whose labels disagree come first, then the largest."""
    groups = [_group(batch, positions, truth, copies, rows) for rows in copies.groups]
    groups.sort(key=lambda group: (len(group["labels"]) < 2, -len(group["ids"])))
    return {
        "duplicates": len(batch) - len(copies.firsts),
        "near_duplicates": len(copies.firsts) - np.count_nonzero(np.bincount(copies.near)),
        "conflicting_duplicates": sum(len(group["labels"]) > 1 for group in groups),
        "duplicate_groups": groups,
    }


def _group(batch: Batch, positions: np.ndarray, truth: Truth | None, copies: Duplicates, rows: np.ndarray) -> Results:
    members = rows.tolist()
    return {
        "ids": [id_of(batch, row, positions[row]) for row in members],
        "labels": sorted({batch.labels[row] for row in members}) if truth and batch.labels else [],
        "exact": len(set(copies.exact[rows].tolist())) == 1,
        "text": excerpt(batch, members[0]),
    }


def _columns(batch: Batch, truth: Truth | None) -> list[Results]:
    if not batch.features:
        return []
    schema = Schema.to_show(batch.features)
    numbers = schema.numbers(batch.features)
    return [_column(column, numbers.get(column.name), batch, truth) for column in schema.columns]


def _column(column: Column, numbers: np.ndarray | None, batch: Batch, truth: Truth | None) -> Results:
    if numbers is None:
        codes = Categories.of(batch.features[column.name]).codes(column.known)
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
        "gives_label_away": truth is not None and not truth.multi and _settles(codes + 1, truth),
    }


def _settles(codes: np.ndarray, truth: Truth) -> bool:
    """Whether knowing each record's value removes all but a hundredth of the baseline's errors."""
    cells, counts = np.unique(codes * len(truth.labels) + truth.values, return_counts=True)
    commonest = np.zeros(codes.max() + 1, dtype=np.int64)
    np.maximum.at(commonest, cells // len(truth.labels), counts)
    errors = len(truth) - commonest.sum()
    baseline_errors = len(truth) - truth.counts.max()
    return bool(codes.max() * _ROWS_PER_VALUE <= len(truth) and errors < baseline_errors / 100)
