"""Probabilities must be sound at every size of training set, and never cost accuracy."""

import numpy as np
import pytest

import textnb
from textnb.decide.metrics import Reliability

METHODS = ["auto", "logistic", "blend", "lda", "qda", "gaussian", "centroid", "knn", "kernel"]


def first_of_each(texts, labels, count):
    rows = [row for label in set(labels) for row in np.flatnonzero(np.array(labels) == label)[:count]]
    return [texts[row] for row in rows], [labels[row] for row in rows]


@pytest.mark.parametrize("count", [1, 2, 5, 20])
@pytest.mark.parametrize("method", METHODS)
def test_a_few_records_of_each_class_give_modest_probabilities(topics, method, count):
    texts, labels = topics(300, seed=99)
    excess = []
    for seed in range(3):
        model = textnb.train(*first_of_each(*topics(150, seed=seed), count), method=method)
        result = model.classify(texts)
        excess.append(result.probability.mean() - np.mean(np.array(result.labels) == labels))

    assert np.mean(excess) < 0.1


@pytest.mark.parametrize("shares", [(1, 1), (2, 1)])
@pytest.mark.parametrize("size", [10, 20])
def test_calibrating_a_small_model_does_not_send_everything_to_one_label(topics, size, shares):
    texts, labels = topics(400, (1, 1), seed=99)
    gains = []
    for seed in range(10):
        training = topics(size, shares, seed=seed)
        if min(map(training[1].count, ("c0", "c1"))) > 2:
            model = textnb.train(*training)
            gains.append(model.score(texts, labels) - textnb.train(*training, calibrate=False).score(texts, labels))
            assert 0.05 < model.predict(texts).count("c0") / len(texts) < 0.95

    assert np.mean(gains) > -0.01


def test_priors_that_are_given_count_in_full_however_small_the_model():
    model = textnb.train(["red apple", "green apple", "red pear", "blue car"], ["fruit"] * 3 + ["thing"])

    even, tilted = (model.classify(["red car"], priors=p).probabilities[0] for p in ("uniform", {"fruit": 0.9}))

    assert tilted[0] / tilted[1] == pytest.approx(9 * even[0] / even[1])
    assert model.predict_proba([""])[0] == pytest.approx([0.75, 0.25])


def test_one_example_of_each_of_many_classes_is_a_fair_request(command_line, write_jsonl):
    names = [f"intent_{letter}" for letter in "abcdefghijklmnop"]
    data = write_jsonl("one.jsonl", [f"please do {name[-1] * 4}" for name in names], names)

    command_line("train", data, "--label", "label", "-o", "m.tnb")

    assert textnb.load("m.tnb").predict(["cccc"]) == ["intent_c"]


def test_copies_widen_the_announced_range_but_authors_who_write_alike_do_not(topics):
    texts, labels = topics(1200, length=6)

    def width(model):
        low, high = model.inspect()["accuracy_interval"]
        return high - low

    plain = width(textnb.train(texts, labels))
    authors = textnb.train(texts, labels, group=np.arange(1200) % 20)

    assert width(authors) < 1.5 * plain
    assert authors.classify(texts).probability.mean() > 0.8
    assert width(textnb.train(texts[:300] * 4, labels[:300] * 4)) > 1.7 * plain


@pytest.mark.parametrize("method", ["centroid", "lda", "qda", "blend"])
def test_one_record_of_each_class_in_a_pretrained_embedding_gives_modest_probabilities(news, hub_model, method):
    texts, labels = news[0][20:80], news[1][20:80]

    result = textnb.train(*first_of_each(*news, 1), method=method, embed=hub_model).classify(texts)

    assert 0.5 < result.probability.mean() < np.mean(np.array(result.labels) == labels) + 0.1


def test_fifty_merged_parts_of_many_classes_are_calibrated(public_data):
    folder = public_data / "text" / "banking77"
    training, test = (textnb.read(folder / f"{split}.jsonl.gz").collect() for split in ("train", "test"))
    parts = np.array_split(np.random.default_rng(0).permutation(len(training)), 50)

    result = textnb.merge(textnb.train(training.take(rows)) for rows in parts).classify(test)

    assert Reliability.of(result.probability, np.array(result.labels) == test.labels).error < 0.06


def noisy_vectors(count, seed):
    """Five classes in 60 dimensions, so that a hundred rows give a poor covariance."""
    random = np.random.default_rng(seed)
    classes = random.choice(5, count, p=[0.3, 0.25, 0.2, 0.15, 0.1])
    return np.random.default_rng(0).normal(0, 0.25, (5, 60))[classes] + random.normal(size=(count, 60)), classes


@pytest.mark.parametrize("method", ["lda", "gaussian", "centroid"])
@pytest.mark.parametrize("edit", ["merge", "forget"])
def test_a_gaussian_model_stays_calibrated_when_an_edit_changes_its_size_many_times_over(method, edit):
    rows, classes = noisy_vectors(3000, seed=1)
    test, truth = noisy_vectors(3000, seed=2)
    model = textnb.train(rows, classes, method=method, shrinkage=None if method == "centroid" else 0.05)

    if edit == "merge":
        model = textnb.merge(textnb.train(rows[start::30], classes[start::30], like=model) for start in range(30))
    else:
        model.forget(rows[150:])
    result = model.classify(test)

    accuracy = np.mean(result.labels == truth)
    assert accuracy - 0.15 < result.probability.mean() < accuracy + 0.07
    assert accuracy > 0.72 or edit == "forget"


@pytest.mark.parametrize("method", ["qda", "gaussian"])
def test_the_noise_in_each_classes_own_spread_is_allowed_for_after_forgetting(method):
    def drawn(count, seed):
        classes = np.arange(count) % 10
        means, spreads = np.random.default_rng(0).normal(0, [[[0.5]], [[0.4]]], (2, 10, 10))
        return means[classes] + np.exp(spreads[classes]) * np.random.default_rng(seed).normal(size=(count, 10)), classes

    rows, classes = drawn(1500, seed=1)
    test, truth = drawn(3000, seed=2)

    result = textnb.train(rows, classes, method=method, calibrate=True).forget(rows[80:]).classify(test)

    assert abs(result.probability.mean() - np.mean(result.labels == truth)) < 0.08


def test_parts_that_saw_no_variance_in_a_column_do_not_make_a_merged_model_sure():
    random = np.random.default_rng(0)
    classes = random.integers(0, 3, 4000)
    rows = np.c_[random.normal(classes[:, None] / 2, 1, (4000, 3)), random.random((4000, 6)) < 0.04]
    model = textnb.train(rows[:2000], classes[:2000], method="gaussian", shrinkage=0, calibrate=True)

    parts = (textnb.train(rows[start:2000:20], classes[start:2000:20], like=model) for start in range(20))
    result = textnb.merge(parts).classify(rows[2000:])

    assert result.probability.mean() < np.mean(result.labels == classes[2000:]) + 0.05
