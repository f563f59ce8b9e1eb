"""A model that was trained on guesses is an ordinary one: it learns, forgets and exports."""

import numpy as np
import pytest

import textnb
from textnb.errors import ModelError


@pytest.fixture(params=["auto", "lda"])
def model(request, feed, described):
    return textnb.train(unlabelled=feed, describe=described, other="sport", method=request.param, jobs=1)


@pytest.mark.parametrize("relabel", [False, True])
def test_a_label_takes_the_place_of_a_guess(model, feed, relabel):
    text = feed[model.predict(feed).index("sport")]
    counts = model.label_counts

    model.learn([text], ["tech"], relabel=relabel, jobs=1)

    assert model.label_counts == {**counts, "sport": counts["sport"] - 1, "tech": counts["tech"] + 1}


def test_one_label_outweighs_the_guesses_for_a_text(feed, described):
    model = textnb.train(unlabelled=feed, describe=described, other="sport", jobs=1)
    text = feed[model.predict(feed).index("sport")]

    assert model.learn([text], ["tech"], relabel=True, jobs=1).predict([text]) == ["tech"]


def test_a_row_left_blank_keeps_its_guess(model, feed):
    model.learn(feed[:3], ["tech", None, ""], relabel=True, jobs=1)

    assert (model.records, model.state.guessed) == (300, 299)


def test_forgetting_undoes_learning(model, later):
    before = model.predict_proba(later[0])

    model.learn(*later, jobs=1).forget(*later, jobs=1)

    np.testing.assert_allclose(model.predict_proba(later[0]), before, atol=1e-5)


def test_a_guessed_text_can_be_forgotten_once(model, feed):
    assert model.forget(feed[:4], jobs=1).records == 296
    with pytest.raises(ModelError, match="never learned"):
        model.forget(feed[:1], jobs=1)


def test_a_class_goes_with_its_last_guess_and_a_new_one_can_come(model, feed, later):
    sport = [text for text, label in zip(feed, model.predict(feed), strict=True) if label == "sport"]

    model.learn(sport, ["games"] * len(sport), relabel=True, jobs=1)

    assert set(model.predict(later[0])) == {"games", "politics", "tech"}


def test_real_labels_bring_an_accuracy_and_the_confidence_that_it_earns(model, later):
    before = model.predict_proba(later[0]).max(axis=1).mean()

    model.learn(later[0], later[1], jobs=1)

    assert "from 30 held-out records" in model.expectation
    assert model.predict_proba(later[0]).max(axis=1).mean() > before


def test_ordinary_texts_stay_familiar_however_many_labels_are_learned(topics):
    texts, labels = topics(3400, length=25)
    model = textnb.train(texts[:20], labels[:20], unlabelled=texts[:1000], jobs=1)

    for start in (1000, 1100, 1200, 1300):
        assert model.classify(texts[1400:]).unfamiliar.mean() <= 0.02
        model.learn(texts[start : start + 100], labels[start : start + 100], jobs=1)


def test_an_export_answers_alike_and_keeps_no_digests_of_the_pool(feed, later, described):
    model = textnb.train(unlabelled=feed, describe=described, other="sport", jobs=1)

    frozen = model.frozen()

    assert frozen.state.guessed == 0
    np.testing.assert_allclose(frozen.predict_proba(later[0]), model.predict_proba(later[0]), atol=0.03)


def test_merging_is_refused(model):
    with pytest.raises(ModelError, match="guessed labels"):
        textnb.merge([model, model])
