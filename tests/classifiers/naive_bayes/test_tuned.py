import numpy as np
import pytest
from msgspec.structs import replace

import textnb
from textnb.data.records import Batch
from textnb.engine.folds import Holdout


def accuracy(model, texts, labels):
    return np.mean(np.array(model.predict(texts)) == labels)


def calibration_error(model, texts, labels):
    result = model.classify(texts)
    gaps = result.probability - (np.array(result.labels) == labels)
    return np.abs(np.bincount((result.probability * 10).astype(int), gaps)).sum() / len(texts)


def inflected(count, seed=0):
    """Short texts whose words have endings, so that pieces matter, in twelve classes."""
    random = np.random.default_rng(seed)
    stems = ["".join(random.choice(list("abcdé"), 4)) for _ in range(60)]
    texts = [
        " ".join(random.choice(stems) + random.choice(["", "s", "ing", "inging"]) for _ in range(random.integers(12)))
        for _ in range(count)
    ]
    return list(dict.fromkeys(texts)), random.integers(12, size=len(set(texts)))


@pytest.mark.parametrize("group_size", [1, 3])
@pytest.mark.parametrize("small_bytes", [0, 10**6])
def test_closed_form_scores_equal_those_of_removing_each_group(group_size, small_bytes, monkeypatch):
    monkeypatch.setattr("textnb.classifiers.naive_bayes.sparse_weights._SMALL_BYTES", small_bytes)
    texts, classes = inflected(60)
    copies = 1 + np.arange(len(texts)) % 2
    groups = np.arange(len(texts)) // group_size
    batch = Batch(count=len(texts), texts=texts)
    model = textnb.train(texts, classes).state.classifier
    model = replace(
        model, tuned_mix=np.random.default_rng(0).normal(size=model.tuned_mix.shape), tuned_on=1e6, weight_step=0
    )
    model.tuned_mix[:, 1:, -1] = 0

    def counted(rows):
        counter = model.counting()
        counter.add(batch.take(rows), classes[rows], copies[rows])
        return model.with_statistic(counter.result(12))

    whole = counted(np.arange(len(texts)))
    scores = whole.member_scores(Holdout(batch, groups, classes, groups, copies, np.ones(40)))
    held_out = scores.mixed(whole.mix, whole.statistic.documents)

    for row in range(40):
        rest = counted((groups != groups[row]).nonzero()[0])
        rest.__dict__["members"] = whole.members  # The sizes of the classes stay as they were.
        expected = rest.score(batch.take([row]))
        np.testing.assert_allclose(held_out.values[row], expected.values[0], atol=2e-3)
        np.testing.assert_allclose(held_out.familiarity[row], expected.familiarity[0], atol=2e-3)


def test_it_is_calibrated_and_knows_its_accuracy(topics):
    model, test = textnb.train(*topics(4000)), topics(6000, seed=1)

    assert model.inspect()["held_out_accuracy"] == pytest.approx(accuracy(model, *test), abs=0.02)
    assert calibration_error(model, *test) < 0.02


def test_a_model_grown_from_a_small_start_is_calibrated(topics):
    texts, labels = topics(10_000)
    model, test = textnb.train(texts[:200], labels[:200]), topics(6000, seed=1)

    for start in range(200, 10_000, 1400):
        model.learn(texts[start : start + 1400], labels[start : start + 1400])

    assert calibration_error(model, *test) < 0.02
    assert accuracy(model, *test) > accuracy(textnb.train(texts, labels), *test) - 0.015


def test_copies_and_random_labels_do_not_look_like_skill(topics):
    texts, _ = topics(1000)
    labels = np.random.default_rng(0).integers(2, size=1000).tolist()

    model = textnb.train(texts * 3, labels * 3)

    assert model.inspect()["held_out_accuracy"] < 0.56
    assert model.classify(topics(500, seed=1)[0]).probability.mean() < 0.56


def test_four_documents_are_enough():
    texts = ["win a free prize", "free cash now", "lunch at noon", "the meeting notes"]

    model = textnb.train(texts, ["spam", "spam", "ham", "ham"])

    assert model.predict(["claim your prize", "notes from lunch"]) == ["spam", "ham"]


def test_a_rare_class_is_found_and_not_overcalled(topics):
    model, (texts, labels) = textnb.train(*topics(20_000, (99, 1), length=25)), topics(10_000, (99, 1), 1, 25)

    probabilities, rare = model.predict_proba(texts)[:, 1], np.array(labels) == "c1"

    assert probabilities.sum() == pytest.approx(rare.sum(), rel=0.25)
    assert np.mean(probabilities[rare] > 0.5) > 0.4


def test_given_settings_are_respected():
    texts, labels = ["dog bites man", "man bites dog"] * 3, ["dull", "news"] * 3

    assert textnb.train(texts, labels).predict(texts[:2]) == labels[:2]
    words = textnb.train(texts, labels, ngrams=1, alpha=0.5)
    assert words.inspect()["terms"] == 3
    assert "alpha 0.5" in words.headline
    assert textnb.train(["a a a b", "b c"], [0, 1], min_count=2).inspect()["terms"] == 1


@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "complement"])
@pytest.mark.parametrize("top", [2, None])
def test_an_explanation_adds_up_to_the_log_odds(topics, method, top):
    model = textnb.train(*topics(500, (1, 2, 3, 4)), method=method)

    for text in [*topics(5, seed=1)[0], "zzqx"]:
        why = model.explain(text, top=top)

        assert why.prior + sum(s.share for s in why.evidence) + why.remainder == pytest.approx(
            model.classify([text]).log_odds[0]
        )


def test_shares_are_log_likelihood_ratios():
    model = textnb.train(["a a b", "b c", "c"], ["x", "y", "y"], method="multinomial")

    why = model.explain("a a c zzqx")

    assert (why.label, why.against) == ("x", "y")
    assert why.prior == pytest.approx(np.log(1 / 2))
    assert {s.term: s.share for s in why.evidence} == pytest.approx({"a": 2 * np.log(3), "c": np.log(1 / 3)})
    assert why.remainder == pytest.approx(0, abs=1e-9)
    assert why.bayes_rule.joint == pytest.approx({"x": 1 / 3 / 4 / 6, "y": 2 / 3 / 36 / 2})


def test_all_the_shares_of_a_calibrated_stack_leave_only_its_bias(news):
    model = textnb.train(*news)

    remainders = [model.explain(text, top=None).remainder for text in news[0][:20]]

    assert np.abs(remainders) == pytest.approx(abs(np.diff(model.state.calibration.biases)[0]), abs=1e-4)


def test_the_strongest_terms_are_on_topic(news):
    strongest = textnb.train(*news).inspect()["strongest_terms"]

    assert "minister" in strongest["politics"]
    assert "software" in strongest["tech"]


@pytest.mark.parametrize("settings", [{}, {"method": "bernoulli"}, {"hash_bits": 14}])
def test_an_exported_model_is_small_wordless_and_agrees(news, tmp_path, settings):
    model = textnb.train(*news, **settings)

    model.frozen().save(tmp_path / "whole.tnb")
    model.frozen(megabytes=0.012).save(tmp_path / "tiny.tnb")

    whole, tiny = textnb.load(tmp_path / "whole.tnb"), textnb.load(tmp_path / "tiny.tnb")
    np.testing.assert_allclose(whole.predict_proba(news[0]), model.predict_proba(news[0]), atol=0.005)
    assert b"minister" not in (tmp_path / "whole.tnb").read_bytes()
    assert (tmp_path / "tiny.tnb").stat().st_size <= 12_000
    assert accuracy(tiny, *news) > 0.9
    with pytest.raises(textnb.TextNBError, match="cannot learn"):
        whole.learn(["more"], ["tech"])


@pytest.mark.parametrize("method", ["auto", "multinomial"])
@pytest.mark.parametrize("edit", ["forwarded", "repeated", "doubled"])
def test_learning_copies_does_not_make_ordinary_texts_unfamiliar(topics, method, edit):
    texts, labels = topics(600)
    model = textnb.train(texts, labels, method=method)

    if edit == "doubled":
        model = textnb.merge([model, model])
    elif edit == "repeated":
        model.learn(texts * 4, labels * 4)
    else:
        model.learn([f"Re: {text}" for text in texts], labels)

    assert model.classify(topics(1000, seed=1)[0]).unfamiliar.mean() <= 0.03
