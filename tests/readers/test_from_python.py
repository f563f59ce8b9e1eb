import uuid
from datetime import date

import numpy as np
import pandas as pd
import pyarrow
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import textnb
from textnb.readers.from_python import as_dataset, as_training_data


@pytest.fixture(scope="module")
def frame(topics):
    texts, labels = topics(300, length=4)
    return pd.DataFrame({"text": texts, "label": labels}).sort_values("label", ignore_index=True)


def training(data, labels="label", text=(), **keywords):
    return as_training_data(data, labels, text, needs_features=False, **keywords)


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("id", range(300)),
        ("Unnamed: 0", range(300)),
        ("ticket", np.cumsum(np.random.default_rng(0).integers(1, 6, 300)) + 10_000),
        ("message", [str(uuid.UUID(int=7919**9 * row)) for row in range(300)]),
        ("file", [f"doc {row}.txt" for row in range(300)]),
    ],
)
def test_an_id_changes_nothing_and_is_not_asked_for(frame, name, ids):
    plain = textnb.train(frame, "label", text="text")

    model = textnb.train(frame.assign(**{name: ids}), "label", text="text")

    assert model.expectation == plain.expectation
    assert_array_equal(model.predict_proba(frame["text"]), plain.predict_proba(frame["text"]))
    assert any(repr(name) in note for note in model.notes)


def test_other_columns_beside_a_text_are_named_in_a_note(frame):
    data = training(frame.assign(id=range(300), stars=[1, 2, 3] * 100))

    assert data.columns.features == ("stars",)
    assert any("learns from 'stars'" in note for note in data.notes)


def test_features_can_be_named_or_left_out(frame):
    wide = frame.assign(id=range(300), stars=[1, 2, 3] * 100)

    assert training(wide, text="text", features="id").columns.features == ("id",)
    assert training(wide, features=[]).columns.features == ()
    assert training(wide, features=["stars"]).columns.text == ()
    with pytest.raises(textnb.TextNBError, match="'label' cannot be both"):
        training(wide, features=["label"])


def test_a_lone_column_is_a_feature_even_if_it_counts_the_rows():
    assert training({"x": range(40)}, [0] * 20 + [1] * 20).columns.features == ("x",)


def test_groups_and_times_are_those_of_the_same_file(tmp_path):
    days = [date(2024, 1, 31), None, date(2023, 5, 1)]
    table = {"text": ["a b", "c d", "e f"], "label": list("xyx"), "who": [7, None, 7], "day": days}
    pd.DataFrame(table).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "t.csv").write_text((tmp_path / "t.csv").read_text().replace("7.0", "7"))
    expected = textnb.read(tmp_path / "t.csv", group="who", time="day").collect()
    typed = pd.DataFrame(table).assign(day=pd.to_datetime(days))

    for data in (
        training(table, group="who", time="day"),
        training(typed, group="who", time="day"),
        training(typed, group=typed["who"], time=typed["day"]),
        training(table["text"], table["label"], group=table["who"], time=typed["day"].to_numpy()),
        as_dataset(table, "label", training(table, group="who", time="day").columns),
    ):
        batch = data.collect()
        assert not batch.features
        assert_array_equal(batch.groups, expected.groups)
        assert_array_equal(batch.times, expected.times)
    assert expected.groups[0] == expected.groups[2] != expected.groups[1] == 0


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (["a", "b"], {"group": "who"}, "names a table's column"),
        (["a", "b"], {"time": [1, 2, 3]}, "2 records but 3 times"),
        ({"text": ["a", "b"]}, {"group": "who"}, "no column 'who'"),
    ],
)
def test_a_group_or_time_that_does_not_fit_is_refused(data, keywords, message):
    with pytest.raises(textnb.TextNBError, match=message):
        training(data, ["x", "y"], **keywords)


def test_an_unused_author_is_pointed_out(frame):
    assert "--group author" in training(frame.assign(author=["ann", "bo", "cy"] * 100)).hints[0]


MATRIX = [[1, 0, 0], [0, 1, 1], [0, 0, 0], [1, 1, 0]]
TEXTS = ["late parcel", "bill for login", "hello", "bill for parcel"]


@pytest.mark.parametrize("form", [list, np.array, sparse.csr_matrix, pd.Series, lambda rows: np.array(rows, bool)])
def test_a_matrix_gives_labels_by_position(form):
    model = textnb.train(TEXTS, form(MATRIX))

    assert model.label_counts == {0: 2, 1: 2, 2: 1}
    assert model.forget(TEXTS[:1], form(MATRIX[:1])).label_counts == {0: 1, 1: 2, 2: 1}


def test_lists_of_numbered_labels_are_no_matrix():
    assert as_dataset(["a", "b"], [[0, 1], [0, 1]]).collect().labels == [(0, 1), (0, 1)]
    assert as_dataset(["a", "b"], [[0, 2], [1, 2]]).collect().labels == [(0, 2), (1, 2)]


def test_yes_or_no_columns_give_labels_by_name():
    names = ["shipping", "billing", "login"]
    table = pd.DataFrame(MATRIX, columns=names).assign(text=TEXTS)

    for labels in (names, table.columns[:3], table[names], table[names].astype(bool)):
        model = textnb.train(table, labels)

        assert model.label_counts == {"billing": 2, "login": 1, "shipping": 2}
        assert model.state.inputs.columns.features == ()


def test_a_misspelled_column_of_labels_is_named():
    with pytest.raises(textnb.TextNBError, match="no column 'biling'"):
        training({"text": TEXTS, "login": [0, 1, 0, 0], "billing": [0, 1, 0, 1]}, ["login", "biling"])


def test_labels_that_are_also_names_of_columns_stay_labels():
    table = {"red": [0.5, 0.1], "blue": [0.2, 0.9]}

    assert training(table, ["red", "blue"]).collect().labels == ["red", "blue"]


SCORES = [{"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 1.0}, {"a": 0.0, "b": 1.0}, {"a": True, "b": True}]


@pytest.mark.parametrize(("cells", "counts"), [(MATRIX, {0: 2, 1: 2, 2: 1}), (SCORES, {"a": 2, "b": 3})])
def test_a_named_column_may_hold_vectors_or_scores(cells, counts):
    assert textnb.train(pd.DataFrame({"text": TEXTS, "tags": cells}), "tags").label_counts == counts


def test_scores_that_give_each_record_one_label():
    assert as_dataset(TEXTS[:3], SCORES[:3]).collect().labels == ["a", "b", "b"]


def test_columns_may_go_by_number():
    data = training(pd.DataFrame(zip(TEXTS, "abab", strict=True)), 1, text=0)

    assert (data.collect().texts, data.collect().labels) == (TEXTS, list("abab"))


def test_prodigy_rejects_are_not_learned_from_a_frame():
    data = training({"text": TEXTS, "label": list("abab"), "answer": ["accept", "reject", "ignore", "accept"]})

    assert (data.collect().labels, data.columns.features) == (["a", "b"], ())
    assert data.notes == ['skipped 2 records whose "answer" is not accept']


def test_a_date_that_python_cannot_hold_does_no_harm():
    table = pyarrow.table({"text": TEXTS, "label": list("abab"), "day": pyarrow.array([4_000_000] * 4, "date32")})

    assert training(table, features=[]).collect().texts == TEXTS
