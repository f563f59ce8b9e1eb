"""The status `unfamiliar`, routing by a target accuracy, and class shares."""

import csv
import io

import numpy as np
import pytest
from scipy import optimize, stats

import textnb
from textnb.decide.familiarity import FamiliarityScale
from textnb.decide.scores import Scores
from textnb.decide.shares import ScoreSample
from textnb.decide.thresholds import threshold_for_accuracy
from textnb.errors import ModelError, SettingError


@pytest.fixture(scope="module")
def model(topics):
    return textnb.train(*topics(4000, length=8))


def foreign(count, seed=0):
    """Texts of words that no topic has, with one common word each so that there is some evidence."""
    random = np.random.default_rng(seed)
    return [f"w{row[0] % 9} " + " ".join(f"z{word}q" for word in row) for row in random.integers(9999, size=(count, 8))]


def flagged(model, texts, **policy):
    return np.mean(np.array(model.classify(texts, **policy).status) == "unfamiliar")


@pytest.mark.parametrize("rate", [None, 0.05, 0.2])
def test_ordinary_records_are_flagged_at_about_the_rate_asked(model, topics, rate):
    share = flagged(model, topics(6000, seed=1, length=8)[0], unfamiliar_rate=rate)

    assert 0.4 * (rate or 0.01) < share < 1.2 * (rate or 0.01)


@pytest.mark.parametrize("method", ["auto", "multinomial", "logistic", "blend"])
def test_foreign_text_is_flagged_and_keeps_its_label_and_probability(topics, method):
    model = textnb.train(*topics(1500, length=8), method=method)

    on = model.classify(foreign(200))
    off = model.classify(foreign(200), unfamiliar_rate=0)

    assert on.status.count("unfamiliar") > 180
    assert set(off.status) == {"ok"}
    assert (on.labels, on.probability.tolist()) == (off.labels, off.probability.tolist())
    assert None not in model.predict(foreign(200))


def test_the_cutoff_stays_right_as_a_model_is_edited(topics, tmp_path):
    texts, labels = topics(6000, length=8)
    ordinary = topics(4000, seed=1, length=8)[0]
    learned = textnb.train(texts[:500], labels[:500]).learn(texts[500:], labels[500:])
    merged = textnb.merge([textnb.train(texts[start::6], labels[start::6]) for start in range(6)])
    shrunk = textnb.train(texts, labels).forget(texts[3000:])
    merged.save(tmp_path / "m.tnb")

    for edited in (learned, textnb.load(tmp_path / "m.tnb"), shrunk):
        assert flagged(edited, ordinary) < 0.025
        assert flagged(edited, foreign(200)) > 0.9


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_the_rate_holds_when_an_edit_changes_the_size_of_a_model_and_scores_nothing_afresh(topics, method):
    texts, labels = topics(4000, length=8)
    ordinary = topics(4000, seed=1, length=8)[0]

    merged = textnb.merge([textnb.train(texts[start::8], labels[start::8], method=method) for start in range(8)])
    shrunk = textnb.train(texts, labels, method=method).forget(texts[1000:])

    assert 0.08 < flagged(merged, ordinary, unfamiliar_rate=0.2) < 0.3
    assert 0.08 < flagged(shrunk, ordinary, unfamiliar_rate=0.2) < 0.3


def test_a_model_that_grows_only_by_copies_does_not_expect_to_know_more_words(topics):
    merged = textnb.merge([textnb.train(*topics(500, length=8))] * 8)

    assert flagged(merged, topics(4000, seed=1, length=8)[0], unfamiliar_rate=0.2) < 0.2


def test_a_multi_label_model_flags_foreign_text(topics):
    texts, labels = topics(1500, length=8)
    model = textnb.train(texts, [[label] for label in labels], multi_label=True)

    assert flagged(model, foreign(200)) > 0.9
    assert flagged(model, topics(2000, seed=1, length=8)[0]) < 0.025


def test_a_new_record_falls_under_the_cutoff_no_more_often_than_the_rate_however_few_were_held_out():
    random = np.random.default_rng(0)

    def share_under(count):
        scale = FamiliarityScale.fit(random.normal(size=(count, 1)), np.ones(count))
        return np.mean(scale.familiarity(random.normal(size=(200, 1))) < scale.cutoff(0.05))

    assert share_under(15) == 0
    assert 0.025 < np.mean([share_under(60) for _ in range(400)]) < 0.05


def test_models_that_cannot_tell_never_flag_and_refuse_to_be_asked(corpora):
    released = textnb.load(corpora.parent / "tests" / "models" / "format-1" / "text-auto.tnb")
    table = textnb.train({"x": np.arange(300.0) % 17 / 3}, ["a", "b", "c"] * 100)

    assert "unfamiliar" not in released.learn(*2 * [["budget talks"]]).classify(["the zzz qqq xxx"]).status
    assert "unfamiliar" not in table.classify({"x": [90.0]}).status
    for model, record in [(released, ["a"]), (table, {"x": [1.0]})]:
        with pytest.raises(ModelError, match="--unfamiliar-rate is for"):
            model.classify(record, unfamiliar_rate=0.05)


def test_records_left_ok_reach_the_target_accuracy_and_their_share_is_announced(model, topics):
    texts, labels = topics(8000, seed=2, length=8)

    answers = np.array(model.predict(texts, target_accuracy=0.95))
    routed = np.not_equal(answers, None)

    assert model.score(texts, labels) < 0.92
    assert 0.95 <= np.mean(answers[routed] == np.array(labels)[routed]) < 0.97
    assert routed.mean() == pytest.approx(model.predictor(target_accuracy=0.95).decider.routed_share, abs=0.03)


@pytest.mark.parametrize("slope", [0, 0.3])
def test_the_accuracy_threshold_keeps_its_promise_nineteen_times_in_twenty(slope):
    random = np.random.default_rng(0)

    def is_broken():
        """Accuracy falls from 0.89 + slope / 3 at the top, so that the true one from a threshold is known."""
        scores = random.random(1000)
        right = random.random(1000) < 0.89 + slope * (scores - 2 / 3)
        try:
            least = threshold_for_accuracy(scores, right, 0.9)
        except ModelError:
            return False
        return 0.89 + slope * ((1 + least) / 2 - 2 / 3) < 0.9

    assert stats.binomtest(sum(is_broken() for _ in range(100)), 100, 0.05, "greater").pvalue > 0.05


def test_a_target_that_the_data_cannot_support_is_refused(topics):
    with pytest.raises(ModelError, match=r"cannot promise an accuracy of 0\.999"):
        textnb.train(*topics(300)).predict(["w1"], target_accuracy=0.999)


def test_a_multi_label_model_routes_by_whole_records(topics):
    texts, labels = topics(3000, length=8)
    new, truth = topics(4000, seed=1, length=8)
    model = textnb.train(texts, [[label] for label in labels], multi_label=True)

    pairs = [(a, [b]) for a, b in zip(model.predict(new, target_accuracy=0.9), truth, strict=True) if a is not None]

    assert len(pairs) > 500
    assert np.mean([a == b for a, b in pairs]) > 0.89


def test_predict_gives_none_below_the_least_confidence(model, topics):
    texts = [*topics(300, seed=1, length=8)[0], ""]
    result = model.classify(texts)
    is_kept = (result.probability >= 0.9) & (np.array(result.status) == "ok")

    answers = model.predict(texts, min_confidence=0.9)

    assert answers == [label if kept else None for label, kept in zip(result.labels, is_kept, strict=True)]
    assert 0 < answers.count(None) < len(texts)


def test_shares_are_those_of_greatest_likelihood(topics):
    model = textnb.train(*topics(2000, (1, 1), length=5))
    texts = topics(3000, (1, 6), seed=1, length=5)[0]
    ratios = model.predict_proba(texts, priors="uniform")

    best = optimize.minimize_scalar(lambda share: -np.log(ratios @ [share, 1 - share]).sum(), bounds=(0, 1)).x

    assert model.shares(texts)["c0"]["estimate"] == pytest.approx(best, abs=0.002)


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_shares_beat_counting_and_their_intervals_cover(topics, method):
    errors = []
    covered = []
    for seed in range(12):
        model = textnb.train(*topics(1500, seed=seed, length=6), method=method)
        texts, labels = topics(1000, (8, 1, 3), seed=100 + seed, length=6)
        predicted = model.predict(texts)
        for label, share in model.shares(texts).items():
            true = labels.count(label) / 1000
            errors.append((abs(share["estimate"] - true), abs(predicted.count(label) / 1000 - true)))
            covered.append(share["low"] <= true <= share["high"])
            assert share["high"] - share["low"] < 0.2

    estimated, counted = np.mean(errors, axis=0)
    assert estimated < counted / 3
    assert np.mean(covered) > 0.85


def test_a_sample_of_scores_is_bounded_and_not_fooled_by_records_that_alternate():
    sample = ScoreSample()

    for _ in range(30):
        sample.add(Scores(np.tile(np.eye(2), (20_000, 1)), np.ones(40_000, dtype=bool)))

    assert sample.records == 1_200_000
    assert 100_000 < len(sample.scores.values) <= 250_000
    assert sample.scores.values[:, 0].mean() == pytest.approx(0.5, abs=0.001)


def test_estimated_priors_help_on_a_shifted_feed_and_agree_on_the_command_line(model, topics, command_line):
    texts, labels = topics(3000, (20, 1, 1), seed=3, length=8)
    model.save("m.tnb")

    adapted = model.predict(texts, priors="estimate")
    printed = command_line("classify", "-m", "m.tnb", "--priors", "estimate", stdin="\n".join(texts)).stdout

    assert np.mean(np.array(adapted) == labels) > model.score(texts, labels) + 0.05
    assert [row["label"] for row in csv.DictReader(io.StringIO(printed))] == adapted


def test_one_record_says_little_of_the_priors(model):
    plain, adapted = (model.predict_proba(["w3 w40"], priors=priors) for priors in (None, "estimate"))

    np.testing.assert_allclose(adapted, plain, atol=0.03)


def test_priors_are_not_estimated_in_training(topics):
    with pytest.raises(SettingError, match="is for classifying"):
        textnb.train(*topics(50), priors="estimate")


def test_a_mix_that_defeats_the_target_accuracy_makes_records_unsure_and_is_no_error(topics):
    model = textnb.train(*topics(2000, (30, 1)))
    wave = topics(400, (0, 1), seed=1)[0]

    assert None not in model.predict(topics(5, (1, 0), seed=2)[0], target_accuracy=0.95, unfamiliar_rate=0)
    assert set(model.predict(wave, target_accuracy=0.95, priors="estimate")) == {None}
