import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.neighbors import KNeighborsClassifier

from textnb.classifiers.neighbours import search
from textnb.classifiers.neighbours.votes import Points


def sample(count, dimensions, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, dimensions)), rng.integers(0, 3, count)


@pytest.mark.parametrize(("count", "dimensions"), [(19, 2), (5003, 3), (5003, 30)])
def test_votes_are_scikit_learns(count, dimensions, monkeypatch):
    monkeypatch.setattr(search, "_TREE_PAIRS", 10_000)
    (rows, labels), (queries, _) = sample(count, dimensions), sample(1000, dimensions, seed=1)

    votes = Points.of(rows, labels)[0].votes(queries, [1, 7], 3)

    for k, counted in zip([1, 7], votes, strict=True):
        assert_allclose(counted / k, KNeighborsClassifier(k).fit(rows, labels).predict_proba(queries))


def test_copies_and_ties_all_vote():
    points, _ = Points.of(np.array([[0.0], [0], [0], [5]]), np.array([0, 1, 1, 2]))

    assert points.votes(np.array([[1.0]]), [1, 4, 99], 3)[:, 0].tolist() == [[1, 2, 0], [1, 2, 1], [1, 2, 1]]


def test_densities_are_means_of_gaussian_kernels():
    (rows, labels), (queries, _) = sample(300, 4), sample(20, 4, seed=1)

    found = Points.of(rows, labels)[0].log_densities(queries, [0.1, 2], 3)

    for bandwidth, densities in zip([0.1, 2], found, strict=True):
        exponents = -cdist(queries, rows, "sqeuclidean") / (2 * bandwidth**2)
        expected = np.transpose([logsumexp(exponents[:, labels == c], 1, 1 / sum(labels == c)) for c in range(3)])
        assert_allclose(np.diff(densities), np.diff(expected), atol=1e-3)


def test_taking_rows_out_equals_storing_the_others():
    rows, labels = sample(40, 3)
    rows, labels = np.vstack([rows, rows[:5]]), np.append(labels, labels[:5])
    points, own = Points.of(rows, labels)

    rest, others = (
        points.without(own[3:9], np.ones(6)),
        Points.of(np.delete(rows, range(3, 9), 0), np.delete(labels, range(3, 9)))[0],
    )

    assert_array_equal(rest.votes(rows, [3], 3), others.votes(rows, [3], 3))
    assert_allclose(rest.log_densities(rows, [0.5], 3), others.log_densities(rows, [0.5], 3), atol=1e-4)


def test_a_missing_dimension_is_left_out():
    (rows, labels), (queries, _) = sample(200, 3), sample(20, 3, seed=1)
    queries[:, 2] = np.nan
    whole, narrow = Points.of(rows, labels)[0], Points.of(rows[:, :2], labels)[0]

    assert_array_equal(whole.votes(queries, [5], 3), narrow.votes(queries[:, :2], [5], 3))
    assert_allclose(whole.log_densities(queries, [1], 3), narrow.log_densities(queries[:, :2], [1], 3), atol=1e-4)


def test_the_size_of_blocks_changes_nothing(monkeypatch):
    rows, labels = sample(300, 12)
    points, _ = Points.of(rows, labels)
    votes, densities = points.votes(rows, [3], 3), points.log_densities(rows, [1], 3)

    monkeypatch.setattr(search, "_BLOCK_CELLS", 2000)

    assert_array_equal(points.votes(rows, [3], 3), votes)
    assert_allclose(points.log_densities(rows, [1], 3), densities, atol=1e-4)


@pytest.mark.parametrize("tree_pairs", [0, 10**12])
def test_on_a_lattice_every_tie_votes_however_it_is_searched(tree_pairs, monkeypatch):
    monkeypatch.setattr(search, "_TREE_PAIRS", tree_pairs)
    rng = np.random.default_rng(0)
    codes, labels, asked = rng.integers(0, 3, (900, 7)), rng.integers(0, 3, 900), rng.integers(0, 3, (200, 7))
    distances = cdist(asked, codes, "sqeuclidean")

    votes = Points.of(0.7 * codes - 0.9, labels)[0].votes(0.7 * asked - 0.9, [1, 5], 3)

    for k, counted in zip([1, 5], votes, strict=True):
        assert_array_equal(counted, (distances <= np.sort(distances)[:, [k - 1]]) @ np.eye(3)[labels])


def test_streets_are_told_apart_on_a_map_of_the_world():
    (streets, labels), (asked, _) = sample(400, 2), sample(50, 2, seed=1)
    rows, queries = (np.float32([1.5, -1] + 1e-4 * places) for places in (streets, asked))
    points, _ = Points.of(rows, labels)

    votes, densities = points.votes(queries, [5], 3)[0], points.log_densities(queries, [3e-5], 3)[0]

    distances = cdist(queries, rows, "sqeuclidean")
    assert_array_equal(votes, np.eye(3)[labels[distances.argsort()[:, :5]]].sum(axis=1))
    expected = [logsumexp(-distances[:, labels == c] / 18e-10, 1, 1 / sum(labels == c)) for c in range(3)]
    assert_allclose(np.diff(densities), np.diff(np.transpose(expected)), atol=1e-3)
