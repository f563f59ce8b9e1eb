import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import textnb
from textnb.cli import main
from textnb.readers.from_python import as_batch

GOLF = Path(__file__).parents[3] / "corpora" / "golf.csv"
COUNTING = [
    {"method": "categorical"},
    {"method": "mixed"},
    {"method": "tan"},
    {"method": "network", "edges": "x->label->a,x->a"},
]
EVERY = [*COUNTING, {"method": "knn"}, {"method": "kernel"}, {"method": "auto"}]
by_method = {"ids": lambda settings: settings["method"]}


def cli(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def people(count, seed=0):
    rng = np.random.default_rng(seed)
    classes = rng.integers(0, 3, count)
    table = {
        "a": np.array(["Red", "Green", "Blue", "Grey", None])[(classes + rng.geometric(0.6, count)) % 5].tolist(),
        "x": [None if rng.random() < 0.1 else round(value, 2) for value in rng.normal(2 * classes).tolist()],
        "flag": (rng.random(count) < 0.2 + 0.3 * classes).tolist(),
    }
    return table, np.array(list("pqr"))[classes].tolist()


def part(table, labels, rows):
    return {name: [cells[row] for row in rows] for name, cells in table.items()}, [labels[row] for row in rows]


def test_the_golf_example_is_explained_with_the_textbooks_numbers(tmp_path):
    model, day = tmp_path / "golf.tnb", tmp_path / "day.csv"
    day.write_text("outlook,temp,humidity,windy\nSunny,hot,high,FALSE\n")
    cli("train", GOLF, "--label", "play", "--features", "all", "--method", "categorical", "--alpha", 0, "-o", model)

    shown = cli("classify", "-m", model, day, "--explain", "--format", "table")

    for figure in (5 / 14, 4 / 5, 2 / 9, 0.018286, 0.010582, 0.028868, 0.63343):
        assert f"{figure:.5g}" in shown


def test_categorical_posteriors_are_scikit_learns():
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(0, 5, (300, 4)), rng.integers(0, 3, 300)
    table = dict(zip("abcd", codes.T, strict=True))

    model = textnb.train(table, labels, method="categorical", alpha=0.5)

    assert_allclose(model.predict_proba(table), CategoricalNB(alpha=0.5).fit(codes, labels).predict_proba(codes))


def test_an_empty_cell_is_marginalised_and_an_unseen_category_smoothed():
    model = textnb.train({"a": list("uuvv"), "b": list("sstt")}, list("pppq"), method="categorical")

    empty, unseen, neither = model.predict_proba({"a": ["u", "u", ""], "b": [None, "new", "new"]})

    assert empty[0] / empty[1] == pytest.approx(3 * (3 / 5) / (1 / 3))
    assert unseen[0] / unseen[1] == pytest.approx(3 * (3 / 5) / (1 / 3) * (1 / 5) / (1 / 3))
    assert neither == pytest.approx([0.75, 0.25])


def test_each_column_gets_the_likelihood_that_made_it_unless_told():
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 2, 2000)
    table = {
        "gaussian": rng.normal(9 + classes),
        "exponential": rng.exponential(1 + classes),
        "poisson": rng.poisson(2 + classes),
        "kernel": rng.normal(rng.choice([-3, 3], 2000) * classes),
        "categorical": rng.choice([1, 2, 5, 9], 2000),
    }

    inferred = textnb.train(table, classes, method="mixed").inspect()["likelihoods"]
    told = textnb.train(table, classes, method="mixed", likelihoods={"Kernel": "gaussian"}).inspect()["likelihoods"]

    assert inferred == {name: name for name in table}
    assert told == inferred | {"kernel": "gaussian"}


@pytest.mark.parametrize(
    ("likelihoods", "cause"),
    [
        ({"x": "cauchy"}, "no likelihood 'cauchy'"),
        ({"z": "gaussian"}, "'z', which is not a feature"),
        ({"a": "gaussian"}, "'a' does not hold numbers"),
        ({"x": "poisson"}, "from 0 up"),
    ],
)
def test_a_likelihood_that_cannot_be_is_refused(likelihoods, cause):
    with pytest.raises(textnb.TextNBError, match=cause):
        textnb.train(*people(50), method="mixed", likelihoods=likelihoods)


def test_words_and_columns_add_their_log_likelihoods():
    table, labels = people(60)
    texts = [f"{label} word{row % 4}" for row, label in enumerate(labels[:40] + labels[:20])]
    words = textnb.train(texts, labels, method="multinomial").predict_proba(texts)
    columns = textnb.train(table, labels, method="categorical").predict_proba(table)

    both = textnb.train(table | {"note": texts}, labels, text="note", method="categorical")

    product = words * columns / np.unique(labels, return_counts=True)[1]
    assert_allclose(both.predict_proba(table | {"note": texts}), product / product.sum(1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize("settings", [*COUNTING, {"text": "note"}], ids=str)
def test_edits_equal_retraining_with_new_categories_and_classes(settings, tmp_path):
    table, labels = people(200)
    if "text" in settings:
        table["note"] = [f"{label} word{row % 7}" for row, label in enumerate(labels)]
    late = [row for row in range(200) if labels[row] == "r" or table["a"][row] == "Grey"]
    early, late = part(table, labels, sorted(set(range(200)) - set(late))), part(table, labels, late)
    model = textnb.train(*early, **settings)

    def counts(edited):
        (tmp_path / "m.tnb").unlink(missing_ok=True)
        edited.save(tmp_path / "m.tnb")
        return textnb.load(tmp_path / "m.tnb").state.classifier.score(as_batch(table, columns=columns)).values

    columns = model.state.inputs.columns
    before, whole = counts(model), counts(textnb.train(table, labels, like=model))
    assert_allclose(counts(textnb.merge([model, textnb.train(*late, like=model)])), whole, rtol=1e-6)
    assert_allclose(counts(model.learn(*late)), whole, rtol=1e-6)
    assert_allclose(counts(model.forget(*late)), before, rtol=1e-6)
    assert b"grey" not in (tmp_path / "m.tnb").read_bytes().lower()


@pytest.mark.parametrize("settings", EVERY, **by_method)
def test_a_table_gives_one_result_in_any_format_and_order(settings, tmp_path):
    table, labels = people(90)
    header, rows = [*table, "label"], list(zip(*table.values(), labels, strict=True))
    (tmp_path / "t.jsonl").write_text("\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows))
    with (tmp_path / "t.csv").open("w", newline="") as file:
        written = [
            [f" {a or 'NA'}", f"{x}".replace(".", ",").replace("None", ""), str(flag).upper(), y]
            for a, x, flag, y in rows[::-1]
        ]
        csv.writer(file, delimiter=";").writerows([header, *written])
    book = openpyxl.Workbook()
    for row in [header, *rows]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")

    results = [
        textnb.train(textnb.read(tmp_path / name, features="all", label="label"), **settings).predict_proba(table)
        for name in ("t.jsonl", "t.csv", "t.xlsx")
    ]

    assert_allclose(results[1:], results[:1] * 2, atol=1e-5)
    assert np.mean(np.array(list("pqr"))[results[0].argmax(axis=1)] == labels) > 0.7


@pytest.mark.parametrize("settings", EVERY, **by_method)
def test_tiny_tables_with_useless_columns_train_and_explain(settings):
    table = {"a": list("uuvv"), "x": [0.1, 0.2, 5.1, 5.3], "same": [0.1] * 4, "empty": [None] * 4}
    model = textnb.train(table, list("ppqq"), **settings)

    explanation = model.explain({"a": "v", "x": 5.2, "same": 0.1, "empty": None})

    assert model.predict(table) == list("ppqq")
    assert np.isfinite(model.predict_proba({"a": ["w"], "x": [1e90], "same": [7], "empty": ["1"]})).all()
    assert model.classify(dict.fromkeys(table, (None,))).status == ["no-evidence"]
    assert {share.term.partition("=")[0] for share in explanation.evidence} >= {"a"}


def test_knn_predicts_as_scikit_learn_does_on_standardised_columns():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(600, 3)) * [1, 1000, 0.01] + [0, 0, 1e6], rng.integers(0, 2, 400)

    model = textnb.train(dict(zip("abc", rows[:400].T, strict=True)), labels, method="knn", neighbours=5)

    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(5)).fit(rows[:400], labels)
    assert model.predict(dict(zip("abc", rows[400:].T, strict=True))) == peer.predict(rows[400:]).tolist()


@pytest.mark.parametrize("method", ["auto", "knn", "kernel"])
def test_a_shape_that_no_gaussian_has_is_learned_and_announced_honestly(method):
    rows = np.random.default_rng(0).uniform(0, 3, (2000, 2))
    labels = rows.astype(int).sum(axis=1) % 2

    model = textnb.train({"u": rows[:800, 0], "v": rows[:800, 1]}, labels[:800], method=method)

    accuracy = np.mean(model.predict({"u": rows[800:, 0], "v": rows[800:, 1]}) == labels[800:])
    assert accuracy > 0.9
    assert model.inspect()["held_out_accuracy"] == pytest.approx(accuracy, abs=0.03)


@pytest.mark.parametrize("method", ["categorical", "tan", "auto", "knn"])
def test_equal_rows_are_separate_observations(method):
    rng = np.random.default_rng(0)
    table = {"a": rng.choice(["u", "v"], 3000), "b": rng.choice(["s", "t"], 3000)}
    labels = (table["a"] == "u") ^ (rng.random(3000) < 0.1)

    model = textnb.train(table, labels, method=method)

    assert model.inspect()["held_out_accuracy"] == pytest.approx(0.9, abs=0.02)
    assert model.predict_proba({"a": ["u"], "b": ["s"]})[0, 1] == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("method", ["categorical", "tan"])
def test_rows_that_recur_by_chance_promise_nothing(method):
    rng = np.random.default_rng(0)
    table = {"sender": np.char.add("u", rng.integers(0, 15_000, 30_000).astype(str))}

    model = textnb.train(table, rng.integers(0, 2, 30_000), method=method)

    assert model.inspect()["held_out_accuracy"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("settings", COUNTING, **by_method)
def test_a_model_can_forget_everything_and_start_again(settings):
    table, labels = people(60)
    model = textnb.train(table, labels, **settings)
    before = model.predict_proba(table)

    assert model.forget(table, labels).inspect()["documents"] == 0
    assert_allclose(model.learn(table, labels).predict_proba(table), before)


@pytest.mark.parametrize("method", ["mixed", "tan", "knn"])
def test_workers_and_a_sample_smaller_than_the_data_change_nothing(method, tmp_path, monkeypatch):
    monkeypatch.setattr("textnb.engine.workers.BYTES_PER_WORKER", 100_000)
    monkeypatch.setattr("textnb.classifiers.columns.passes._HELD_BYTES", 0)
    table, labels = people(70_000)
    pd.DataFrame(table | {"label": labels}).sort_values("label").to_csv(tmp_path / "t.csv", index=False)
    queries, _ = people(200, seed=1)

    shared = textnb.train(textnb.read(tmp_path / "t.csv", features="all"), method=method, jobs=2)
    alone = textnb.train(table, labels, method=method, jobs=1)

    assert_allclose(shared.predict_proba(queries), alone.predict_proba(queries), atol=1e-6)


def test_more_neighbours_than_rows_are_noted():
    assert "every record" in textnb.train(*people(50), method="knn", neighbours=51).notes[0]
    assert not textnb.train(*people(50), method="knn", neighbours=5).notes


def test_auto_stops_trying_once_no_method_could_be_better():
    model = textnb.train({"a": list("uv") * 2000}, list("pq") * 2000)

    assert model.notes[0].endswith("(lower is better): mixed 0.000")


def test_how_often_counts_are_added_up_changes_nothing(monkeypatch):
    table, labels = part(*people(600), sorted(range(600), key=people(600)[1].__getitem__))
    at_once = textnb.train(table, labels, method="tan").predict_proba(table)

    monkeypatch.setattr("textnb.data.datasets.PART_BYTES", 1000)
    monkeypatch.setattr("textnb.classifiers.columns.layout._WAITING_BYTES", 0)

    assert_allclose(textnb.train(table, labels, method="tan").predict_proba(table), at_once)


def test_numbers_whose_squares_underflow_give_finite_scores():
    table = {"x": 1e-200 * np.random.default_rng(0).normal(size=40)}

    assert np.isfinite(textnb.train(table, [0, 1] * 20, method="mixed").predict_proba(table)).all()
