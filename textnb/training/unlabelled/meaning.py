"""What each class came to mean, so that the user can see one go astray. It is shown once, and not saved."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textnb.data.records import Label
from textnb.features.text.vocabulary import spelled
from textnb.training.unlabelled.clusters import sums_by
from textnb.training.unlabelled.features import Occurrences, centred
from textnb.training.unlabelled.texts import Texts
from textnb.util.arrays import unit_length

_TERMS = 8


class Meaning(NamedTuple):
    label: Label
    share: float  # of the unlabelled texts
    guessed: int  # how many those are
    labelled: int  # records
    terms: list[str]  # the strongest first
    typical: str  # the unlabelled text nearest to the class's centre; empty if the class got none


def meanings(
    labels: Sequence[Label], texts: Texts, classes: np.ndarray, counts: Occurrences, vectors: np.ndarray
) -> list[Meaning]:
    """Take the class of each of the texts, guessed or known."""
    pool = np.arange(texts.labelled, texts.records)
    guessed = classes[pool]
    sizes = np.bincount(guessed, minlength=len(labels)).tolist()
    labelled = np.bincount(classes[: texts.labelled], texts.copies[: texts.labelled], len(labels))
    terms = _strongest_terms(counts, pool, guessed, len(labels))
    typical = _typical(centred(vectors[pool]), guessed, len(labels))
    return [
        Meaning(label, size / len(pool), size, int(records), names, "" if row is None else texts.texts[pool[row]])
        for label, size, records, names, row in zip(labels, sizes, labelled, terms, typical, strict=True)
    ]


def _strongest_terms(counts: Occurrences, rows: np.ndarray, classes: np.ndarray, count: int) -> list[list[str]]:
    """Return the words that are both common in a class and rare outside it."""
    words = np.flatnonzero(counts.is_word)
    having = sums_by(classes, count, counts.matrix[rows][:, words].sign()).tocsr()
    everywhere = np.asarray(having.sum(axis=0)).ravel()
    strongest = []
    for row in having:
        # Sizes are in words, not texts, or a class of long texts would be strongest in "the" and "of".
        inside = row.data / max(row.data.sum(), 1)
        outside = (everywhere[row.indices] - row.data + 1) / max(everywhere.sum() - row.data.sum(), 1)
        strength = np.sqrt(inside) * np.log(inside / outside)
        best = np.argsort(-strength, kind="stable")[:_TERMS]
        strongest.append(spelled(counts.bag.vocabulary, counts.bag.keys[words[row.indices[best[strength[best] > 0]]]]))
    return strongest


def _typical(vectors: np.ndarray, classes: np.ndarray, count: int) -> list[int | None]:
    cosines = np.einsum("ij,ij->i", vectors, unit_length(sums_by(classes, count, vectors))[classes])
    members = (np.flatnonzero(classes == number) for number in range(count))
    return [int(rows[cosines[rows].argmax()]) if len(rows) else None for rows in members]
