"""Training with unlabelled texts, descriptions and a class for the rest."""

import random
import zlib

import numpy as np
import pytest

import textnb
from textnb.errors import TextNBError
from textnb.training.unlabelled import texts as reading


def accuracy(model, texts, labels):
    return np.mean(np.array(model.predict(texts)) == np.array(labels))


def some_of_each(texts, labels, each):
    rows = [row for label in sorted(set(labels)) for row in np.flatnonzero(np.array(labels) == label)[:each]]
    return [texts[row] for row in rows], [labels[row] for row in rows]


def hashed_words(texts):
    vectors = np.zeros((len(texts), 200))
    for vector, text in zip(vectors, texts, strict=True):
        np.add.at(vector, [zlib.crc32(word.encode()) % 200 for word in text.lower().split() if len(word) > 3], 1)
    return vectors


@pytest.mark.parametrize("method", ["auto", "multinomial", "logistic", "lda", "knn", "blend"])
def test_the_pool_makes_up_for_few_labels_under_any_method(few, feed, later, method):
    model = textnb.train(*few, unlabelled=feed, method=method, jobs=1)

    assert accuracy(model, *later) >= 0.93
    assert "from 9 held-out records" in model.expectation
    assert model.state.settings.method == method


def test_descriptions_alone_give_a_modest_model_that_claims_no_accuracy(feed, later, described):
    model = textnb.train(unlabelled=feed, describe=described, other="sport", jobs=1)

    assert accuracy(model, *later) >= 0.93
    assert model.expectation is None
    assert model.inspect()["held_out_accuracy"] is None
    assert 0.7 < model.predict_proba(later[0]).max(axis=1).mean() < 0.93


def test_each_class_shows_what_it_came_to_mean_and_the_file_holds_no_text(feed, described, tmp_path):
    model = textnb.train(unlabelled=feed, describe=described, other="neither", jobs=1)
    model.save(tmp_path / "m.tnb")

    neither, politics, tech = model.meanings
    assert [meaning.share for meaning in model.meanings] == pytest.approx([1 / 3] * 3, abs=0.03)
    assert ("match" in neither.terms, "parliament" in politics.terms, "phone" in tech.terms) == (True,) * 3
    assert model.predict([meaning.typical for meaning in model.meanings]) == ["neither", "politics", "tech"]
    assert sum(meaning.guessed for meaning in model.meanings) == len(feed)
    assert tech.typical in feed
    assert tech.typical.encode() not in (tmp_path / "m.tnb").read_bytes()


def test_some_classes_may_be_labelled_and_others_described(few, feed, later):
    tech_and_politics = [column[:6] for column in few]

    model = textnb.train(*tech_and_politics, unlabelled=feed, describe={"sport": "match, team"}, jobs=1)

    assert accuracy(model, *later) >= 0.93
    assert model.expectation is None  # No sport was held out.


def test_one_labelled_class_and_the_rest(few, feed, later):
    model = textnb.train(few[0][:3], few[1][:3], unlabelled=feed, other="rest", jobs=1)

    assert accuracy(model, later[0], [label if label == "tech" else "rest" for label in later[1]]) >= 0.9


def test_a_class_for_the_rest_is_left_out_when_there_is_no_rest(feed):
    describe = {"tech": "software, phones, laptops, users", "politics": "government, elections", "sport": "match, team"}

    model = textnb.train(unlabelled=feed, describe=describe, other="misc", jobs=1)

    assert model.labels == [meaning.label for meaning in model.meanings] == ["politics", "sport", "tech"]
    assert any("no label 'misc'" in note for note in model.notes)


def test_a_class_that_no_text_was_taken_for_is_named_and_kept(few, later):
    sport = [text for text, label in zip(*later, strict=True) if label == "sport"]

    model = textnb.train(*few, unlabelled=sport[:1], describe={"law": "parliament, bill"}, jobs=1)

    assert model.labels == ["law", "politics", "sport", "tech"]
    assert any("none of the unlabelled texts was taken for" in note for note in model.notes)


def test_descriptions_beside_labels_need_no_pool(news):
    model = textnb.train(*news, describe={"weather": "storm, flood, snow"}, jobs=1)

    assert model.label_counts == {"politics": 130, "tech": 130, "weather": 1}


def test_the_result_does_not_depend_on_the_order_of_rows_or_descriptions(few, feed, later, described):
    def trained(seed):
        labelled, pool, words = (
            random.Random(seed).sample(rows, len(rows))
            for rows in (list(zip(*few, strict=True)), feed + feed[:20], list(described.items()))
        )
        return textnb.train(*map(list, zip(*labelled, strict=True)), unlabelled=pool, describe=dict(words), jobs=1)

    np.testing.assert_array_equal(trained(1).predict_proba(later[0]), trained(2).predict_proba(later[0]))


def test_a_large_pool_is_sampled_whatever_its_order(few, feed, later, monkeypatch):
    monkeypatch.setattr(reading, "POOL", reading.POOL._replace(rows=100))
    pool = [f"{text} {number}" for text in feed for number in range(3)]

    forward, backward = (textnb.train(*few, unlabelled=texts, jobs=1) for texts in (pool, pool[::-1]))

    assert forward.records < 900
    assert any("of the 900 different" in note for note in forward.notes)
    np.testing.assert_array_equal(forward.predict_proba(later[0]), backward.predict_proba(later[0]))


def test_the_training_file_may_be_its_own_pool(few, feed, command_line, write_jsonl):
    labels = dict(zip(*few, strict=True))
    path = write_jsonl("part.jsonl", [*feed, " "], [*map(labels.get, feed), None])

    said = command_line("train", path, "--unlabelled", path, "-o", "m.tnb", "--jobs", 1).stderr

    assert "9 records" in said
    assert "291 unlabelled" in said
    assert "skipped" not in said


def test_a_large_class_keeps_its_texts_beside_small_ones(topics):
    texts, labels = topics(2500, shares=(16, 2, 1, 1), length=60)

    model = textnb.train(*some_of_each(texts, labels, 8), unlabelled=texts[:2000], jobs=1)

    assert accuracy(model, texts[2000:], labels[2000:]) > 0.9
    assert model.meanings[0].share == pytest.approx(0.8, abs=0.08)


def test_classes_that_cut_across_the_topics_fall_back_to_the_labels(feed):
    """The label is decided by the last word, which the pool's topics know nothing of."""
    labels = [random.Random(text).choice(["up", "down"]) for text in feed]
    texts = [f"{text} {'good' if label == 'up' else 'bad'}" for text, label in zip(feed, labels, strict=True)]
    labelled = texts[:80], labels[:80]

    model = textnb.train(*labelled, unlabelled=feed[80:], jobs=1)

    alone = textnb.train(*labelled, jobs=1)
    assert accuracy(model, texts[80:], labels[80:]) >= accuracy(alone, texts[80:], labels[80:]) - 0.02


def test_a_pool_that_misleads_is_dropped_and_the_user_is_told(topics):
    texts, labels = topics(300, length=40)
    # Each of these mixes the words of all the classes.
    foreign = topics(3000, shares=(1,), seed=1, length=40)[0]
    pool = [f"{text} {texts[number % 300]} {texts[number // 10]}" for number, text in enumerate(foreign)]

    model = textnb.train(texts, labels, unlabelled=pool, jobs=1)

    assert any("did not help" in note for note in model.notes)
    assert model.records == 300
    assert model.meanings == []


def test_a_pool_of_another_kind_of_text_is_dropped_even_beside_few_labels(few, topics):
    model = textnb.train(*few, unlabelled=topics(500)[0], jobs=1)

    assert model.records == 9
    assert any("unlike the labelled" in note for note in model.notes)


def test_random_labels_are_not_announced_as_accurate_and_get_low_probabilities(feed):
    labels = [random.Random(text).choice("ab") for text in feed[:80]]

    model = textnb.train(feed[:80], labels, unlabelled=feed, jobs=1)

    assert model.inspect()["held_out_accuracy"] < 0.68
    assert model.predict_proba(feed[80:]).max(axis=1).mean() < 0.65


def test_texts_without_spaces_are_described_by_their_own_words():
    words = {"体育": "足球 比赛 球队 教练 冠军 进球 联赛 球员", "财经": "股票 银行 利率 市场 投资 基金 上涨 公司"}
    generator = random.Random(0)
    labels = generator.choices(list(words), k=240)
    texts = ["今天" + "的".join(generator.sample(words[label].split(), 4)) for label in labels]

    model = textnb.train(unlabelled=texts[:200], describe={"体育": "足球", "财经": "股票"}, jobs=1)

    assert accuracy(model, texts[200:], labels[200:]) == 1


def test_foreign_text_is_still_unfamiliar(few, feed, later):
    model = textnb.train(*few, unlabelled=feed, jobs=1)
    foreign = ["Simmer the onions in butter, then fold in flour, saffron and grated nutmeg."]

    for _ in range(2):
        assert model.classify(foreign).unfamiliar.all()
        assert model.classify(later[0][10:]).unfamiliar.mean() <= 0.1
        model.learn(later[0][:10], later[1][:10], jobs=1)


def test_a_function_may_embed_the_texts(few, feed, later):
    model = textnb.train(*few, unlabelled=feed, embed=hashed_words, jobs=1)

    assert model.state.settings.method == "lda"
    assert accuracy(model.learn(feed[:1], model.predict(feed[:1])), *later) >= 0.85


def test_a_pretrained_model_understands_words_that_no_text_has(hub_model, feed, later, tmp_path):
    describe = {"tech": "informatics", "politics": "statecraft", "sport": "athletics"}
    trained = textnb.train(unlabelled=feed, describe=describe, embed=hub_model, jobs=1)
    trained.save(tmp_path / "m.tnb")

    model = textnb.load(tmp_path / "m.tnb").learn(feed[:5], trained.predict(feed[:5]), relabel=True)

    assert accuracy(model, *later) >= 0.93
    assert any("no text has 'statecraft'" in note for note in trained.notes)
    assert model.records == 300
    assert model.explain(later[0][0]).label == later[1][0]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"describe": {"tech": "software", "food": "quiche, saffron"}}, "'food', 'quiche, saffron'"),
        ({"describe": {"tech": "software", "food": " "}}, "description of 'food'"),
        ({"describe": {"tech": "software", "food": "?!"}}, "description of 'food'"),
        ({"describe": {"a": "phone, app", "b": "App phone quiche"}}, "'a' and 'b' are described by the same words"),
        ({"describe": {"tech": "software"}}, "only one class.*--other"),
        ({"other": "rest"}, "nothing says what the classes are"),
        ({"describe": {"tech": "software", "": "vote"}}, "need a label"),
        ({"describe": {"a": "app", "b": "vote"}, "multi_label": True}, "--multi-label"),
        ({"describe": {"a": "app", "b": "vote"}, "priors": {"c": 0.5}}, "'c'"),
        ({"describe": {"a": "app", "b": "vote"}, "unlabelled": ["", " "]}, "has no texts"),
        ({"describe": {"a": "app", "b": "vote"}, "unlabelled": None}, "--unlabelled"),
        ({"describe": {"a": "app", "b": "vote"}, "unlabelled": np.eye(3)}, "work on text"),
        ({"describe": {"a": "app", "b": "vote"}, "embed": "lsa", "embed_prefix": "q"}, "--embed-prefix"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(feed, request_, message):
    with pytest.raises(TextNBError, match=message):
        textnb.train(**{"unlabelled": feed, **request_}, jobs=1)


@pytest.mark.parametrize("size", [1, 2, 5, 20])
@pytest.mark.parametrize("other", [None, "rest"])
def test_a_tiny_pool_gives_a_usable_model(few, feed, size, other):
    pool = [text for text in feed if text not in few[0]][:size]

    for each in (1, 3):
        model = textnb.train(*some_of_each(*few, each), unlabelled=pool, other=other, jobs=1)

        assert model.predict_proba(feed[:3]).sum(axis=1) == pytest.approx(1)
