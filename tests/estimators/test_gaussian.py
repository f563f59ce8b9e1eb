import tracemalloc

import numpy as np
import pytest
from sklearn import clone, discriminant_analysis, naive_bayes
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from textnb import LDA, QDA, GaussianNB, TextNBError

ESTIMATORS = [LDA, QDA, GaussianNB]
X, Y = load_wine(return_X_y=True)


@pytest.mark.filterwarnings("ignore:.*does not inherit from", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("shrinkage", ["auto", 0.01])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_own_checks_pass(kind, shrinkage):
    check_estimator(kind(shrinkage))


@pytest.mark.parametrize(
    ("kind", "peer"),
    [
        (LDA, discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr")),
        (QDA, discriminant_analysis.QuadraticDiscriminantAnalysis(solver="eigen")),
        (GaussianNB, naive_bayes.GaussianNB(var_smoothing=0)),
    ],
)
def test_without_shrinkage_the_posteriors_are_scikit_learns(kind, peer):
    np.testing.assert_allclose(kind(0).fit(X, Y).predict_proba(X), peer.fit(X, Y).predict_proba(X), atol=1e-6)


def test_fishers_projection_is_scikit_learns_and_whitens_the_classes():
    ours, theirs = LDA(0).fit(X, Y), discriminant_analysis.LinearDiscriminantAnalysis(solver="eigen").fit(X, Y)

    projected = ours.transform(X)

    within = projected - np.array([projected[k == Y].mean(axis=0) for k in range(3)])[Y]
    np.testing.assert_allclose(within.T @ within / len(X), np.eye(2), atol=1e-6)
    np.testing.assert_allclose(np.abs(np.corrcoef(projected.T, theirs.transform(X).T)[:2, 2:]), np.eye(2), atol=1e-6)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, atol=1e-6)
    assert LDA(n_components=1).fit_transform(X, Y).shape == (len(X), 1)


@pytest.mark.parametrize("labels", [Y, Y > 0])
def test_ldas_coefficients_give_its_decision_function(labels):
    model = LDA().fit(X, labels)

    np.testing.assert_allclose((X @ model.coef_.T + model.intercept_).squeeze(), model.decision_function(X), atol=1e-8)


@pytest.mark.parametrize("shrinkage", ["auto", 0.1])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_partial_fits_that_bring_new_classes_equal_one_fit(kind, shrinkage):
    model = kind(shrinkage)
    for rows in np.array_split(np.arange(len(X))[::-1], 7):
        model.partial_fit(X[rows], Y[rows])

    np.testing.assert_allclose(model.predict_proba(X), kind(shrinkage).fit(X, Y).predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("count", [200, 5000])
@pytest.mark.parametrize("units", [2, [1, 2.54, 1, 1e-3, 1]])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_units_of_the_columns_change_no_probability(kind, units, count):
    random, labels = np.random.default_rng(0), np.arange(count) % 3
    rows = (random.normal(size=(count, 5)) + random.normal(size=(3, 5))[labels]).round(2)

    plain, converted = (kind().fit(each, labels).predict_proba(each) for each in (rows, rows * units))

    np.testing.assert_allclose(converted, plain, atol=1e-5)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_doubling_vectors_of_one_length_changes_no_probability(kind):
    rows = X / np.linalg.norm(X, axis=1, keepdims=True)

    np.testing.assert_allclose(
        kind().fit(2 * rows, Y).predict_proba(2 * rows), kind().fit(rows, Y).predict_proba(rows), atol=1e-5
    )


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_one_row_a_class_gives_modest_probabilities(kind):
    assert kind().fit(X[[0, 70, 150]], Y[[0, 70, 150]]).predict_proba(X).max(axis=1).mean() < 0.7


def test_ldas_projection_can_be_a_frame_with_the_callers_index():
    frame = pytest.importorskip("pandas").DataFrame(X, index=np.arange(len(X)) + 100)

    projected = clone(make_pipeline(LDA()).set_output(transform="pandas")).fit_transform(frame, Y)

    assert (list(projected.columns), list(projected.index)) == (["lda0", "lda1"], list(frame.index))


def test_weights_that_sum_to_one_mean_the_same_as_none():
    weighted = QDA().fit(X, Y, np.full(len(X), 1 / len(X)))

    np.testing.assert_allclose(weighted.predict_proba(X), QDA().fit(X, Y).predict_proba(X), atol=1e-8)


def test_single_precision_rows_score_as_double_ones_however_wild():
    rows = np.vstack([X, X[:1] * 1e25]).astype(np.float32)
    model = QDA().fit(X, Y)

    np.testing.assert_allclose(model.predict_proba(rows), model.predict_proba(rows.astype(float)), atol=1e-4)


def test_by_default_the_posteriors_are_calibrated_with_few_rows_per_dimension():
    random, labels = np.random.default_rng(0), np.arange(3300) % 3
    rows = random.normal(size=(3300, 80)) + random.normal(scale=0.2, size=(3, 80))[labels]

    model = QDA().fit(rows[:300], labels[:300])

    accuracy = model.score(rows[300:], labels[300:])
    assert accuracy > QDA(0).fit(rows[:300], labels[:300]).score(rows[300:], labels[300:]) + 0.2
    assert model.predict_proba(rows[300:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_prior_decides_a_tie(kind):
    model = kind(0, priors=[0.01, 0.99]).fit([[-3], [-1], [1], [3]], list("aabb"))

    np.testing.assert_allclose(model.predict_proba([[0]]), [[0.01, 0.99]])


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_rows_are_never_copied_whole(kind):
    rows, labels = np.random.default_rng(0).random((100_000, 100), dtype=np.float32), np.arange(100_000) % 2
    tracemalloc.start()

    kind(0.1).fit(rows, labels).predict(rows)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 2


@pytest.mark.parametrize("parameters", [{"shrinkage": 1.5}, {"shrinkage": "oas"}, {"priors": [1, 1]}])
def test_wrong_parameters_are_refused(parameters):
    with pytest.raises(TextNBError, match=next(iter(parameters))):
        LDA(**parameters).fit(X, Y)
