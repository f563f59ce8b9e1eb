import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textnb.stats.moments import Moments
from textnb.stats.triangles import symmetric

FORMS = ["full", "pooled", "diagonal"]


def rows(seed, count=30, offset=0.0, missing=0.0):
    random = np.random.default_rng(seed)
    vectors = random.normal(offset, size=(count, 3))
    vectors[random.random(vectors.shape) < missing] = np.nan
    return vectors, random.integers(0, 3, count)


def assert_same(first, second):
    for name in ("counts", "present", "means", "scatter"):
        np.testing.assert_allclose(getattr(first, name), getattr(second, name), atol=1e-6, err_msg=name)
    gaps = [0 if moments.gaps is None else moments.gaps for moments in (first, second)]
    np.testing.assert_allclose(*gaps, atol=1e-6)


@pytest.mark.parametrize("offset", [0, 1e7])
def test_scatter_is_the_count_times_the_covariance(offset, monkeypatch):
    monkeypatch.setattr("textnb.stats.moments.BLOCK_CELLS", 12)
    vectors, labels = rows(0, 90, offset)
    expected = np.array([np.cov(vectors[labels == k].T, bias=True) * (labels == k).sum() for k in range(3)])

    full, pooled, diagonal = (Moments.of(vectors, labels, 3, form) for form in FORMS)

    np.testing.assert_allclose(symmetric(full.scatter, 3), expected, atol=1e-6)
    np.testing.assert_allclose(symmetric(pooled.scatter[0], 3), expected.sum(axis=0), atol=1e-6)
    np.testing.assert_allclose(diagonal.scatter, [np.diag(matrix) for matrix in expected], atol=1e-6)


def test_missing_cells_count_toward_nothing():
    vectors, _ = rows(1, missing=0.3)

    moments = Moments.of(vectors, np.zeros(30, int), 1, "full")

    np.testing.assert_allclose(moments.means[0], np.nanmean(vectors, axis=0))
    np.testing.assert_allclose(moments.squares[0] / moments.present[0], np.nanvar(vectors, axis=0))


@given(
    st.integers(0, 999),
    st.integers(0, 30),
    st.sampled_from(FORMS),
    st.sampled_from([0, 1e6]),
    st.sampled_from([0, 0.05, 0.5]),
)
def test_parts_add_to_the_whole_and_subtract_from_it(seed, cut, form, offset, missing):
    vectors, labels = rows(seed, offset=offset, missing=missing)
    whole, head, tail = (
        Moments.of(vectors[part], labels[part], 4, form) for part in (slice(None), slice(cut), slice(cut, None))
    )

    assert_same(head + tail, whole)
    assert_same(whole - tail, head)


@pytest.mark.parametrize("form", FORMS)
def test_a_weight_is_a_number_of_copies(form):
    vectors, labels = rows(2, missing=0.1)
    copies = np.arange(30) % 4

    weighted = Moments.of(vectors, labels, 3, form, copies.astype(float))

    assert_same(weighted, Moments.of(vectors.repeat(copies, axis=0), labels.repeat(copies), 3, form))


@pytest.mark.parametrize("form", FORMS)
def test_placing_renumbers_the_classes(form):
    vectors, labels = rows(3, missing=0.1)
    positions = np.array([4, 0, 2, -1])

    reindex_classes = Moments.of(vectors, labels, 4, form).reindex_classes(positions, 5)

    assert_same(reindex_classes, Moments.of(vectors, positions[labels], 5, form))


@pytest.mark.parametrize("form", FORMS)
def test_a_column_left_constant_by_subtraction_is_exactly_constant(form):
    vectors, labels = rows(4)
    vectors[3:, 0] = 0

    rest = Moments.of(vectors, labels, 3, form) - Moments.of(vectors[:3], labels[:3], 3, form)

    assert not rest.squares[:, 0].any()
    assert not rest.means[:, 0].any()


def test_arrays_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="do not match"):
        Moments("full", np.ones(2), np.ones((2, 3)), np.ones((2, 3)), np.ones((1, 3, 3)))
