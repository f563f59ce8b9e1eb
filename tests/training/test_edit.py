import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import to_builtins

import textnb

words = st.sampled_from(["red", "green", "blue", "免", "费", "品", "é", "!", "extraordinarily"])
records = st.lists(
    st.tuples(st.lists(words, max_size=6).map(" ".join), st.sampled_from("abcd")), min_size=1, max_size=8
)
recipes = st.sampled_from(
    [
        {},
        {"min_count": 2},
        {"hash_bits": 5},
        {"method": "multinomial", "ngrams": 3},
        {"method": "bernoulli", "max_features": 4},
    ]
)
START = [("red apple", "b"), ("green pear", "c")]
few = settings(max_examples=30)


def train(pairs, recipe):
    return textnb.train(*zip(*pairs, strict=True), **recipe)


def counts(model):
    state = model.state
    return to_builtins(
        [state.labels, state.class_counts, state.ledger, state.classifier.statistic], enc_hook=np.ndarray.tolist
    )


@few
@given(records, recipes)
def test_learning_equals_training_on_everything(more, recipe):
    grown, whole = train(START, recipe).learn(*zip(*more, strict=True)), train(START + more, recipe)

    assert counts(grown) == counts(whole)
    if "method" in recipe:
        np.testing.assert_allclose(grown.predict_proba(["red é 免 费"]), whole.predict_proba(["red é 免 费"]))


@few
@given(records, records, recipes)
def test_forgetting_equals_never_having_learned(kept, gone, recipe):
    model = train(gone + START + kept, recipe).forget(*zip(*gone, strict=True))

    assert counts(model) == counts(train(START + kept, recipe))


@few
@given(records, records, recipes)
def test_merging_equals_training_on_everything(first, second, recipe):
    models = [train(START + first, recipe), train([("x", "y"), ("z", "a"), *second], recipe)]

    merged = textnb.merge(models)

    assert counts(merged) == counts(train([*START, *first, ("x", "y"), ("z", "a"), *second], recipe))
    np.testing.assert_allclose(merged.predict_proba(["red x"]), textnb.merge(models[::-1]).predict_proba(["red x"]))


@few
@given(records, st.sampled_from("abe"), recipes)
def test_relabelling_equals_training_with_the_new_label(others, label, recipe):
    text = others[0][0]
    model = train(START + others, recipe)

    for _ in range(2):
        model.learn([text], [label], relabel=True)

    assert counts(model) == counts(train(START + [(t, label if t == text else old) for t, old in others], recipe))


@few
@given(records, st.randoms(use_true_random=False), recipes)
def test_row_order_changes_nothing(pairs, random, recipe):
    shuffled = random.sample(START + pairs, len(START + pairs))

    states = [to_builtins(train(rows, recipe).state, enc_hook=np.ndarray.tolist) for rows in (START + pairs, shuffled)]

    assert states[0] == states[1]


def test_learning_then_forgetting_restores_the_predictions(news):
    model = textnb.train(*news)
    before = model.predict_proba(news[0])

    model.learn(["a late goal wins the cup"], ["sport"]).forget(["a late goal wins the cup"])

    np.testing.assert_allclose(model.predict_proba(news[0]), before, atol=1e-6)
    assert (model.inspect()["learned_since_training"], model.inspect()["forgotten_since_training"]) == (1, 1)


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (["red apple", "red pear"], ["b", "b"], "record 2 was never learned"),
        (["red apple"], ["c"], "was learned as 'b'"),
        (["red apple"] * 2, ["b"] * 2, "more often than it was learned"),
    ],
)
def test_a_wrong_forget_is_refused_and_changes_nothing(texts, labels, cause):
    model = train(START, {})

    with pytest.raises(textnb.TextNBError, match=cause):
        model.forget(texts, labels)

    assert counts(model) == counts(train(START, {}))


def test_a_forgotten_documents_own_words_and_label_leave_the_file(news, tmp_path):
    model = textnb.train([*news[0], "the password is xyzzyplugh"], [*news[1], "secrets"])
    model.save(tmp_path / "m.tnb")
    assert b"xyzzyplugh" in (tmp_path / "m.tnb").read_bytes()

    with textnb.updating(tmp_path / "m.tnb") as model:
        model.forget(["the password is xyzzyplugh"], ["secrets"])

    assert b"xyzzyplugh" not in (tmp_path / "m.tnb").read_bytes()
    assert "secrets" not in textnb.load(tmp_path / "m.tnb").labels


def test_a_model_forgotten_down_to_nothing_refuses_to_decide_until_it_learns(tmp_path):
    train(START, {}).forget(*zip(*START, strict=True)).save(tmp_path / "m.tnb")
    model = textnb.load(tmp_path / "m.tnb")

    with pytest.raises(textnb.TextNBError, match="too few labels"):
        model.predict(["red"])
    assert model.learn(*zip(*START, strict=True)).predict(["red"]) == ["b"]


def test_unlike_models_are_refused_with_the_way_out():
    first = train(START, {"ngrams": 3})

    with pytest.raises(textnb.TextNBError, match=r"differ in --ngrams.*--like"):
        textnb.merge([first, train(START, {})])
    assert textnb.merge([first, train(START, {"like": first})]).records == 4


def test_emptying_the_counters_table_midway_changes_nothing(topics, monkeypatch):
    texts, labels = topics(600)
    rows = sorted(zip(texts, labels, strict=True), key=lambda row: row[1])
    expected = counts(train(rows, {"min_count": 2}))
    monkeypatch.setattr("textnb.stats.term_counter._MOST_CELLS", 100)
    monkeypatch.setattr("textnb.data.datasets.PART_BYTES", 2000)

    assert counts(train(rows, {"min_count": 2})) == expected


def test_saving_edits_never_undoes_another_writers(tmp_path):
    textnb.train(["red apple", "blue sky"], ["fruit", "air"]).save(path := tmp_path / "m.tnb")
    first, second, untouched = (textnb.load(path) for _ in range(3))
    for text in ("green pear", "ripe plum"):
        first.learn([text], ["fruit"]).save(path)

    with pytest.raises(textnb.TextNBError, match="has changed since"):
        second.learn(["grey cloud"], ["air"]).save(path)

    assert textnb.load(path).label_counts == {"air": 1, "fruit": 3}
    second.save(tmp_path / "other.tnb")
    untouched.save(path)  # Going back to an earlier model is not an update.
    assert textnb.load(path).records == 2


def test_a_model_can_be_saved_while_it_is_being_updated(tmp_path):
    textnb.train(["red apple", "blue sky"], ["fruit", "air"]).save(path := tmp_path / "m.tnb")

    with textnb.updating(path) as model:
        model.learn(["green pear"], ["fruit"]).save(path)
        model.learn(["grey cloud"], ["air"])

    assert textnb.load(path).label_counts == {"air": 2, "fruit": 2}
