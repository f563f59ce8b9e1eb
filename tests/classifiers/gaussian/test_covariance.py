import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from textnb.classifiers.gaussian.covariance import FORMS, Covariances, Shrinkage, whitener
from textnb.classifiers.gaussian.held_out import HeldOutRows
from textnb.classifiers.gaussian.shrinkage import best_shrinkage
from textnb.engine.folds import Holdout
from textnb.engine.related.group_sample import grouped_alone
from textnb.estimators.tuning_rows import TuningRows
from textnb.stats.moments import Moments

FAMILIES = list(FORMS)


def clouds(count=120, columns=4, seed=0, gap=1.0, alike=False):
    """Three classes, each with its own mean and, unless alike, its own covariance."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    mixing = np.eye(columns) + random.normal(size=(3, columns, columns)) / np.sqrt(columns)
    noise = np.einsum("ij,ijk->ik", random.normal(size=(count, columns)), mixing[labels * (not alike)])
    return noise + gap * random.normal(size=(3, columns))[labels], labels


def densities(family, vectors, labels, pooled=0.0, sphere=0.0):
    return Covariances(Moments.of(vectors, labels, 3, FORMS[family]), family).densities(Shrinkage(pooled, sphere))


def held_out(family, vectors, labels):
    sample, copies = TuningRows.of(vectors, labels, np.ones(len(labels)), at_once=True)
    holdout = Holdout.of(grouped_alone(sample, copies), copies)
    return HeldOutRows(Moments.of(vectors, labels, 3, FORMS[family]), family, holdout, holdout.batch.vectors)


def textbook_scores(family, vectors, labels, row):
    own = np.array([np.cov(vectors[labels == k].T, bias=True) for k in range(3)])
    pooled, identity = np.average(own, axis=0, weights=np.bincount(labels)), np.eye(vectors.shape[1])
    covariances = {
        "qda": own,
        "lda": [pooled] * 3,
        "gaussian": own * identity,
        "centroid": [identity * pooled.diagonal().mean()] * 3,
    }[family]
    seen = ~np.isnan(row)
    return [
        multivariate_normal(vectors[labels == k].mean(axis=0)[seen], covariance[seen][:, seen]).logpdf(row[seen])
        for k, covariance in enumerate(covariances)
    ]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("columns", [4, 110])
def test_scores_are_the_marginal_normal_densities_of_the_cells_present(family, columns):
    vectors, labels = clouds(count=9 * columns, columns=columns, gap=0.3)
    rows = vectors[:6] + 0.1
    rows[1, 0] = rows[2, 3] = rows[3, [0, 2]] = rows[4, 1:] = np.nan
    expected = np.array([textbook_scores(family, vectors, labels, row) for row in rows])

    scores = densities(family, vectors, labels).scores(rows)

    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_row_with_no_cells_favours_no_class(family):
    scores = densities(family, *clouds()).scores(np.full((1, 4), np.nan))

    assert np.ptp(scores) < 1e-9


@pytest.mark.parametrize("family", ["lda", "qda", "gaussian"])
@pytest.mark.parametrize("sphere", [0, 0.3])
def test_units_and_origins_do_not_matter(family, sphere):
    vectors, labels = clouds()
    converted = vectors * [1e-9, 1, 1e3, 1e12] + [0, 1e6, -40, 0]

    plain, other = (densities(family, x, labels, 0, sphere).scores(x) for x in (vectors, converted))

    np.testing.assert_allclose(softmax(other, axis=1), softmax(plain, axis=1), atol=1e-6)


@pytest.mark.parametrize("family", ["lda", "qda"])
def test_constant_and_collinear_columns_change_nothing(family):
    vectors, labels = clouds()
    padded = np.column_stack([vectors, np.full(120, 0.1), vectors[:, 0] - 3 * vectors[:, 1], vectors[:, 2]])
    rows = padded.copy()
    rows[:, 4] = 7

    scores = densities(family, padded, labels).scores(rows)

    expected = densities(family, vectors, labels).scores(vectors)
    np.testing.assert_allclose(softmax(scores, axis=1), softmax(expected, axis=1), atol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("count", [3, 4, 9])
@pytest.mark.parametrize("tuned", [False, True])
def test_fewer_rows_than_columns_give_finite_scores_that_know_those_rows(family, count, tuned):
    vectors, labels = clouds(count, columns=8, gap=4)
    shrinkage = best_shrinkage(held_out(family, vectors, labels)) if tuned else Shrinkage()

    scores = densities(family, vectors, labels, shrinkage.pooled, shrinkage.sphere).scores(vectors)

    assert np.isfinite(scores).all()
    assert (scores.argmax(axis=1) == labels).all()


@pytest.mark.parametrize("family", ["lda", "qda", "gaussian"])
def test_training_with_missing_cells_approaches_training_without(family):
    vectors, labels = clouds(count=30_000, alike=family == "lda")
    holed = np.where(np.random.default_rng(1).random(vectors.shape) < 0.3, np.nan, vectors)

    full, partial = (softmax(densities(family, x, labels).scores(vectors[:500]), axis=1) for x in (vectors, holed))

    assert np.abs(full - partial).mean() < 0.02


def test_a_matrix_spoiled_by_rounding_is_still_factored():
    assert np.isfinite(whitener(np.array([[1, 1 + 1e-9], [1 + 1e-9, 1]]))).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_held_out_scores_equal_those_of_refitting(family):
    rows = held_out(family, *clouds())

    scores = rows.scores(Shrinkage(0.5, 0.1)).values

    for fold, _ in rows.folds:
        refitted = densities(family, np.delete(rows.vectors, fold, axis=0), np.delete(rows.classes, fold), 0.5, 0.1)
        np.testing.assert_allclose(scores[fold], refitted.scores(rows.vectors[fold]), atol=1e-8)


def test_copies_of_a_row_do_not_give_its_label_away():
    noise, labels = np.random.default_rng(0).normal(size=(90, 40)), np.arange(90) % 3
    rows = held_out("qda", np.tile(noise, (4, 1)), np.tile(labels, 4))

    assert (rows.scores(Shrinkage(0.1, 0.1)).values.argmax(axis=1) == rows.classes).mean() < 0.5


def test_a_value_that_most_rows_share_is_not_held_out_whole():
    labels = np.arange(300) % 3
    rows = held_out("lda", np.eye(3)[labels], labels)

    assert (rows.scores(Shrinkage(1, 0.1)).values.argmax(axis=1) == rows.classes).all()


def test_tuning_pools_covariances_only_when_they_are_alike():
    alike, unlike = (best_shrinkage(held_out("qda", *clouds(600, 10, gap=0.3, alike=alike))) for alike in (True, False))

    assert alike.pooled >= 0.75
    assert unlike.pooled <= 0.1


def test_tuning_does_not_depend_on_the_order_of_the_rows():
    vectors, labels = clouds(columns=10, gap=0.3)
    order = np.random.default_rng(0).permutation(120)

    first, second = held_out("qda", vectors, labels), held_out("qda", vectors[order], labels[order])

    assert repr(best_shrinkage(first)) == repr(best_shrinkage(second))
