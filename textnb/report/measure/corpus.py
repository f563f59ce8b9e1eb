"""What is in the data, apart from any model."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from textnb.data.records import Batch
from textnb.engine.related.relations import Relations
from textnb.engine.workers import Workers
from textnb.features.text.tokenizer import WORDS
from textnb.report import Results
from textnb.report.measure.columns import columns
from textnb.report.measure.duplicates import duplicates
from textnb.report.measure.places import id_of, reference
from textnb.report.measure.plain import rows_of
from textnb.report.measure.terms import TermStatistics, count_terms
from textnb.report.measure.truth import Truth

_BINS_PER_DOUBLING = 3
_RECORDS_NAMED = 3


def describe(batch: Batch, truth: Truth | None, copies: Relations, workers: Workers) -> Results:
    sizes = dict(zip(truth.labels, truth.counts.tolist(), strict=True)) if truth else {}
    return {
        "documents": len(batch),
        "corpus_documents": len(batch),  # With --time, `documents` and `classes` become those that were tested.
        "class_sizes": sizes,
        "labels": list(sizes),
        "classes": {label: {"documents": size} for label, size in sizes.items()},
        **_lengths(batch, None if batch.texts is None else _word_counts(batch.texts)),
        **duplicates(batch, truth, copies),
        **_terms(batch, truth, copies, workers),
        "columns": columns(batch, truth),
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
    if truth and len(truth.labels) > 1:
        labels = truth.labels
        rows, classes = truth.distinct_pairs(copies.exact)
    else:
        labels = []
        rows = copies.firsts
        classes = np.zeros(len(rows), dtype=np.intp)
    counted = TermStatistics(count_terms(batch.texts, rows, classes, int(classes.max()) + 1, workers), labels)
    return {**counted.vocabulary(), "distinctive_terms": counted.distinctive(), "giveaways": counted.giveaways()}
