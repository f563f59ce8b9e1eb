"""Records that are related to each other must not vouch for each other."""

import numpy as np
import pytest

import textnb
from textnb.data.records import Batch
from textnb.engine.related.relations import Relations
from textnb.engine.sampling import Budget

TEXT_METHODS = ["auto", "multinomial", "blend", "logistic", "lda", "knn"]
TABLE_METHODS = ["auto", "mixed", "qda", "logistic", "knn", "kernel"]


def noise(count, seed=0, length=15):
    """Texts that say nothing of their labels, so that any accuracy above a half comes from a leak."""
    random = np.random.default_rng(seed)
    texts = [" ".join(f"w{word}" for word in row) for row in random.integers(3000, size=(count, length))]
    return texts, ["ab"[number % 2] for number in range(count)]


def announced(*data, **options):
    return textnb.train(*data, jobs=1, **options).inspect()["held_out_accuracy"]


def one_word_changed(text):
    words = text.split()
    return " ".join([*words[:7], "changed", *words[8:]])


@pytest.mark.parametrize("edit", [str, "Re: {}".format, one_word_changed, str.upper])
@pytest.mark.parametrize("method", TEXT_METHODS)
def test_copies_of_texts_do_not_raise_the_accuracy(method, edit):
    texts, labels = noise(300)

    assert announced(texts + list(map(edit, texts)), labels * 2, method=method) < 0.6


def shuffled(text):
    return " ".join(np.random.default_rng(0).permutation(text.split()))


def halved(text):
    return text[: len(text) // 2] + "..."


def every_other_word(text):
    return " ".join(text.split()[::2])


def misspelled(text):
    return " ".join(word[1:] if at % 3 == 0 else word for at, word in enumerate(text.split()))


@pytest.mark.parametrize("edit", [shuffled, halved, every_other_word, misspelled])
@pytest.mark.parametrize("method", ["auto", "lda"])
def test_copies_that_keep_few_word_pairs_do_not_raise_the_accuracy(method, edit):
    texts, labels = noise(400, length=12)

    assert announced(texts + list(map(edit, texts)), labels * 2, method=method) < 0.58


def test_several_faint_copies_of_each_text_are_one_group():
    texts, labels = noise(400, length=12)
    copies = [edit(text) for edit in (shuffled, misspelled, every_other_word) for text in texts]

    assert announced(texts + copies, labels * 4) < 0.58


def test_shuffled_copies_are_found_outside_the_sample(monkeypatch):
    monkeypatch.setattr("textnb.classifiers.naive_bayes.tuned.TunedNaiveBayes.budget", Budget(rows=800))
    texts, labels = noise(2000)
    texts, labels = texts + list(map(shuffled, texts)), labels * 2

    assert announced(texts, labels) == announced(texts[::-1], labels[::-1]) < 0.58


def test_texts_that_share_words_by_chance_are_not_related():
    words = np.random.default_rng(0).zipf(1.2, size=(2000, 12)) % 2000
    texts = [" ".join(f"w{word}" for word in row) for row in words]

    assert len(set(Relations.of(Batch(count=2000, texts=texts)).groups)) > 1990


def test_replies_that_quote_a_passage_do_not_raise_the_accuracy_and_get_a_note():
    (texts, labels), (answers, _) = noise(300, length=60), noise(300, seed=1, length=60)
    replies = [
        f"you wrote: {' '.join(text.split()[20:40])} {answer}" for text, answer in zip(texts, answers, strict=True)
    ]

    model = textnb.train(texts + replies, labels * 2)

    assert model.inspect()["held_out_accuracy"] < 0.6
    assert "--group" in model.notes[0] and "--time" in model.notes[0]


def test_many_copies_of_each_text_are_one_group():
    texts, labels = noise(150)

    assert announced([f"{text} v{n}" for n in range(20) for text in texts], labels * 20) < 0.62


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_relatives_outside_the_sample_leave_the_model_too(method, monkeypatch):
    for family in ("tuned.TunedNaiveBayes", "textbook.NaiveBayes"):
        monkeypatch.setattr(f"textnb.classifiers.naive_bayes.{family}.budget", Budget(rows=600))
    texts, labels = noise(4000)
    texts, labels = texts + [f"Re: {text}" for text in texts], labels * 2

    forward, backward = announced(texts, labels, method=method), announced(texts[::-1], labels[::-1], method=method)

    assert forward == backward < 0.58


def test_when_the_relatives_are_too_many_to_keep_fewer_records_are_scored(monkeypatch):
    monkeypatch.setattr("textnb.classifiers.naive_bayes.tuned.TunedNaiveBayes.budget", Budget(rows=600))
    monkeypatch.setattr("textnb.engine.related.second_pass.MOST", Budget(rows=900))
    texts, labels = noise(2000)

    model = textnb.train([f"{text} v{n}" for n in range(4) for text in texts], labels * 4)

    assert 200 < len(model.state.held_out) < 500
    assert model.inspect()["held_out_accuracy"] < 0.6


def test_a_template_that_a_whole_class_follows_is_no_leak():
    templates = {
        "a": "your order number {} has been shipped to you today",
        "b": "we could not charge card {} so pay us now",
    }
    labels = list("ab" * 100)

    assert announced([templates[label].format(n) for n, label in enumerate(labels)], labels) > 0.99


def test_max_fpr_holds_when_every_text_is_forwarded():
    (texts, labels), (new, _) = noise(1000), noise(3000, seed=1)
    model = textnb.train(texts + [f"Re: {text}" for text in texts], labels * 2)

    assert model.predict(new, positive="a", max_fpr=0.05).count("a") < 0.06 * len(new)


def test_max_fpr_counts_groups_and_not_copies():
    texts, labels = noise(80)
    model = textnb.train([f"{text} v{n}" for n in range(5) for text in texts], labels * 5)

    with pytest.raises(textnb.TextNBError, match="the model has 40"):
        model.predict(texts, positive="a", max_fpr=0.05)


def authored(count, authors):
    """Each author has one label and a signature, and says nothing else of use."""
    texts, _ = noise(count)
    names = [f"author{number % authors}" for number in range(count)]
    labels = ["ab"[number % authors % 2] for number in range(count)]
    return {"text": list(map("{} {}".format, texts, names)), "label": labels, "author": names}


@pytest.mark.parametrize("method", TEXT_METHODS)
def test_the_users_groups_are_held_out_whole(method):
    data = authored(600, 60)

    assert announced(data, "label", text="text", group="author", method=method) < 0.62


def test_a_group_leaves_whole_even_if_little_of_it_is_in_the_sample(monkeypatch):
    monkeypatch.setattr("textnb.classifiers.naive_bayes.tuned.TunedNaiveBayes.budget", Budget(rows=600))
    data = authored(6000, 200)

    assert announced(data, "label", text="text", group="author") < 0.6
    assert announced({"text": data["text"], "label": data["label"]}, "label", text="text") > 0.9


@pytest.mark.parametrize("method", ["auto", "lda"])
@pytest.mark.parametrize("groups", [["ann"] * 100, list("xy" * 50)])
def test_groups_that_leave_no_class_anything_to_learn_from_are_refused(method, groups):
    with pytest.raises(textnb.TextNBError, match="each class in one group"):
        textnb.train(*noise(100), group=groups, method=method)


def test_a_class_that_lies_in_one_group_gets_a_note():
    model = textnb.train(*noise(100), group=["ann" if n % 2 else f"author{n}" for n in range(100)])

    assert any("one --group" in note and note.endswith("'b'") for note in model.notes)


@pytest.mark.parametrize("run", [textnb.train, textnb.make_report])
def test_training_and_the_report_agree_on_whether_any_later_record_is_new(run):
    data = authored(200, 20) | {"day": list(range(200))}
    options = {"text": "text", "group": "author", "time": "day", "jobs": 1}

    with pytest.raises(textnb.TextNBError, match="leave out --time or --group"):
        run(data, "label", **options)
    data["author"][110:150] = [f"newcomer{n % 10}" for n in range(40)]
    run(data, "label", **options)


def test_one_example_of_each_class_is_allowed_if_the_labels_are_names_and_not_ids(tmp_path):
    texts, _ = noise(12)
    names = [f"{verb}_{noun}" for verb in ("lost", "new", "block") for noun in ("card", "pin", "phone", "account")]

    def trained(labels):
        (tmp_path / "one.csv").write_text("\n".join(["text,intent_name", *map("{},{}".format, texts, labels)]))
        return textnb.train(textnb.read(tmp_path / "one.csv", text="text", label="intent_name"))

    assert trained(names).predict(texts) == names
    for ids in ([f"T-{n}" for n in range(12)], range(12), [f"{name}@example.org" for name in names]):
        with pytest.raises(textnb.TextNBError, match="holds ids"):
            trained(ids)


def test_equal_rows_of_one_customer_leave_together():
    random = np.random.default_rng(0)
    customers = np.arange(1500) % 150
    data = {name: random.choice(list("uvwxyz"), 150)[customers] for name in "pqr"}
    data |= {"label": customers % 2, "customer": customers}

    assert announced(data, "label", features=list("pqr"), group="customer", method="knn") < 0.65
    assert announced(data, "label", features=list("pqr"), method="knn") > 0.75


@pytest.mark.parametrize("method", ["auto", "multinomial", "blend", "lda"])
def test_with_times_the_accuracy_is_that_on_later_records(method):
    texts, labels = noise(800)
    # The word that gives the label away changes with each tenth of the records.
    texts = [
        f"{text} {label}{n // 80} {label}x{n // 80}" for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    data = {"text": texts, "label": labels, "day": list(range(800))}

    timeless = announced(texts, labels, method=method)

    assert timeless > announced(data, "label", text="text", time="day", method=method) + 0.2


def rows(count=400, columns=6):
    return np.random.default_rng(0).normal(size=(count, columns)).round(3), np.arange(count) % 2


def table(values):
    return {f"x{at}": column for at, column in enumerate(values.T)}


def jittered(values):
    return values + np.random.default_rng(1).normal(scale=0.02, size=values.shape)


def one_cell_changed(values):
    random = np.random.default_rng(1)
    return np.where(np.arange(6) == random.integers(6, size=(len(values), 1)), random.normal(size=values.shape), values)


@pytest.mark.parametrize("edit", [np.copy, jittered, one_cell_changed])
@pytest.mark.parametrize("method", TABLE_METHODS)
def test_copies_of_measurements_do_not_raise_the_accuracy(method, edit):
    values, labels = rows()

    assert announced(table(np.vstack([values, edit(values)])), np.tile(labels, 2), method=method) < 0.6


def two_cells_blanked(values):
    return np.vstack([values, np.where(np.arange(6) < 2, np.nan, values)])


def joined_to_two_columns(values):
    return np.hstack([np.vstack([values, values]), np.random.default_rng(1).normal(size=(2 * len(values), 2))])


def jittered_unevenly(values):
    noise = np.random.default_rng(1).normal(size=values.shape)
    return np.vstack([values, values + noise * [0.04, 0.04, 0.04, 0.04, 0.04, 0.3]])


@pytest.mark.parametrize("doubled", [two_cells_blanked, joined_to_two_columns, jittered_unevenly])
@pytest.mark.parametrize("method", ["tan", "knn"])
def test_fainter_copies_of_rows_do_not_raise_the_accuracy(method, doubled):
    values, labels = rows(600)

    assert announced(table(doubled(values)), np.tile(labels, 2), method=method) < 0.57


@pytest.mark.parametrize("columns", [2, 3, 6])
@pytest.mark.parametrize("seed", range(5))
def test_independent_rows_are_not_related(columns, seed):
    random = np.random.default_rng(seed)

    for values in (random.random((1000, columns)), random.integers(150, size=(1000, columns + 1))):
        assert len(set(Relations.of(Batch(count=1000, features=table(values))).groups)) > 990


def test_the_many_rows_of_one_shop_are_not_copies():
    random = np.random.default_rng(0)
    shops = np.arange(1000) % 100
    values = np.hstack([random.normal(size=(100, 6))[shops], random.normal(size=(1000, 2))])

    assert announced(table(values), shops % 2, method="knn") > 0.8


@pytest.mark.parametrize("method", [*TABLE_METHODS, "tan", "lda", "categorical"])
def test_held_out_rows_with_every_cell_missing_have_no_evidence_as_new_ones_have_none(method):
    data = {"region": [None, "Europe", "Asia"] * 60, "label": list("abb" * 60)}

    model = textnb.train(data, "label", features=["region"], method=method)

    right = np.mean(np.array(model.predict({"region": data["region"]})) == data["label"])
    assert model.inspect()["held_out_accuracy"] == pytest.approx(right, abs=0.01)


@pytest.mark.parametrize("method", [*TEXT_METHODS, "kernel"])
def test_held_out_texts_with_no_words_have_no_evidence(method):
    texts = [f"{text} {text.split()[0]}x same" for text in noise(120)[0]] + [" " * n for n in range(1, 61)]

    model = textnb.train(texts, ["b"] * 120 + ["a"] * 60, method=method)

    assert np.count_nonzero(~model.state.held_out.evidence) >= 60


@pytest.mark.parametrize("method", TABLE_METHODS)
def test_held_out_rows_with_some_cells_missing_are_scored_as_new_ones_are(method):
    values = np.random.default_rng(0).normal(size=(1600, 3))
    labels = np.arange(1600) % 2
    values[:, 0] = np.where(labels, np.nan, np.sign(values[:, 0]) * 5 + values[:, 0])

    model = textnb.train(table(values[:800]), labels[:800], method=method)

    right = np.mean(np.array(model.predict(table(values[800:]))) == labels[800:])
    assert model.inspect()["held_out_accuracy"] == pytest.approx(right, abs=0.07)


@pytest.mark.parametrize("edit", [np.copy, jittered])
def test_copies_of_vectors_do_not_raise_the_accuracy(edit):
    values, labels = rows(columns=50)

    assert announced(np.vstack([values, edit(values)]), np.tile(labels, 2)) < 0.6


def test_near_copies_of_rows_are_found_outside_the_sample(monkeypatch):
    monkeypatch.setattr("textnb.classifiers.columns.base.ColumnClassifier.budget", Budget(rows=1000))
    values, labels = rows(2000)

    assert announced(table(np.vstack([values, jittered(values)])), np.tile(labels, 2), method="knn") < 0.6


@pytest.mark.parametrize("method", ["auto", "knn", "logistic", "qda"])
def test_equal_rows_of_a_few_categories_are_separate_observations(method):
    towns = np.random.default_rng(0).integers(30, size=900)
    columns = {"town": [f"t{town}" for town in towns], "region": [f"r{town // 6}" for town in towns]}

    assert announced(columns, towns % 2, method=method) > 0.95


@pytest.mark.parametrize("method", ["lda", "qda", "gaussian"])
def test_the_units_of_a_tables_columns_change_no_probability(method):
    values, labels = rows()
    values += labels[:, None] / 2

    plain, converted = (
        textnb.train(table(each), labels, method=method).predict_proba(table(each))
        for each in (values, values * [2, 2, 2.54, 1, 1, 1000])
    )

    np.testing.assert_allclose(converted, plain, atol=1e-4)


@pytest.mark.parametrize("edit", ["Re: {}".format, one_word_changed])
@pytest.mark.parametrize("method", ["auto", "multinomial", "lda"])
def test_learning_near_copies_of_earlier_records_does_not_raise_the_accuracy(method, edit):
    (texts, labels), (new, _) = noise(1000), noise(250, seed=1)

    model = textnb.train(texts, labels, method=method).learn(new + list(map(edit, texts[:200])), labels[:450])

    assert model.inspect()["held_out_accuracy"] < 0.57


def test_learning_only_near_copies_gives_no_scores_and_says_so():
    texts, labels = noise(400)

    model = textnb.train(texts, labels).learn([f"Re: {text}" for text in texts], labels)

    assert len(model.state.held_out) == 400
    assert "near copies" in " ".join(model.notes)
