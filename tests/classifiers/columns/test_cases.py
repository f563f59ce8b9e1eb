"""Tables as people really have them: codes, foreign numbers, slips, and rows that look alike."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import textnb
from textnb.classifiers.columns.base import ColumnClassifier
from textnb.engine.sampling import Budget

INPUTS = Path(__file__).parents[2] / "inputs" / "tables"
EDITABLE = ["categorical", "mixed", "tan", "lda"]
EVERY = [*EDITABLE, "qda", "gaussian", "logistic", "knn", "kernel", "auto"]


def trained(name, method="auto"):
    return textnb.train(textnb.read(INPUTS / name, label="label", features="all"), method=method, jobs=1)


def accuracy(model, table, labels):
    return np.mean(np.array(model.predict(table)) == np.array(labels))


@pytest.mark.parametrize("method", EDITABLE)
def test_the_code_1_is_not_forgotten_in_place_of_01(method):
    model = trained("codes.csv", method)

    with pytest.raises(textnb.TextNBError, match="never learned"):
        model.forget([{"code": "1", "size": "big"}], ["a"])
    assert model.forget({"code": ["01", 1], "size": ["BIG", "small"]}, ["a", "a"]).records == 11


@pytest.mark.parametrize("method", EDITABLE)
@pytest.mark.parametrize(
    ("learned", "other"),
    [
        ({"x": "1.10", "y": "u"}, {"x": "1.1", "y": "u"}),
        ({"x": "$5", "y": "u"}, {"x": "5", "y": "u"}),
        ({"x": "1e3", "y": "u"}, {"x": "1000", "y": "u"}),
        ({"x": "-", "y": "u"}, {"x": "", "y": "u"}),
        ({"x": "v", "y": "u"}, {"x": "u", "y": "v"}),
    ],
)
def test_rows_that_are_counted_differently_are_different_rows(method, learned, other):
    rows = [{"x": x, "y": y} for x in "pqr" for y in "st"]
    model = textnb.train([*rows, learned], list("abababa"), method=method)

    with pytest.raises(textnb.TextNBError, match="never learned"):
        model.forget([other], ["a"])
    assert model.forget([learned], ["a"]).records == 6


@pytest.mark.parametrize("method", EDITABLE)
def test_a_number_is_forgotten_however_it_is_written(method):
    model = textnb.train({"x": ["01", "$2.50", "1,000.0", "7", "#DIV/0!", "9.25"]}, list("ababab"), method=method)

    assert model.forget({"x": [1, 2.5, 1000, None]}, list("abaa")).records == 2


def test_a_text_beside_columns_is_part_of_the_row():
    table = {"text": ["late parcel", "wrong bill", "lost parcel", "high bill"], "code": ["01", "x", "1", "y"]}
    model = textnb.train(table, list("abab"), method="mixed")

    for row in ({"text": "late parcel", "code": "1"}, {"text": "lost box", "code": "1"}):
        with pytest.raises(textnb.TextNBError, match="never learned"):
            model.forget([row], ["a"])
    assert model.forget([{"text": "late parcel", "code": "01"}], ["a"]).records == 3


@pytest.mark.parametrize("method", ["auto", "categorical", "lda", "logistic"])
def test_points_among_hundreds_group_thousands(method):
    model = trained("german_prices.csv", method)

    assert model.predict({"preis": ["5000", "300"]}) == ["teuer", "billig"]
    assert model.predict({"preis": ["8.876"]}) == ["teuer"]


@pytest.mark.parametrize("method", EVERY)
def test_na_among_other_codes_is_a_category(method):
    assert trained("regions.csv", method).predict({"region": ["NA", "EU", "APAC"]}) == ["usd", "eur", "jpy"]


def test_na_stays_a_category_in_a_merge_with_a_part_that_had_none():
    large = textnb.train({"region": ["Europe", "Asia"] * 9}, ["eur", "jpy"] * 9, method="mixed")
    small = textnb.train({"region": ["NA", "EU"] * 5}, ["usd", "eur"] * 5, method="mixed")

    merged = textnb.merge([large, small])

    assert merged.predict({"region": ["NA"]}) == ["usd"]
    assert merged.forget({"region": ["NA"]}).records == 27


@pytest.mark.parametrize("method", ["auto", "mixed", "categorical", "logistic"])
@pytest.mark.parametrize("typed", [False, True])
def test_postcodes_are_categories(method, typed):
    frame = pd.read_csv(INPUTS / "postcodes.csv", dtype=None if typed else str).rename(columns={"zip": "area"})

    model = textnb.train(frame[:2400], "label", method=method)

    assert accuracy(model, frame[2400:], frame["label"][2400:]) > 0.9


def test_a_postcode_is_known_without_its_leading_zero():
    model = trained("postcodes.csv", "mixed")
    written, typed = (pd.read_csv(INPUTS / "postcodes.csv", dtype=dtype) for dtype in (str, None))

    assert_allclose(model.predict_proba(typed), model.predict_proba(written))


def test_a_spreadsheet_error_is_missing_in_csv_as_in_a_workbook(tmp_path):
    rows = [["ratio", "kind", "label"], *([row / 4, "uv"[row % 2], "ab"[row > 9]] for row in range(20))]
    rows[3][0] = "#DIV/0!"
    rows[5][1] = "#VALUE!"
    (tmp_path / "t.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")

    files = [textnb.read(tmp_path / name, features="all") for name in ("t.csv", "t.xlsx")]
    models = [textnb.train(data, method="mixed") for data in files]

    assert_allclose(models[0].predict_proba(files[0]), models[1].predict_proba(files[1]))


def measurements(count, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(0, 2, count)
    table = {"x": random.normal(3 * labels).round(1), "y": random.exponential(1 + labels), "z": random.random(count)}
    return table, labels


@pytest.mark.parametrize("method", EVERY)
@pytest.mark.parametrize("wild", [1e15, -9999])
def test_one_wild_cell_has_little_effect(method, wild):
    table, labels = measurements(300)
    clean = textnb.train(table, labels, method=method)
    table["x"][7] = wild

    model = textnb.train(table, labels, method=method)

    assert accuracy(model, *measurements(2000, 1)) > accuracy(clean, *measurements(2000, 1)) - 0.015


@pytest.mark.parametrize("method", ["mixed", "lda", "qda"])
def test_a_wild_cell_is_learned_merged_and_forgotten_exactly(method):
    settings = {"likelihoods": dict.fromkeys("xyz", "gaussian")} if method == "mixed" else {"shrinkage": 0}
    first, second = (textnb.train(*measurements(100, seed), method=method, **settings) for seed in (0, 1))
    asked, _ = measurements(50, 2)
    expected = textnb.merge([first, second]).predict_proba(asked)
    wild = [{"x": 1e15, "y": 1.0, "z": 0.5}]

    second.learn(wild, [0])
    merged = textnb.merge([first, second])

    assert any("'x'" in note and "missing" in note for note in second.notes)
    assert_allclose(merged.predict_proba(asked), expected, atol=0.03)
    assert_allclose(merged.forget(wild, [0]).predict_proba(asked), expected, atol=1e-9)


def test_a_wild_cell_outside_the_sample_has_little_effect(monkeypatch):
    monkeypatch.setattr(ColumnClassifier, "budget", Budget(rows=3_000))
    table, labels = measurements(20_000)
    table["x"][7] = 3_000

    assert accuracy(textnb.train(table, labels, method="mixed"), *measurements(2000, 1)) > 0.92


@pytest.mark.parametrize("method", ["mixed", "lda", "logistic"])
def test_a_far_number_is_evidence_unless_training_had_such_slips(method):
    amounts = np.random.default_rng(0).normal([0] * 90 + [5] * 10)
    labels = [0] * 90 + [1] * 10
    settings = {"likelihoods": {"x": "gaussian"}} if method == "mixed" else {}

    clean = textnb.train({"x": amounts}, labels, method=method, **settings)
    dirty = textnb.train({"x": [999_999, *amounts]}, [0, *labels], method=method, **settings)

    assert clean.classify({"x": [999_999]}).probability[0] > 0.99
    assert dirty.classify({"x": [999_999]}).status == ["no-evidence"]


def test_a_rare_class_far_from_the_rest_is_no_slip():
    table, labels = measurements(300)
    table["y"][:3] = [5000, 6000, 7000]
    labels[:3] = 2

    assert textnb.train(table, labels, method="mixed").predict([{"x": 0, "y": 5500, "z": 0.5}]) == [2]


@pytest.mark.parametrize("method", ["mixed", "categorical", "tan"])
@pytest.mark.parametrize("factor", [2, 1000, 1e-6])
def test_the_units_of_columns_change_nothing(method, factor):
    table, labels = measurements(300)
    table["stars"] = (table["x"] / 2).round().clip(-1, 2) / 2 - 1
    scaled = {name: cells * factor for name, cells in table.items()}

    probabilities = [textnb.train(each, labels, method=method).predict_proba(each) for each in (table, scaled)]

    assert_allclose(*probabilities, atol=0.005)


@pytest.mark.parametrize("method", ["auto", "mixed", "tan", "categorical"])
def test_repeated_measurements_promise_nothing(public_data, method):
    # Versions of pandas parse the last digit differently.
    days = pd.read_csv(public_data / "tables" / "smarket_train.csv").round(6)
    days = days[["Lag1", "Lag2", "Lag3", "Lag4", "Lag5", "Volume", "Direction"]]

    model = textnb.train(pd.concat([days, days]), "Direction", method=method)

    assert model.inspect()["held_out_accuracy"] == pytest.approx(0.5, abs=0.04)


def test_repeating_a_rare_class_does_not_change_the_method(public_data):
    loans = pd.read_csv(public_data / "tables" / "default.csv")
    repeated = pd.concat([loans, *[loans[loans["default"] == "Yes"]] * 9])

    choices = [textnb.train(frame, "default").notes[-1].split(",")[0] for frame in (loans, repeated)]

    assert choices[0] == choices[1]
    assert choices[0].startswith("auto chose")


def test_auto_fits_no_covariance_of_more_columns_than_rows():
    random = np.random.default_rng(0)
    table = {f"x{column}": random.normal(size=30) for column in range(210)}

    (note,) = textnb.train(table, [0, 1] * 15).notes

    assert "logistic" in note
    assert "lda" not in note
    assert "qda" not in note
