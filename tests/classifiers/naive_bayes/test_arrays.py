from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.tally import Tally
from textnb.util.arrays import distinct_sums
from textnb.util.hash_table import KeyTable

# Keys at both ends share their homes, and wrap around the end of the table.
keys = st.lists(
    st.one_of(st.integers(0, 40), st.integers(2**64 - 40, 2**64 - 1), st.integers(0, 2**64 - 1)), max_size=60
)


def array(values):
    return np.array(values, dtype=np.uint64)


@given(keys, st.lists(keys, max_size=4), keys)
def test_a_key_table_acts_as_a_dictionary(start, batches, asked):
    table, numbers = KeyTable(array(sorted(set(start)))), {key: n for n, key in enumerate(sorted(set(start)), 1)}
    for batch in batches:
        given_numbers, firsts = table.add(array(batch))
        assert sorted(batch[first] for first in firsts) == sorted(set(batch) - set(numbers))
        assert all(numbers.setdefault(key, n) == n for key, n in zip(batch, given_numbers.tolist(), strict=True))

    assert table.find(array(asked)).tolist() == [numbers.get(key, 0) for key in asked]
    assert table.keys.tolist() == sorted(numbers, key=numbers.get)


def test_a_key_table_keeps_its_numbers_as_it_grows():
    table, many = KeyTable(), np.random.default_rng(0).integers(0, 2**64, 50_000, dtype=np.uint64)

    numbers = np.concatenate([table.add(piece)[0] for piece in np.split(many, 50)])

    assert (table.find(many) == numbers).all()
    assert (table.keys[numbers - 1] == many).all()


pairs = st.lists(st.tuples(st.integers(0, 9).map(lambda n: n << 60), st.integers(0, 3)), max_size=600)


def tally(items):
    return Tally.of(array([key for key, _ in items]), np.array([number for _, number in items], dtype=np.intp))


def entries(counts):
    assert (np.diff(counts.cells.astype(object)) > 0).all()
    cells = zip(counts.cells.tolist(), counts.classes.tolist(), counts.counts.tolist(), strict=True)
    return {(cell - number, number): count for cell, number, count in cells}


@given(pairs, pairs, st.integers(1, 200))
def test_tallies_add_and_subtract_as_counters_do(first, second, times):
    total = tally(first * times) + tally(second * times)

    assert entries(total) == Counter((first + second) * times)
    assert entries(total - tally(second)) == Counter(first * times + second * (times - 1))


@given(pairs, st.permutations([-1, 0, 2, 300]))
def test_a_tally_moves_with_its_classes(items, positions):
    moved = tally(items).reindex_classes(np.array(positions), 301)

    assert entries(moved) == Counter((key, positions[number]) for key, number in items if positions[number] >= 0)


@pytest.mark.parametrize("classes", [1, 2, 5, 41])
@pytest.mark.parametrize("with_amounts", [False, True])
@pytest.mark.parametrize("small_bytes", [0, 10**6])
def test_sparse_weights_sum_as_dense_ones(classes, with_amounts, small_bytes, monkeypatch):
    monkeypatch.setattr("textnb.classifiers.naive_bayes.sparse_weights._SMALL_BYTES", small_bytes)
    random = np.random.default_rng(0)
    table = random_array((300, classes), density=0.1, format="csr", random_state=random)
    bases, groups = random.normal(size=(2, classes)), random.integers(2, size=300, dtype=np.uint8)
    dense = np.vstack([np.zeros(classes), table.toarray() + bases[groups]])
    terms, bounds = random.integers(301, size=60_000), np.array([0, 0, 3, 3, 50_000, 50_001, 60_000, 60_000])
    amounts = random.random(len(terms)) if with_amounts else None

    sums = Weights(SparseCounts(table.indptr, table.indices, table.data, classes), table.data, bases, groups).sums(
        terms, bounds, amounts
    )

    rows = dense[terms] * (amounts[:, None] if with_amounts else 1)
    np.testing.assert_allclose(sums, [piece.sum(axis=0) for piece in np.split(rows, bounds[1:-1])], atol=1e-7)


@given(st.lists(st.tuples(st.integers(0, 4), st.one_of(st.integers(0, 9), st.integers(0, 2**40))), max_size=30))
def test_distinct_values_of_each_run_get_the_sum_of_their_amounts(items):
    runs, values = np.array(sorted(items, key=lambda item: item[0]), dtype=np.intp).reshape(-1, 2).T
    amounts = np.arange(len(values))
    expected = Counter()
    for run, value, amount in zip(runs, values, amounts, strict=True):
        expected[run, value] += amount

    kept, bounds, sums = distinct_sums(values, runs.searchsorted(np.arange(6)), amounts)

    assert list(zip(zip(np.arange(5).repeat(np.diff(bounds)), kept, strict=True), sums, strict=True)) == sorted(
        expected.items()
    )
