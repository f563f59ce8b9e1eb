"""Pieces of words and edge terms, as a user meets them."""

import pickle

import numpy as np
import pytest

import textnb
from textnb.classifiers.naive_bayes import lookup
from textnb.data.records import Batch
from textnb.features.text import pieces
from textnb.storage import modelfile

TEXTS = [
    "my transfer is still pending", "the transfer never arrived", "please cancel the transfer today",
    "my password is not accepted", "i have forgotten my password", "please reset the password today",
]  # fmt: skip
LABELS = ["payment"] * 3 + ["login"] * 3
TYPOS = ["trasfer", "transfers", "pasword", "passwords"]
tuned_methods = pytest.mark.parametrize("method", ["auto", "logistic", "blend"])


def scores(model, texts):
    return model.state.classifier.score(Batch(count=len(texts), texts=texts)).values


@tuned_methods
def test_a_misspelled_word_counts_by_its_pieces_unless_they_are_turned_off(method, tmp_path):
    textnb.train(TEXTS, LABELS, method=method).save(tmp_path / "m.tnb")

    assert textnb.load(tmp_path / "m.tnb").predict(TYPOS) == ["payment", "payment", "login", "login"]
    assert set(textnb.train(TEXTS, LABELS, method=method, subwords=False).classify(TYPOS).status) == {"no-evidence"}


@tuned_methods
def test_an_explanation_names_only_the_texts_own_words_and_accounts_for_the_whole_score(method):
    classifier = textnb.train(TEXTS, LABELS, method=method).state.classifier
    batch = Batch(count=3, texts=["please cancel the trasfer zzqx", "", "my password my pasword"])

    parts = classifier.explain(batch)

    names = parts.names(np.flatnonzero(parts.records == 0))
    assert set(names) == {"please", "cancel", "the", "trasfer", "please cancel", "cancel the"}
    biases = classifier.score(batch).values - [parts.values[parts.records == row].sum(axis=0) for row in range(3)]
    np.testing.assert_allclose(biases[0], biases[2], atol=1e-5)


@pytest.mark.parametrize("method", ["auto", "logistic"])
def test_long_texts_get_pieces_only_when_asked(topics, method):
    data = topics(60, length=600)

    assert "pieces" not in textnb.train(*data, method=method).headline
    assert "pieces" in textnb.train(*data, method=method, subwords=True).headline


def test_learning_forgetting_and_merging_give_the_model_of_the_same_records():
    def saved(model):
        return modelfile.encode(model.state.classifier)

    whole = textnb.train(TEXTS, LABELS)
    first, rest = (textnb.train(TEXTS[start::2], LABELS[start::2], like=whole) for start in (0, 1))

    assert saved(textnb.merge([first, rest])) == saved(whole)
    assert saved(textnb.train(TEXTS, LABELS).forget(TEXTS[1::2])) == saved(first)
    assert saved(first.learn(TEXTS[1::2], LABELS[1::2])) == saved(whole)


def test_models_that_chose_differently_can_be_merged(topics):
    long, short = textnb.train(*topics(60, length=600)), textnb.train(*topics(60, seed=1))

    merged = textnb.merge([long, short])

    assert ["pieces" in model.headline for model in (long, short, merged)] == [False, True, True]
    assert merged.score(*topics(200, seed=2)) > short.score(*topics(200, seed=2))


def test_an_export_keeps_the_pieces():
    model = textnb.train(TEXTS, LABELS)

    np.testing.assert_allclose(scores(model.frozen(), TYPOS + TEXTS), scores(model, TYPOS + TEXTS), atol=5e-3)


def test_pieces_are_refused_where_they_cannot_be_had():
    with pytest.raises(textnb.TextNBError, match="--hash-bits"):
        textnb.train(TEXTS, LABELS, subwords=True, hash_bits=12)
    with pytest.raises(textnb.TextNBError, match="logistic or blend"):
        textnb.train(TEXTS, [[label] for label in LABELS], subwords=True, multi_label=True)


@pytest.mark.parametrize("settings", [{}, {"method": "blend"}, {"method": "bernoulli"}, {"min_count": 2}])
def test_a_text_scores_the_same_whatever_was_worked_out_before(news, settings, monkeypatch):
    texts = [*TYPOS, *news[0][:20]]
    saved = pickle.dumps(textnb.train(*news, **settings))
    monkeypatch.setattr(lookup, "_COST_OF_A_CALL", 10**9)
    with_all_weights = scores(pickle.loads(saved), texts)

    monkeypatch.setattr(lookup, "_COST_OF_A_CALL", -(10**9))
    monkeypatch.setattr(pieces, "_MOST_CACHED_WORDS", 30)
    model = pickle.loads(saved)
    one_by_one = np.vstack([scores(model, [text]) for text in texts])

    np.testing.assert_allclose(one_by_one, with_all_weights, rtol=1e-6, atol=1e-6)


def test_where_a_word_stands_can_decide():
    texts = [f"{first} {n} and {n} then {n} or {n} {last} {n}" for n in range(40) for first, last in ("xy", "yx")]

    model = textnb.train(texts, ["x first", "y first"] * 40)

    assert model.predict(["x a b c d e f g y h", "y a b c d e f g x h"]) == ["x first", "y first"]
