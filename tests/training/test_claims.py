"""What a model says of its own accuracy, confidence and errors must hold for that model."""

import numpy as np
import pytest

import textnb
from textnb.decide.metrics import Reliability

MANY = (1,) * 30
BOUND = {"positive": "c0", "max_fpr": 0.05}


def shards(texts, labels, count):
    return [textnb.train(texts[start::count], labels[start::count]) for start in range(count)]


def accuracy(model, texts, labels):
    return np.mean(np.array(model.predict(texts)) == labels)


def calibration_error(model, texts, labels):
    result = model.classify(texts)
    return Reliability.of(result.probability, np.array(result.labels) == labels).error


def test_a_merge_of_many_small_models_is_calibrated(topics):
    merged = textnb.merge(shards(*topics(9000, MANY, length=30), 6))

    assert calibration_error(merged, *topics(3000, MANY, seed=1, length=30)) < 0.05


def test_a_merge_claims_no_accuracy_or_error_rate_until_it_has_scored_records_itself(topics):
    (texts, labels), test = topics(4000, length=6), topics(6000, seed=1, length=6)

    merged = textnb.merge(shards(texts, labels, 8))

    assert merged.inspect()["held_out_accuracy"] is None
    assert "forget some and learn them again" in merged.notes[0]
    with pytest.raises(textnb.TextNBError, match="since it was merged"):
        merged.predict(["w1"], positive="c0", max_fpr=0.05)

    merged.forget(texts[:2000]).learn(texts[:2000], labels[:2000])

    assert merged.inspect()["held_out_accuracy"] == pytest.approx(accuracy(merged, *test), abs=0.025)
    called = np.array(merged.predict(test[0], positive="c0", max_fpr=0.05)) == "c0"
    assert 0.02 < called[np.array(test[1]) != "c0"].mean() < 0.05


def test_a_large_model_keeps_its_accuracy_when_a_small_one_joins_it(topics):
    large = textnb.train(*topics(2000))

    merged = textnb.merge([textnb.train(*topics(40, seed=1)), large])

    assert merged.inspect()["held_out_accuracy"] == pytest.approx(large.inspect()["held_out_accuracy"], abs=0.01)


def test_a_class_that_was_learned_later_has_no_negatives_to_bound_its_errors(topics):
    texts, labels = map(np.array, topics(3000, (20, 20, 1)))
    late = labels == "c2"
    model = textnb.train(texts[~late], labels[~late]).learn(texts[late], labels[late])

    with pytest.raises(textnb.TextNBError, match="needs held-out scores"):
        model.predict(["w1"], positive="c2", max_fpr=0.05)
    assert model.predict(texts[:50], positive="c0", max_fpr=0.05).count("c0")


def test_old_negatives_bound_no_errors_once_the_positive_class_has_grown_much(topics):
    (texts, labels), (new, truth) = (map(np.array, topics(4000, seed=seed)) for seed in (0, 1))
    late = (labels == "c0") & (np.arange(4000) > 1000)
    model = textnb.train(texts[~late], labels[~late], method="multinomial").learn(texts[late], labels[late])

    with pytest.raises(textnb.TextNBError, match="gained much of that label"):
        model.predict(new, **BOUND)

    called = np.array(model.forget(texts[:1500]).learn(texts[:1500], labels[:1500]).predict(new, **BOUND)) == "c0"
    assert 0.02 < called[truth != "c0"].mean() < 0.05


def test_a_large_model_still_bounds_errors_when_new_positives_crowd_out_the_scores_of_old_ones(topics, monkeypatch):
    monkeypatch.setattr("textnb.engine.sampling.MOST_ROWS", 800)
    model = textnb.train(*topics(9000))
    texts, labels = map(np.array, topics(2700, seed=1))

    model.learn(texts[labels == "c0"], labels[labels == "c0"])

    assert "c0" in model.predict(texts[:50], **BOUND)


def test_an_export_claims_the_accuracy_only_if_it_lost_little(topics):
    model = textnb.train(*topics(2000))

    assert model.frozen(5).inspect()["held_out_accuracy"] == pytest.approx(model.inspect()["held_out_accuracy"])
    assert model.frozen(0.012).inspect()["held_out_accuracy"] is None


def test_near_copies_are_noticed_and_do_not_spoil_the_mix(topics):
    (texts, labels), test, random = topics(1500), topics(4000, seed=1), np.random.default_rng(0)
    variants = [" ".join(word for word in text.split() if random.random() > 1 / 7) for text in texts * 3]

    plain, augmented = textnb.train(texts, labels), textnb.train(variants, labels * 3)

    assert "near copies" in augmented.notes[0]
    assert textnb.train(variants, labels * 3, method="blend").notes == augmented.notes
    assert not plain.notes + textnb.train(texts * 3, labels * 3).notes
    assert accuracy(augmented, *test) > accuracy(plain, *test) - 0.05


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_small_vocabulary_is_not_taken_for_near_copies(share):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in row) for row in random.integers(60, size=(1500, 8))]

    assert textnb.train(texts, random.random(1500) < share).notes == []


def test_tiny_classes_do_not_flatter_the_accuracy(topics):
    test = topics(500, MANY, seed=99, length=150)
    models = [textnb.train(*topics(50, MANY, seed=seed, length=150)) for seed in range(5)]

    gaps = [model.inspect()["held_out_accuracy"] - accuracy(model, *test) for model in models]

    assert np.mean(gaps) < 0.1


def test_the_accuracys_interval_holds_the_truth_nearly_always_without_being_vague(topics):
    test, models = topics(2000, seed=999), [textnb.train(*topics(100, seed=seed)) for seed in range(40)]

    low, high = np.transpose([model.inspect()["accuracy_interval"] for model in models])

    truth = [accuracy(model, *test) for model in models]
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert np.mean(high - low) < 0.3
    assert f"likely {low[0]:.1%} to {high[0]:.1%}" in models[0].expectation
