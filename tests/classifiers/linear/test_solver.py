import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.estimator_checks import check_estimator

from textnb.classifiers.linear.blocks import Blocks
from textnb.classifiers.linear.losses import Binary, Softmax, SquaredHinge
from textnb.classifiers.linear.penalty import FOLDS, PENALTIES, Problem
from textnb.classifiers.linear.solver import minimise
from textnb.data.records import Batch
from textnb.engine.related.sample_groups import Grouping
from textnb.engine.sampling import Sample
from textnb.errors import InputError
from textnb.estimators.logistic import LogisticRegression


def blobs(classes, rows=200, columns=6, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    return random.normal(size=(classes, columns))[labels] * 0.7 + random.normal(size=(rows, columns)), labels


def problem(rows, labels, copies=None, groups=None, loss=Softmax):
    ones, digests = np.ones(len(labels), dtype=int), np.arange(len(labels), dtype=np.uint64) << 16
    # Without groups, a row's copies are separate observations.
    grouping = (
        Grouping(digests, ones if copies is None else copies, ones)
        if groups is None
        else Grouping(groups.astype(np.uint64), ones, 0 * ones)
    )
    sample = Sample(Batch(count=len(labels)), digests, labels, grouping)
    targets = labels[:, None] == np.arange(labels.max() + 1)
    copies = np.ones(len(labels), dtype=int) if copies is None else copies
    return Problem(rows, loss, targets, np.zeros(targets.shape[1]), copies, sample, np.arange(len(labels)))


@pytest.mark.parametrize("kind", [Softmax, Binary, SquaredHinge])
@given(seed=st.integers(0, 1000))
def test_derivatives_are_those_of_the_loss(kind, seed):
    random = np.random.default_rng(seed)
    scores, direction = random.normal(size=(2, 5, 3))
    loss = kind(np.eye(3, dtype=bool)[random.integers(3, size=5)], random.random(5), random.normal(size=3))
    step = 1e-6 * direction

    slopes, curvature = loss.derivatives(scores)

    rise = (loss.values(scores + step) - loss.values(scores - step)).sum()
    bend = loss.derivatives(scores + step)[0] - loss.derivatives(scores - step)[0]
    assert (slopes * direction).sum() == pytest.approx(rise / 2e-6, abs=1e-6)
    np.testing.assert_allclose(curvature(direction), bend / 2e-6, atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_matrix_in_blocks_has_the_products_of_the_whole(form, monkeypatch):
    monkeypatch.setattr("textnb.classifiers.linear.blocks._FEWEST_CELLS", 20)
    rows, values = blobs(3, rows=31)[0], np.random.default_rng(1).random((31, 2))

    blocks = Blocks(form(rows), threads=2)

    np.testing.assert_allclose(blocks.times(values[:6]), rows @ values[:6])
    np.testing.assert_allclose(blocks.transposed_times(values), rows.T @ values)
    np.testing.assert_allclose(blocks.mean_squares(values[:, 0]), np.average(rows**2, axis=0, weights=values[:, 0]))


def test_the_svm_is_liblinears():
    rows, labels = blobs(3)
    loss = SquaredHinge(labels[:, None] == np.arange(3), np.ones(len(labels)), np.zeros(3))

    weights = minimise(Blocks(sparse.csr_matrix(rows)), loss, 0.5, 1e-12)

    expected = svm.LinearSVC(C=1, fit_intercept=False, tol=1e-10).fit(rows, labels).coef_
    np.testing.assert_allclose(weights.T, expected, atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
def test_the_estimator_is_scikit_learns(classes, form):
    rows, labels = blobs(classes)
    rows, weights = form(rows * [1, 10, 0.1, 1, 1, 30] + 2), np.random.default_rng(1).random(len(labels))

    ours = LogisticRegression(C=0.5, tol=1e-12).fit(rows, labels, weights)

    theirs = linear_model.LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-10).fit(rows, labels, weights)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-4)


def test_the_estimator_refuses_numbers_that_overflow():
    rows, labels = blobs(2)

    with pytest.raises(InputError, match="too large"):
        LogisticRegression().fit(rows * 1e200, labels)


def test_a_weak_penalty_on_many_rare_classes_takes_few_products(topics, monkeypatch):
    texts, labels = topics(2000, shares=[1] * 40)
    rows, products = TfidfVectorizer().fit_transform(texts), []
    loss = Softmax(np.equal.outer(labels, np.unique(labels)), np.ones(2000), np.zeros(40))
    best = minimise(Blocks(rows), loss, 0.01, 1e-6)
    monkeypatch.setattr(Blocks, "times", lambda _, weights: products.append(1) or rows @ weights)

    rough = minimise(Blocks(rows), loss, 0.01, 0.05)

    least, reached = (loss.values(rows @ weights).sum() + 0.01 * np.sum(weights**2) / 2 for weights in (best, rough))
    assert reached < 1.05 * least
    assert len(products) < 40


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_passes_scikit_learns_checks():
    assert len(check_estimator(LogisticRegression())) > 50


@pytest.mark.parametrize("loss", [Softmax, SquaredHinge])
def test_held_out_scores_know_nothing_of_their_own_labels(loss):
    # Each pair of copies has a column to itself, which gives away its label to any model that saw either.
    groups = np.arange(120) // 2
    rows, labels = np.eye(60)[groups], groups % 3

    fitted = problem(rows, labels, groups=groups, loss=loss).solve()

    assert ((rows @ fitted.weights).argmax(axis=1) == labels).all()
    assert not fitted.held_out.any()


def test_equal_rows_of_a_table_are_shared_among_the_folds():
    rows, labels = np.eye(2)[[0, 0, 1, 1]], np.array([0, 1, 0, 1])

    held_out = problem(rows, labels, copies=np.array([90, 10, 10, 90]) * FOLDS).solve().held_out

    np.testing.assert_allclose(held_out[:, 0] - held_out[:, 1], np.log([9, 9, 1 / 9, 1 / 9]), atol=0.1)


def test_noise_gets_a_strong_penalty_and_clean_classes_a_weak_one():
    rows, labels = blobs(2, columns=40)

    noise = problem(np.random.default_rng(1).normal(size=rows.shape) / 6, labels).solve()
    clean = problem(rows / 6, labels).solve()

    assert noise.penalty >= PENALTIES[1]
    assert clean.penalty <= PENALTIES[4]
