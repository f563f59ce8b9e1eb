"""Records that are related to each other must not vouch for each other."""

import numpy as np
import pytest

import textnb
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
