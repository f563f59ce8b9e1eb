"""`logistic` and `blend`, through the Python API and the command line."""

import json
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import textnb
from textnb.classifiers.ensemble import train as blending
from textnb.classifiers.linear import training_set
from textnb.classifiers.linear.design_text import TextDesign
from textnb.data.records import Batch
from textnb.errors import InputError, ModelError, SettingError
from textnb.features.text.bag_of_words import BagOfWords
from textnb.features.text.tfidf_model import TfIdf
from textnb.features.text.tokenizer import WORDS
from textnb.settings import Settings
from textnb.storage import modelfile

both = pytest.mark.parametrize("method", ["logistic", "blend"])
FOUR = ["cheap pills now", "win cheap money", "meeting at noon", "lunch at noon today"], ["spam", "spam", "ham", "ham"]


def accuracy(model, data, labels):
    return np.mean(np.array(model.predict(data)) == labels)


def table(rows=600, seed=0):
    random = np.random.default_rng(seed)
    size, colour = random.normal(size=rows), random.choice(["red", "green", "blue"], rows)
    chance = 1 / (1 + np.exp(-(2 * size + 1.5 * (colour == "red") - 1)))
    return {"size": size, "colour": colour, "noise": random.normal(size=rows)}, random.random(rows) < chance


def letters(texts):
    return np.array([[text.count(letter) for letter in "0123456789"] for text in texts], dtype=float)


def test_rows_are_scikit_learns_tf_idf():
    texts = ["aa bb bb cc", "bb dd", "", "ee ee ee aa"]

    tf_idf, rows, *_ = TfIdf.learn(*BagOfWords.learn(WORDS, texts, dtype=np.float32), Settings(), outputs=1)

    theirs = TfidfVectorizer(sublinear_tf=True, vocabulary=tf_idf.bag.names()).fit_transform(texts)
    np.testing.assert_allclose(rows.toarray(), theirs.toarray(), atol=1e-3)


def text_design(texts, groups, **settings):
    sample = SimpleNamespace(batch=Batch(count=len(texts), texts=texts), groups=groups)
    return TextDesign(sample, np.arange(len(texts)), Settings(**settings), outputs=3)


@pytest.mark.parametrize("most", [None, 30])
@pytest.mark.parametrize("subwords", [True, False])
def test_scoring_and_explaining_make_the_rows_that_training_made(most, subwords, news):
    batch = Batch(count=len(news[0]) + 1, texts=[*news[0], ""])
    design = text_design(batch.texts, np.arange(len(batch)), max_features=most, subwords=subwords)
    weights = np.random.default_rng(0).normal(size=(design.width, 3)).astype(np.float16).astype(float)

    model = design.weights(weights)

    assert len(design.blocks) == 1 + subwords
    expected = sparse.hstack(design.blocks) @ weights
    np.testing.assert_allclose(model.score(batch).values, expected, atol=2e-3)
    parts = model.explain(batch)
    np.testing.assert_allclose(np.eye(len(batch))[:, parts.records] @ parts.values, expected, atol=2e-3)


def test_the_held_out_share_of_known_terms_is_that_under_a_model_without_the_group(topics):
    texts, groups = topics(12)[0], np.arange(12) // 2

    shares = text_design(texts, groups).known_share

    for row in range(12):
        rest = text_design([texts[at] for at in (groups != groups[row]).nonzero()[0]], np.arange(10))
        scores = rest.weights(np.zeros((rest.width, 3))).score(Batch(count=1, texts=[texts[row]]))
        assert shares[row] == pytest.approx(scores.familiarity[0, 0])


@both
def test_four_documents_are_enough(method):
    result = textnb.train(*FOUR, method=method).classify(["cheap money", "noon meeting", "zzqx", ""])

    assert result.labels[:2] == ["spam", "ham"]
    assert result.status == ["ok", "ok", "no-evidence", "no-evidence"]
    assert result.probability.max() < 0.9999


@both
@pytest.mark.parametrize(
    ("texts", "labels"),
    [(["a", "b"], [0, 1]), (["", " "], [0, 1]), (["a"] * 4, [0, 1, 0, 1]), (["a b", "a c", "d", "e f"], [0, 0, 1, 2])],
)
def test_degenerate_data_gives_finite_probabilities(method, texts, labels):
    probabilities = textnb.train(texts, labels, method=method).predict_proba(["a", "b d", ""])

    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@both
def test_it_announces_its_accuracy_and_is_calibrated(method, topics):
    texts, labels = topics(5000)
    model = textnb.train(texts[:1500], labels[:1500], method=method)

    result = model.classify(texts[1500:])

    right = np.mean(np.array(result.labels) == labels[1500:])
    assert right > accuracy(textnb.train(texts[:1500], labels[:1500]), texts[1500:], labels[1500:]) - 0.04
    assert model.inspect()["held_out_accuracy"] == pytest.approx(right, abs=0.04)
    assert result.probability.mean() == pytest.approx(right, abs=0.04)


def test_a_blend_leans_on_the_svm_where_words_repeat_each_other():
    # Twelve words always come together and are right 70% of the time; one other is right 95% of the time.
    random = np.random.default_rng(0)
    labels = random.integers(2, size=1600)
    chorus, lone = (labels ^ (random.random(1600) > share) for share in (0.7, 0.95))
    texts = [
        " ".join([*(f"c{side}x{n}" for n in range(12)), f"lone{word}", f"id{row}"])
        for row, (side, word) in enumerate(zip(chorus, lone, strict=True))
    ]

    models = [textnb.train(texts[:800], labels[:800], method=name, ngrams=1) for name in ("multinomial", "blend")]

    plain, blend = (accuracy(model, texts[800:], labels[800:]) for model in models)
    assert plain < 0.8 < 0.92 < blend


@both
def test_the_order_of_rows_and_the_number_of_jobs_change_nothing(method, topics):
    texts, labels = topics(3000)
    order = np.random.default_rng(0).permutation(len(texts))

    first = textnb.train(texts, labels, method=method, jobs=1)
    second = textnb.train([texts[i] for i in order], [labels[i] for i in order], method=method, jobs=2)

    trees, arrays = zip(*(modelfile.encode(model.state) for model in (first, second)), strict=True)
    assert trees[0] == trees[1]
    assert b"".join(arrays[0]) == b"".join(arrays[1])


@both
@pytest.mark.parametrize("kind", ["text", "hashed", "lsa", "callable", "vectors", "table", "text and table"])
def test_every_kind_of_input_learns_saves_and_explains(method, kind, topics, tmp_path):
    texts, labels = topics(300)
    hint = np.unique(labels, return_inverse=True)[1] + np.random.default_rng(0).normal(size=300) / 3
    hinted = [f"{text} {'7' * int(3 * size + 6)}" for text, size in zip(texts, hint, strict=True)]
    data, record, settings = {
        "text": (texts, texts[0], {}),
        "hashed": (texts, texts[0], {"hash_bits": 14}),
        "lsa": (texts, texts[0], {"embed": "lsa", "dimensions": 8}),
        "callable": (hinted, "w1 7", {"embed": letters}),
        "vectors": (np.column_stack([hint, hint**2]), [0.3, 0.1], {}),
        "table": ({"hint": hint}, {"hint": 0.3}, {}),
        "text and table": ({"body": texts, "hint": hint}, {"body": texts[0], "hint": 0.3}, {"text": "body"}),
    }[kind]  # fmt: skip
    trained = textnb.train(data, labels, method=method, **settings)
    trained.save(tmp_path / "m.tnb")

    model = textnb.load(tmp_path / "m.tnb", embed=letters if kind == "callable" else None)

    why = model.explain(record, top=None)
    assert model.inspect()["held_out_accuracy"] > max(model.label_counts.values()) / 300 + 0.1
    np.testing.assert_array_equal(model.predict_proba(data), trained.predict_proba(data))
    assert why.evidence
    assert why.prior + sum(item.share for item in why.evidence) + why.remainder == pytest.approx(why.log_odds)


@both
def test_contributions_account_for_all_but_a_constant(method, topics):
    texts, labels = topics(300)
    classifier, batch = textnb.train(texts, labels, method=method).state.classifier, Batch(count=20, texts=texts[:20])

    parts = classifier.explain(batch)

    left = classifier.score(batch).values - [parts.values[parts.records == row].sum(axis=0) for row in range(20)]

    np.testing.assert_allclose(left - left[0], 0, atol=1e-4)


def test_coefficients_are_the_true_ones_in_the_columns_own_units():
    columns, labels = table(6000)
    columns["size"] = columns["size"] * 1e6 + 1e9

    found = textnb.train(columns, labels, method="logistic").inspect()["coefficients"]

    slopes = {name: by_label["True"] - by_label["False"] for name, by_label in found.items()}
    assert slopes["size"] == pytest.approx(2e-6, rel=0.1)
    assert slopes["colour=red"] - slopes["colour=blue"] == pytest.approx(1.5, abs=0.25)
    assert slopes["noise"] == pytest.approx(0, abs=0.1)


@both
def test_separable_constant_collinear_and_missing_columns(method):
    x = np.linspace(-1, 1, 40)
    columns = {"x": x, "twice": 2 * x, "same": np.full(40, 0.1), "holes": np.where(x > 0.5, np.nan, x)}
    model = textnb.train(columns, x > 0, method=method)

    result = model.classify({"x": [-0.6, 5], "twice": [-1.2, None], "same": [0.1, 0.1], "holes": [None, None]})

    assert result.labels == [False, True]
    assert np.isfinite(result.log_odds).all()


@both
def test_the_prior_decides_a_tie(method):
    model = textnb.train(["a x", "a y", "b x", "b y"], ["a", "a", "b", "b"], method=method)

    assert [model.predict(["x"], priors={label: 0.99})[0] for label in "ab"] == ["a", "b"]


def test_scores_leave_out_the_training_prior():
    sizes = np.random.default_rng(0).normal(size=4400) + np.repeat([0, 2], [4000, 400])
    model = textnb.train({"size": sizes}, np.repeat([0, 1], [4000, 400]), method="logistic", calibrate=False)

    assert model.predict_proba({"size": [1.0]}, priors="uniform")[0, 0] == pytest.approx(0.5, abs=0.06)


@both
def test_edits_are_refused_with_the_reason(method):
    model = textnb.train(*FOUR, method=method)

    for edit in (lambda: model.learn(*FOUR), lambda: model.forget(*FOUR), lambda: textnb.merge([model, model])):
        with pytest.raises(ModelError, match="keeps no counts"):
            edit()


@pytest.mark.parametrize("setting", [{"shrinkage": 0.5}, {"dimensions": 4}])
def test_a_blend_refuses_settings_that_no_member_takes(setting):
    with pytest.raises(SettingError, match="only with"):
        textnb.train(*FOUR, method="blend", **setting)


def test_too_many_records_times_labels_are_refused(monkeypatch):
    monkeypatch.setattr(training_set, "MOST_TARGETS", 7)

    with pytest.raises(InputError, match="--method auto"):
        textnb.train(*FOUR, method="logistic")


@both
def test_mail_is_not_calibrated_on_its_near_duplicates(method):
    def message(number, words):
        return f"From: a@example.org\nSubject: {words}\n\n{words} {number}\n".encode()

    messages = [message(number, words) for words in ("cheap pills", "lunch today") for number in range(30)]

    model = textnb.train(messages, ["spam"] * 30 + ["ham"] * 30, method=method)

    result = model.classify([message(99, "cheap pills"), message(99, "cheap lunch")])
    assert not model.state.calibrated
    assert (result.labels[0], result.status[1]) == ("spam", "unsure")


@both
def test_the_command_line_trains_from_a_pipe_and_classifies_without_scipy(method, command_line):
    lines = "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in zip(*FOUR, strict=True))
    command_line("train", "-", "--method", method, "-o", "m.tnb", stdin=lines)
    probe = "import sys, textnb; print(textnb.load('m.tnb').explain('cheap').label, 'scipy' in sys.modules)"

    facts = json.loads(command_line("inspect", "-m", "m.tnb", "--format", "json").stdout)

    assert facts["strongest_terms"]["spam"][0] == "cheap"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).split() == ["spam", "False"]


@pytest.mark.parametrize("shrinkage", [0.001, 0.5])
def test_a_blend_stores_one_embedding_and_small_factors_but_scores_the_same(topics, shrinkage, monkeypatch, tmp_path):
    (texts, labels), random = topics(300), np.random.default_rng(0)
    sizes = np.where(random.random(300) < 0.1, np.nan, random.normal(1e9, 1e7, 300))
    settings = {"method": "blend", "embed": "lsa", "dimensions": 40, "shrinkage": shrinkage}
    monkeypatch.setattr(blending.mixing, "for_classes", lambda *_: (np.array([1, 0.1, 2, 1]), np.arange(3.0)))
    data = Batch(count=300, texts=texts, features={"size": sizes})
    train = partial(textnb.train, {"text": texts, "size": sizes}, labels, text="text", **settings)
    train().save(tmp_path / "small.tnb")
    monkeypatch.setattr(blending, "_packed", lambda member: member)
    small, whole = textnb.load(tmp_path / "small.tnb"), train()

    np.testing.assert_allclose(*(model.state.classifier.score(data).values for model in (small, whole)), atol=0.02)
    explained = [model.state.classifier.explain(data.slice(slice(1))) for model in (small, whole)]
    for key in set(explained[1].keys):
        np.testing.assert_allclose(*(parts.values[parts.keys == key].sum(axis=0) for parts in explained), atol=0.02)
    assert "logistic regression with QDA" in small.headline
    whole.save(tmp_path / "whole.tnb")
    assert (tmp_path / "small.tnb").stat().st_size < 0.7 * (tmp_path / "whole.tnb").stat().st_size
