import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from textnb.classifiers.columns import likelihoods


def test_densities_are_scipys():
    values, means, variances = np.array([0.0, 3, 40]), np.array([0.5, 7]), np.array([2, 0.1])
    column = values[:, None]

    assert_allclose(likelihoods.gaussian(values, means, variances), stats.norm.logpdf(column, means, variances**0.5))
    assert_allclose(likelihoods.exponential(values, means), stats.expon.logpdf(column, scale=means))
    assert_allclose(likelihoods.poisson(values, means), stats.poisson.logpmf(column, means))


def test_an_unseen_category_is_smoothed_and_an_empty_cell_says_nothing():
    logs = likelihoods.category_logs(np.array([[3, 0], [1, 1]]), alpha=1)

    assert_allclose(np.exp(logs), [[4 / 5, 2 / 4], [1 / 5, 2 / 4], [1 / 5, 1 / 4], [1, 1]])


def test_parents_never_seen_together_give_the_base_distribution():
    counts = np.array([[0, 0], [3, 1]])

    assert_allclose(likelihoods.conditional(counts, 0), [[0.5, 0.5], [0.75, 0.25]])
    assert_allclose(likelihoods.conditional(counts, 1, np.array([0.9, 0.1])), [[0.9, 0.1], [4.8 / 6, 1.2 / 6]])


def test_the_lattice_density_is_close_to_the_exact_one():
    rng = np.random.default_rng(0)
    samples = [np.append(rng.normal(-2, 1, 500), rng.normal(2, 1, 500)), rng.normal(0, 2, 1000)]
    cells = [likelihoods.lattice_cells(sample, 0.3) for sample in samples]
    occupied = np.unique(cells)
    counts = np.array([(own[:, None] == occupied).sum(axis=0) for own in cells])
    values = np.linspace(-3, 3, 50)

    found = likelihoods.kernel(values, *likelihoods.kernel_curves(occupied, counts, 0.3))

    exact = [stats.norm.pdf(values[:, None], sample, 0.3).mean(axis=1) for sample in samples]
    assert_allclose(np.exp(found).T, exact, rtol=0.02)
