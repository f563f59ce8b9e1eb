import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import mutual_info_score

from textnb.classifiers.columns import inference
from textnb.classifiers.columns.inference import Network
from textnb.classifiers.columns.tree import conditional_information, heaviest_tree, information_gain
from textnb.errors import ModelError

seeds = st.integers(0, 10**6)


def random_network(rng, parents, sizes, zeros=0.0):
    tables = []
    for variable, family in enumerate(parents):
        table = rng.random([sizes[member] for member in (*family, variable)])
        table[..., 1:] *= rng.random(table[..., 1:].shape) >= zeros
        tables.append(table / table.sum(axis=-1, keepdims=True))
    return Network(parents, tables)


def enumerated(net, target, codes):
    result = np.zeros((codes.shape[1], net.tables[target].shape[-1]))
    for world in itertools.product(*(range(table.shape[-1]) for table in net.tables)):
        chance = math.prod(t[(*(world[p] for p in net.parents[v]), world[v])] for v, t in enumerate(net.tables))
        fits = np.delete((codes < 0) | (codes == np.array(world)[:, None]), target, axis=0).all(axis=0)
        result[fits, world[target]] += chance
    return result


@pytest.mark.parametrize("target", range(5))
def test_every_query_on_the_example_network_equals_enumeration(target):
    r, w, c = 0, 1, 2
    net = random_network(np.random.default_rng(0), [(), (r,), (r,), (w, r), (w, c)], [2] * 5)
    codes = np.array(list(itertools.product([-1, 0, 1], repeat=5))).T

    one_by_one = np.vstack([net.log_joint(target, row[:, None]) for row in codes.T])

    assert_allclose(np.exp(one_by_one), enumerated(net, target, codes), rtol=1e-12)
    assert_allclose(net.log_joint(target, codes), one_by_one, atol=1e-12)


@pytest.mark.parametrize("split", [False, True])
@given(seeds)
def test_rows_with_gaps_on_random_graphs_equal_enumeration(split, seed):
    rng = np.random.default_rng(seed)
    order, parents = rng.permutation(rng.integers(1, 7)).tolist(), {}
    for place, variable in enumerate(order):
        parents[variable] = [earlier for earlier in order[:place] if rng.random() < 0.5]
    sizes = rng.integers(1, 4, len(order))
    net = random_network(rng, [parents[v] for v in sorted(parents)], sizes, zeros=0.2)
    codes = rng.integers(0, sizes[:, None], (len(sizes), 12))
    codes[rng.random(codes.shape) < rng.choice([0, 0.4, 1], (len(sizes), 1))] = -1
    target = rng.choice(order)

    with pytest.MonkeyPatch.context() as patch:
        for name in ("_WORTH_SPLITTING", "_NARROW") if split else ():
            patch.setattr(inference, name, 0)
        joint = np.exp(net.log_joint(target, codes))

    assert_allclose(joint, enumerated(net, target, codes), rtol=1e-12)


def test_strong_evidence_on_both_sides_of_a_hidden_variable_does_not_underflow():
    copy = np.array([[0.999, 0.001], [0.001, 0.999]])
    net = Network([(), *[(0,)] * 601], [np.array([0.25, 0.75]), *[copy] * 601])
    codes = np.array([-1, -1, *[0] * 300, *[1] * 300])[:, None]

    expected = np.log([0.25, 0.75] @ copy) + 300 * np.log(0.999 * 0.001)

    assert_allclose(net.log_joint(1, codes)[0], expected, rtol=1e-12)


def test_a_sum_too_large_for_memory_is_refused():
    pairs = list(itertools.combinations(range(12), 2))
    net = random_network(np.random.default_rng(0), [()] * 12 + pairs, [9] * 12 + [2] * len(pairs))

    with pytest.raises(ModelError, match="past the limit"):
        net.log_joint(0, np.array([-1] * 12 + [0] * len(pairs))[:, None])


def test_conditional_information_counts_the_rows_that_have_both_variables():
    rng = np.random.default_rng(0)
    sizes, labels = np.array([2, 3, 4]), rng.integers(0, 3, 200)
    codes = rng.integers(-1, sizes[:, None], (3, 200))

    found = conditional_information(codes, sizes, labels)

    for a, b in itertools.permutations(range(3), 2):
        groups = [(labels == label) & (codes[a] >= 0) & (codes[b] >= 0) for label in range(3)]
        assert found[a, b] == pytest.approx(sum(g.mean() * mutual_info_score(*codes[[a, b]][:, g]) for g in groups))


def test_information_gain_is_mutual_information():
    rng = np.random.default_rng(0)
    present, labels = rng.random((50, 4)) < 0.3, rng.integers(0, 3, 50)

    counts = present.T @ np.eye(3)[labels]
    gains = information_gain(*counts.nonzero(), counts[counts > 0], np.bincount(labels))

    assert_allclose(gains, [mutual_info_score(labels, column) for column in present.T])


@given(seeds)
def test_the_tree_is_the_heaviest(seed):
    weights = np.random.default_rng(seed).random((7, 7))
    weights += weights.T

    parents = heaviest_tree(weights)

    assert parents[0] == -1
    assert weights[np.arange(1, 7), parents[1:]].sum() == pytest.approx(-minimum_spanning_tree(-weights).sum())
