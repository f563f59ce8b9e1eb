"""Choose the unlabelled records most worth a person's time: ones that the model doubts, and that stand for many more.

The most doubtful alone would be near copies of each other, or oddities. So among the doubtful, each pick is the one
most like those that no earlier pick is like (greedy facility location; Wei, Iyer and Bilmes 2015).
"""

from typing import Any

import numpy as np

from textnb.data.records import Batch
from textnb.decide.predictions import OK
from textnb.features.text.bag_of_words import BagOfWords
from textnb.features.text.tfidf import inverse_document_frequency, tf_idf
from textnb.features.text.tokenizer import WORDS
from textnb.report.measure.excerpts import content
from textnb.util.arrays import unit_length

_CANDIDATES_PER_PICK = 10
_MOST_CANDIDATES = 3_000  # unless more picks are wanted
_CHARACTERS_COMPARED = 2_000


def worth_labelling(batch: Batch, predictions: Any, eligible: np.ndarray, size: int) -> np.ndarray:
    """Return up to `size` of the eligible rows, the most useful first."""
    # Log odds still rank the records whose probability rounds to 1.
    doubt = (-predictions.log_odds).argsort(kind="stable").argsort() / len(batch) + (predictions.status_codes != OK)
    rows = eligible.nonzero()[0]
    rows = rows[np.argsort(-doubt[rows], kind="stable")]
    candidates = rows[: min(_CANDIDATES_PER_PICK * size, _MOST_CANDIDATES, max(2 * size, len(rows) // 4))]
    if len(candidates) <= size:
        return rows[:size]
    return candidates[_covering(_similarities(batch.take(candidates)), doubt[candidates], size)]


def _similarities(batch: Batch) -> np.ndarray:
    """Return the cosine of each pair of records."""
    if batch.texts is None and batch.vectors is not None:
        rows = unit_length(np.nan_to_num(batch.vectors - np.nanmean(batch.vectors, axis=0)))
        return (rows @ rows.T).clip(0).astype(np.float32)
    _, counts = BagOfWords.learn(WORDS, [content(batch, at, _CHARACTERS_COMPARED) for at in range(len(batch))])
    weights = tf_idf(counts, inverse_document_frequency(counts).astype(np.float32), sublinear=True)
    return (weights @ weights.T).toarray()


def _covering(similarities: np.ndarray, weights: np.ndarray, size: int) -> list[int]:
    covered = np.zeros(len(weights), dtype=np.float32)  # each record's likeness to the nearest pick
    gains = similarities @ weights
    picks = []
    for _ in range(size):
        pick = int(gains.argmax())
        picks.append(pick)
        nearer = (similarities[pick] > covered).nonzero()[0]
        taken = similarities[nearer].clip(covered[nearer, None], similarities[pick, nearer, None])
        gains -= weights[nearer] @ (taken - covered[nearer, None])
        covered[nearer] = similarities[pick, nearer]
        gains[pick] = -np.inf
    return picks
