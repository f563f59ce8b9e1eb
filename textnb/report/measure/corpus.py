"""What is in the data, apart from any model."""

import math
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np

from textnb.data.records import Batch
from textnb.engine.related import Relations
from textnb.engine.workers import Workers
from textnb.features.table.column import Column
from textnb.features.table.schema import Schema
from textnb.features.text.tokenizer import WORDS
from textnb.report import Results
from textnb.report.measure.excerpts import excerpt
from textnb.report.measure.places import id_of, reference
from textnb.report.measure.plain import rows_of, whole_characters
from textnb.report.measure.terms import TermStatistics, count_terms
from textnb.report.measure.truth import Truth

_BINS_PER_DOUBLING = 3
_VALUES_NAMED = 6
_RECORDS_NAMED = 3
_ROWS_PER_VALUE = 5  # A column with nearly a value per row fits any labels.


def describe(batch: Batch, truth: Truth | None, copies: Relations, workers: Workers) -> Results:
    sizes = dict(zip(truth.labels, truth.counts.tolist(), strict=True)) if truth else {}
    return {
        "documents": len(batch),
        "corpus_documents": len(batch),  # With --time, `documents` and `classes` become those that were tested.
        "class_sizes": sizes,
        "labels": list(sizes),
        "classes": {label: {"documents": size} for label, size in sizes.items()},
        **_lengths(batch, None if batch.texts is None else _word_counts(batch.texts)),
        **_duplicates(batch, truth, copies),
        **_terms(batch, truth, copies, workers),
        "columns": _columns(batch, truth),
    }


def _word_counts(texts: Sequence[str]) -> np.ndarray:
    return np.concatenate([terms.sizes for _, terms in WORDS.chunks(texts, {})])


def _lengths(batch: Batch, tokens: np.ndarray | None) -> Results:
    if tokens is None:
        empty_keys = {"empty_documents": 0, "empty_ids": [], "empty_examples": []}
        return {"tokens_per_document": None, "length_histogram": [], **empty_keys}
    empty = (tokens == 0).nonzero()[0].tolist()
    shortest, longest = np.log2([max(tokens.min(), 1), tokens.max() + 2]) * _BINS_PER_DOUBLING
    edges = sorted({round(2 ** (step / _BINS_PER_DOUBLING)) for step in range(int(shortest), math.ceil(longest) + 1)})
    spread = {"least": tokens.min(), "median": median(tokens.tolist()), "mean": tokens.mean(), "most": tokens.max()}
    histogram = {"from": edges[:-1], "below": edges[1:], "documents": np.histogram(tokens, edges)[0]}
    return {
        "tokens_per_document": spread,
        "length_histogram": rows_of(histogram),
        "empty_documents": len(empty),
        "empty_ids": [id_of(batch, row) for row in empty],
        "empty_examples": [reference(batch, row) for row in empty[:_RECORDS_NAMED]],
    }


def _terms(batch: Batch, truth: Truth | None, copies: Relations, workers: Workers) -> Results:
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
    counted = TermStatistics(count_terms(batch.texts, rows, classes, width, workers), labels)
    return {**counted.vocabulary(), "distinctive_terms": counted.distinctive(), "giveaways": counted.giveaways()}


def _duplicates(batch: Batch, truth: Truth | None, copies: Relations) -> Results:
    """Count the records that repeat another. Groups whose labels disagree come first, then the largest."""
    groups = [_group(batch, truth, copies, rows) for rows in copies.copy_sets]
    groups.sort(key=lambda group: (len(group["labels"]) < 2, -len(group["ids"])))
    return {
        "duplicates": len(batch) - len(copies.firsts),
        "near_duplicates": len(copies.firsts) - np.count_nonzero(np.bincount(copies.near)),
        "conflicting_duplicates": sum(len(group["labels"]) > 1 for group in groups),
        "templated": copies.templated,
        "duplicate_groups": groups,
    }


def _group(batch: Batch, truth: Truth | None, copies: Relations, rows: np.ndarray) -> Results:
    """Put one record of each label first, so that the first few show any disagreement."""
    labels = {row: batch.labels[row] if truth and batch.labels else None for row in rows.tolist()}
    first_of: dict[Any, int] = {}
    for row, label in labels.items():
        first_of.setdefault(label, row)
    members = list(dict.fromkeys([*first_of.values(), *labels]))
    named = members[: max(len(first_of), _RECORDS_NAMED)][: 2 * _RECORDS_NAMED]
    return {
        "ids": [id_of(batch, row) for row in members],
        "labels": sorted(first_of) if truth else [],
        "examples": [{**reference(batch, row), "label": labels[row]} for row in named],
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
        "gives_label_away": truth is not None and not truth.multi and _determines_label(codes + 1, truth),
    }


def _determines_label(codes: np.ndarray, truth: Truth) -> bool:
    """Whether knowing each record's value removes all but a hundredth of the baseline's errors."""
    cells, counts = np.unique(codes * len(truth.labels) + truth.values, return_counts=True)
    commonest = np.zeros(codes.max() + 1, dtype=np.int64)
    np.maximum.at(commonest, cells // len(truth.labels), counts)
    errors = len(truth) - commonest.sum()
    baseline_errors = len(truth) - truth.counts.max()
    return bool(codes.max() * _ROWS_PER_VALUE <= len(truth) and errors < baseline_errors / 100)
