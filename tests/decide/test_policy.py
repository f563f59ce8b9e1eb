import numpy as np
import pytest
from scipy import optimize, special, stats

import textnb
from textnb.decide.stacking import fit_stack
from textnb.decide.thresholds import threshold_for_rate


@pytest.fixture(scope="module")
def model(topics):
    return textnb.train(*topics(3000, (3, 2, 1), length=6))


@pytest.fixture(scope="module")
def texts(model, topics):
    texts = topics(300, seed=1, length=6)[0]
    return [text for text, status in zip(texts, model.classify(texts).status, strict=True) if status == "ok"]


def test_costs_pick_the_least_expected_loss(model, texts):
    decisions = ["review", "c2", "c0", "c1"]
    losses = np.array([[0.3, 5, 0, 1], [0.3, 1, 1, 0], [0.3, 0, 2, 1]])
    costs = {f"c{number}": dict(zip(decisions, row, strict=True)) for number, row in enumerate(losses)}

    chosen = model.predict(texts, costs=costs)

    assert chosen == [decisions[(row @ losses).argmin()] for row in model.predict_proba(texts)]
    assert set(chosen) == set(decisions)


@pytest.mark.parametrize(
    "content",
    [
        ",c0,c1,c2,review\nc0,0,1,1,0.25\nc1,1,0,1,0.25\nc2,1,1,0,0.25\n",
        "c0, c1, c2, review\nc2, 1, 1, 0, 0.25\nc0, 0, 1, 1, 0.25\n\nc1, 1, 0, 1, 0.25",
        "\ufeffLosses;;;;\r\ntruth;c0;c1;c2;review\r\nc0;0;1;1;0,25\r\nc1;1;0;1;0,25\r\nc2;1;1;0;0,25\r\n;;;;\r\n",
    ],
)
def test_costs_are_read_as_people_save_them(model, texts, tmp_path, content):
    (tmp_path / "costs.csv").write_bytes(content.encode())
    plain = model.classify(texts)

    chosen = model.predict(texts, costs=tmp_path / "costs.csv")

    assert chosen == np.where(plain.probability > 0.75, plain.labels, "review").tolist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(",c0,c1\nc0,0,1\nc1,1,0\n", "no row for the true label 'c2'"), (",c0,c1\nc0,0,x\n", "line 2"), ("", "header")],
)
def test_bad_costs_are_refused(model, tmp_path, content, cause):
    (tmp_path / "costs.csv").write_text(content)

    with pytest.raises(textnb.TextNBError, match=cause):
        model.predict(["w1"], costs=tmp_path / "costs.csv")


@pytest.mark.parametrize("threshold", [0, 0.1, 0.9, 1])
def test_a_threshold_gives_the_label_or_the_best_of_the_rest(model, texts, threshold):
    expected = ["c2" if row[2] >= threshold else f"c{row[:2].argmax()}" for row in model.predict_proba(texts)]

    assert model.predict(texts, positive="c2", threshold=threshold) == expected


def test_low_confidence_is_marked_unsure(model, texts):
    result = model.classify([*texts, "zzqx"], min_confidence=0.8)

    assert result.status == [*np.where(result.probability[:-1] < 0.8, "unsure", "ok"), "no-evidence"]


@pytest.mark.parametrize(("priors", "shares"), [("uniform", [1, 1, 1]), ("c0=0.1,c1=0.2,c2=0.7", [1, 2, 7])])
def test_priors_reweigh_the_posterior(model, texts, priors, shares):
    weighted = model.predict_proba(texts) * shares / list(model.label_counts.values())

    np.testing.assert_allclose(
        model.predict_proba(texts, priors=priors), weighted / weighted.sum(axis=1, keepdims=True)
    )


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"threshold": 0.5}, "--positive"),
        ({"positive": "nope", "threshold": 0.5}, "no label 'nope'"),
        ({"positive": "c0", "threshold": 50}, "from 0 to 1"),
        ({"positive": "c0", "threshold": 0.5, "max_fpr": 0.1}, "only one"),
        ({"priors": "c0=0.1,c1=0.1,c2=0.1"}, "add up"),
        ({"priors": "c0"}, "like spam=0.1"),
        ({"positive": "c0", "max_fpr": 0.0001}, "too little data"),
    ],
)
def test_a_policy_that_cannot_hold_is_refused(model, policy, cause):
    with pytest.raises(textnb.TextNBError, match=cause):
        model.predict(["w1"], **policy)


def test_the_false_positive_rate_stays_under_its_bound_without_giving_up(model, topics):
    texts, labels = topics(20_000, (3, 2, 1), seed=2, length=6)

    called = np.array(model.predict(texts, positive="c2", max_fpr=0.02)) == "c2"

    assert 0.008 < called[np.array(labels) != "c2"].mean() < 0.02


@pytest.mark.parametrize(("count", "rate"), [(299, 0.01), (1000, 0.05), (20_000, 0.2)])
def test_the_threshold_lets_through_what_the_binomial_bound_allows(count, rate):
    negatives = np.linspace(0, 10, count)

    errors = np.sum(negatives >= threshold_for_rate(negatives, rate))

    assert stats.binom.cdf(errors, count, rate) <= 0.05 < stats.binom.cdf(errors + 1, count, rate)


@pytest.mark.parametrize("block_scores", [200, 10**6])
def test_the_stack_reaches_the_optimum_that_scipy_finds(block_scores, monkeypatch):
    monkeypatch.setattr("textnb.decide.stacking._BLOCK_SCORES", block_scores)
    random = np.random.default_rng(0)
    members, weights, log_priors = random.normal(size=(400, 3, 2)), random.random(400), np.log([0.5, 0.3, 0.2])
    classes = (members @ [2, 0.5] + random.gumbel(size=(400, 3))).argmax(axis=1)

    def loss(theta):
        scores = special.log_softmax(members @ theta[:2] + theta[2:] + log_priors, axis=1)[np.arange(400), classes]
        return np.sum((theta[:2] - 1) ** 2) / 2 + np.sum((theta[2:] / 0.5) ** 2) / 2 - scores @ weights / weights.mean()

    fitted = np.concatenate(fit_stack(members, classes, weights, log_priors, np.ones(2), np.ones(2)))

    np.testing.assert_allclose(fitted, optimize.minimize(loss, np.zeros(5)).x, atol=0.005)
