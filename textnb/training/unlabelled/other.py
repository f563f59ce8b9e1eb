"""Find the texts that fit none of the classes. They are several topics, so they are guessed as several classes."""

from __future__ import annotations

from typing import Any

import numpy as np

from textnb.features.embeddings.lsa import unit_length
from textnb.training.unlabelled.clusters import k_means, sums_by
from textnb.training.unlabelled.features import Features, centred
from textnb.training.unlabelled.self_training import self_train

_TOPICS = (0, 1, 2, 3, 4, 6, 9, 14, 20)  # the numbers of further topics that are tried
_STARTS = 3
_STEPS = 10
_PULL = 0.5  # of a class's examples on its centre
_NEARLY_BEST = 0.95


def scores_with_topics(features: Features, known: np.ndarray, centres: np.ndarray, clues: Any) -> np.ndarray:
    """Return scores for the classes, which start at these `centres`, and then for any further topics.

    `clues` is (texts, classes): how far each text is known to belong to each class. With too few topics the classes
    swallow foreign texts, and with too many they lose their own. So take the number that fits the clues best.
    """
    vectors = centred(features.vectors)
    tried = [count for count in _TOPICS if 2 <= len(centres) + count <= max(len(vectors) // 5, len(centres) + 1)]
    candidates = [self_train(features, known, _clustered(vectors, centres, count)) for count in tried]
    fits = np.array([_fit(scores.argmax(axis=1), clues) for scores in candidates])
    return candidates[int(np.argmax(fits >= min(_NEARLY_BEST * fits.max(), fits.max())))]


def centres_of(vectors: np.ndarray, rows: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return unit_length(sums_by(classes, classes.max() + 1, centred(vectors)[rows], weights))


def _clustered(vectors: np.ndarray, centres: np.ndarray, topics: int) -> np.ndarray:
    """Return the cosines to the tightest of a few clusterings, in which the classes stay near their centres."""
    random = np.random.default_rng(0)
    pull = np.pad(_PULL * centres, ((0, topics), (0, 0)))
    starts = (np.vstack([centres, random.choice(vectors, topics, replace=False)]) for _ in range(_STARTS))
    return max((k_means(vectors, start, _STEPS, pull) for start in starts), key=lambda cosines: cosines.max(1).sum())


def _fit(guesses: np.ndarray, clues: np.ndarray) -> float:
    """Return how much more often than by chance the clues fall inside their classes, as a log-likelihood ratio."""
    inside = guesses[:, None] == np.arange(clues.shape[1])
    recall = ((inside * clues).sum(axis=0) + 0.5) / (clues.sum(axis=0) + 1)
    share = (inside.sum(axis=0) + 0.5) / (len(guesses) + 1)
    divergence = recall * np.log(recall / share) + (1 - recall) * np.log((1 - recall) / (1 - share))
    return float(divergence @ np.sign(recall - share))
