"""Find the texts that fit none of the classes. They are of several topics, so they are guessed as several classes.

With too few such topics, the user's classes swallow foreign texts, and with too many they lose their own. So several
numbers are tried, and each has a vote by how well its classes hold the words of their labelled records or descriptions.
"""

from __future__ import annotations

import numpy as np

from textnb.training.unlabelled.clusters import k_means, sums_by
from textnb.training.unlabelled.features import Features, centred
from textnb.training.unlabelled.first_guess import examples
from textnb.training.unlabelled.self_training import self_train
from textnb.training.unlabelled.texts import UNKNOWN
from textnb.util.arrays import unit_length

_TOPICS = (0, 1, 2, 3, 4, 6, 9, 14, 20)
_TEXTS_PER_TOPIC = (
    100  # A smaller class could hold just the texts with its description's words, and seem a perfect fit.
)
_STARTS = 3
_STEPS = 10
_PULL = 0.5  # of a class's examples on its centre
_VOTE_POWER = 20  # A fit that is 3% worse has half the vote.


def guess_with_topics(features: Features, known: np.ndarray, descriptions: int) -> np.ndarray:
    """Return each text's class. The `known` ones are numbered from 0, and the next number is for none of them."""
    vectors = centred(features.vectors)
    count = known.max() + 1
    rows, classes, weights = examples(features.vectors, known, descriptions)
    centres = unit_length(sums_by(classes, count, vectors[rows], weights))
    most = max(len(known) // _TEXTS_PER_TOPIC - count, 1)
    starts = (_clustered(vectors, centres, topics) for topics in _TOPICS if count + topics > 1 and topics <= most)
    candidates = [self_train(features, known, start).clip(max=count) for start in starts]
    clues = _clues(features, known)
    fits = np.array([_fit(guesses, clues) for guesses in candidates]).clip(1e-9)
    votes = np.zeros((len(known), count + 1))
    for guesses, vote in zip(candidates, (fits / fits.max()) ** _VOTE_POWER, strict=True):
        votes[np.arange(len(known)), guesses] += vote
    return votes.argmax(axis=1)


def _clustered(vectors: np.ndarray, centres: np.ndarray, topics: int) -> np.ndarray:
    """Return the cosines to the tightest of a few clusterings, in which the classes stay near their centres."""
    random = np.random.default_rng(0)
    pull = np.pad(_PULL * centres, ((0, topics), (0, 0)))
    starts = (np.vstack([centres, random.choice(vectors, topics, replace=False)]) for _ in range(_STARTS))
    return max((k_means(vectors, start, _STEPS, pull) for start in starts), key=lambda cosines: cosines.max(1).sum())


def _clues(features: Features, known: np.ndarray) -> np.ndarray:
    """Return how much each unlabelled text has of the words known for each class. A class's column adds up to 1."""
    rows = np.flatnonzero(known != UNKNOWN)
    words = sums_by(known[rows], known.max() + 1, features.terms[rows])
    clues = (features.terms @ words.T).toarray()
    clues[rows] = 0
    return clues / clues.sum(axis=0).clip(1e-9)


def _fit(guesses: np.ndarray, clues: np.ndarray) -> float:
    """Return how much more often than by chance the clues fall inside their classes, as a log-likelihood ratio."""
    inside = guesses[:, None] == np.arange(clues.shape[1])
    recall = (inside * clues).sum(axis=0).clip(0.01, 0.99)
    share = inside.mean(axis=0).clip(0.001, 0.999)
    divergence = recall * np.log(recall / share) + (1 - recall) * np.log((1 - recall) / (1 - share))
    return float(divergence @ np.sign(recall - share))
