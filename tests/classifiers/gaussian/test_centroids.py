import numpy as np
import pytest
from scipy.spatial.distance import cdist

import textnb
from textnb.classifiers.gaussian.centroids import familiarity


def test_the_signals_are_two_cosines_and_a_distance():
    rows, centroids = np.split(np.random.default_rng(0).normal(1, size=(25, 8)), [20])
    middle = centroids.mean(axis=0)

    expected = [
        1 - cdist(rows, centroids, "cosine").min(axis=1),
        1 - cdist(rows - middle, centroids - middle, "cosine").min(axis=1),
        -cdist(rows, centroids).min(axis=1),
    ]

    np.testing.assert_allclose(familiarity(rows, centroids), np.transpose(expected))


@pytest.mark.parametrize("method", ["lda", "qda", "centroid", "knn", "logistic", "blend"])
def test_vectors_of_an_unseen_class_are_unfamiliar_and_few_others_are(method):
    random, labels = np.random.default_rng(0), np.arange(1600) % 4
    vectors = 2 * random.normal(size=(4, 30))[labels] + random.normal(size=(1600, 30))
    known, strangers = vectors[labels < 3], vectors[labels == 3]
    model = textnb.train(known[:600], labels[labels < 3][:600], method=method)

    ordinary, foreign = (model.classify(rows, unfamiliar_rate=0.05).status for rows in (known[600:], strangers))

    assert ordinary.count("unfamiliar") < 0.08 * len(ordinary)
    assert foreign.count("unfamiliar") > 0.95 * len(foreign)
