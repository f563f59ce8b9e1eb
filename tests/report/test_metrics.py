import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import calibration, metrics

from textnb.decide.curves import Ranking, log_odds_of_each
from textnb.decide.metrics import (
    Reliability,
    macro,
    paired_p_value,
    wilson_interval,
)
from textnb.report.measure.truth import Truth

tied = st.lists(st.tuples(st.integers(-3, 3), st.booleans()), min_size=2).filter(lambda p: len({y for _, y in p}) == 2)


@given(tied)
def test_areas_agree_with_scikit_learn_on_tied_scores(pairs):
    scores, truth = map(np.array, zip(*pairs, strict=True))

    ranking = Ranking(scores, truth)

    assert ranking.auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert ranking.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))


@given(tied)
def test_a_curve_with_room_for_every_point_is_scikit_learns(pairs):
    scores, truth = map(np.array, zip(*pairs, strict=True))
    alarms, recall, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)

    curve = Ranking(scores, truth).curve(len(pairs))

    np.testing.assert_allclose([curve.false_positive_rate, curve.recall], [alarms[1:], recall[1:]])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_rates_agree_with_scikit_learn_whichever_classes_are_absent(pairs):
    truth, said = map(np.array, zip(*pairs, strict=True))
    expected = metrics.precision_recall_fscore_support(truth, said, labels=range(4), zero_division=np.nan)

    counts = Truth(truth.tolist(), True, "", known=range(4)).hits(said)

    np.testing.assert_allclose([counts.precision, counts.recall, counts.f1, counts.actual], expected)
    assert macro(counts.f1) == pytest.approx(metrics.f1_score(truth, said, average="macro"))


@pytest.mark.parametrize(("hits", "trials"), [(0, 5), (5, 5), (1, 2), (9725, 10000)])
def test_the_interval_is_wilsons(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")

    assert wilson_interval(hits / trials, trials) == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (3, 0), (8, 0), (30, 20), (20, 40)])
def test_a_difference_is_clear_when_the_exact_sign_test_says_so(wins, losses):
    right = np.repeat([True, False, True], [wins, losses, 50])
    other = np.repeat([False, True, True], [wins, losses, 50])

    assert (paired_p_value(right.astype(int) - other) < 0.05) == (
        wins + losses > 0 and stats.binomtest(wins, wins + losses).pvalue < 0.05
    )


def test_reliability_agrees_with_scikit_learn_also_at_the_ends():
    draw = np.random.default_rng(0)
    stated = np.append(draw.random(500), [0, 1, 1])
    came_true = draw.random(503) < stated**2
    observed, means = calibration.calibration_curve(came_true, stated, n_bins=15)

    reliability = Reliability.of(stated, came_true)

    np.testing.assert_allclose([reliability.stated, reliability.observed], [means, observed])
    assert reliability.error == pytest.approx(1 / 6, abs=0.03)  # the mean of p - p²


def test_log_odds_are_exact_and_outlast_rounding():
    logs = np.random.default_rng(0).normal(size=(20, 4))

    np.testing.assert_allclose(log_odds_of_each(logs), special.logit(special.softmax(logs, axis=1)))
    np.testing.assert_allclose(log_odds_of_each(np.array([[0.0, 900], [0, 1800]])), [[-900, 900], [-1800, 1800]])
