import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import textnb
from textnb import BernoulliNB, ComplementNB, MultinomialNB, TextClassifier, Vectorizer


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [MultinomialNB(), BernoulliNB(), ComplementNB()], ids=repr)
def test_estimators_pass_scikit_learns_checks(estimator):
    assert len(check_estimator(estimator)) > 50


def test_nothing_imports_scikit_learn():
    probe = "import sys; from textnb import *; TextClassifier().fit(['a', 'b'], [0, 1]); print(*sys.modules)"

    assert "sklearn" not in subprocess.check_output([sys.executable, "-c", probe], text=True).split()


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (make_pipeline(Vectorizer(), MultinomialNB()), {"vectorizer__max_features": [3, None]}),
        (TextClassifier(), {"max_features": [3, None]}),
    ],
)
def test_a_grid_search_finds_the_better_setting_and_pickles(news, estimator, grid):
    search = GridSearchCV(estimator, grid, cv=3, n_jobs=2).fit(*news)

    assert list(search.best_params_.values()) == [None]
    assert search.best_score_ > 0.8
    assert (pickle.loads(pickle.dumps(search)).predict_proba(news[0]) == search.predict_proba(news[0])).all()


@pytest.mark.parametrize("estimator", [TextClassifier("multinomial"), make_pipeline(Vectorizer(), ComplementNB())])
def test_scikit_learn_can_calibrate_them(news, estimator):
    assert CalibratedClassifierCV(estimator, cv=3).fit(*news).score(*news) > 0.95


def test_a_clone_is_unfitted(news):
    with pytest.raises(NotFittedError):
        clone(TextClassifier().fit(*news)).predict(["text"])


def test_sample_weights_are_repeats():
    weighted = TextClassifier("multinomial").fit(["a b", "b c", "c d"], [1, 2, 2], sample_weight=[3, 1, 0])
    repeated = TextClassifier("multinomial").fit(["a b"] * 3 + ["b c"], [1, 1, 1, 2])

    np.testing.assert_allclose(weighted.predict_proba(["b c d"]), repeated.predict_proba(["b c d"]))


def test_partial_fit_meets_classes_as_they_come(topics):
    texts, labels = map(np.array, topics(200))
    counts, on_text, on_counts = Vectorizer().fit_transform(texts), TextClassifier("multinomial"), MultinomialNB()

    for label in ["c2", "c0", "c1"]:
        on_text.partial_fit(texts[labels == label], labels[labels == label])
        on_counts.partial_fit(counts[labels == label], labels[labels == label])

    expected = MultinomialNB().fit(counts, labels).predict_proba(counts)
    np.testing.assert_allclose(on_text.predict_proba(texts), expected, atol=1e-9)
    np.testing.assert_allclose(on_counts.predict_proba(counts), expected, atol=1e-9)


@pytest.mark.parametrize(
    "column",
    [iter, tuple, np.array, pd.Series, pd.array, pl.Series, pa.array, lambda values: pa.chunked_array([values])],
)
def test_any_column_will_do(column):
    model = textnb.train(column(["red apple", None, "green pear"]), column([10, 10, 9]))

    labels = model.predict(column(["pear", "apple", None]))

    assert labels == [9, 10, 10]
    assert type(labels[0]) is int


@pytest.mark.parametrize("name", ["text", "review"])
def test_a_frame_of_texts_and_their_labels_is_not_taken_for_categories(news, name):
    frame = pd.DataFrame({name: news[0], "topic": news[1]})

    model = textnb.train(frame, frame.topic)

    assert (model.predict_proba(frame) == textnb.train(*news).predict_proba(news[0])).all()


def test_an_empty_text_is_no_evidence_whatever_a_function_makes_of_it(news):
    model = textnb.train(*news, method="lda", embed=lambda texts: [[len(text), text.count("e") + 1] for text in texts])

    assert model.classify([" ", news[0][0]]).status == ["no-evidence", "ok"]


def test_a_table_can_hold_the_text():
    frame = pd.DataFrame({"title": ["red", "green"], "body": ["apple", None]})

    assert textnb.train(frame, ["a", "b"], text=["title", "body"]).predict(frame[::-1]) == ["b", "a"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: textnb.train(["a", "b"], [1]), "2 records but 1 labels"),
        (lambda: textnb.train(["a", 5], [1, 2]), "must be a string"),
        (lambda: textnb.train(["a", "b"]), "no labels"),
        (lambda: textnb.train([], []), "no labelled records"),
        (lambda: textnb.train(["a", "b"], [["x"], ["y"]]), "multi_label"),
        (lambda: textnb.train(["a", "b"], [1, 2], method="nope"), "no method 'nope'"),
        (lambda: textnb.train(["a", "b"], [1, 2], alfa=1), "no setting 'alfa'"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause):
    with pytest.raises(textnb.TextNBError, match=cause):
        call()


ON_ARRAYS = [textnb.LDA, textnb.QDA, textnb.GaussianNB, textnb.LogisticRegression, MultinomialNB]
FRAME, KINDS = {"a": [1, 2, 8, 9], "b": [7.0, 9.0, 1.0, 2.0]}, ["x", "x", "y", "y"]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("kind", ON_ARRAYS)
def test_columns_in_another_order_are_refused(kind, table):
    model = kind().fit(table(FRAME), KINDS)

    assert list(model.predict(table(FRAME))) == list(model.predict(np.asarray(table(FRAME)))) == KINDS
    with pytest.raises(textnb.TextNBError, match="'b' where fit had 'a'"):
        model.predict(table(dict(reversed(FRAME.items()))))
    assert not hasattr(model.fit(np.asarray(table(FRAME)), KINDS), "feature_names_in_")


def test_a_nullable_columns_gap_is_a_missing_cell():
    frame = pd.DataFrame(FRAME).mask(lambda cells: cells == 8)

    expected = textnb.LDA().fit(frame, KINDS).predict_proba(frame)

    nullable = frame.convert_dtypes()
    np.testing.assert_allclose(textnb.LDA().fit(nullable, KINDS).predict_proba(nullable), expected)


@pytest.mark.parametrize("kind", ON_ARRAYS)
def test_a_missing_label_is_named_as_the_cause(kind):
    with pytest.raises(textnb.TextNBError, match="missing labels"):
        kind().fit(pd.DataFrame(FRAME), pd.Series(["x", None, "y", "y"]))


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("estimator", [TextClassifier(), make_pipeline(Vectorizer(), MultinomialNB())])
def test_a_table_of_one_column_is_its_texts(estimator, table):
    model = clone(estimator).fit(table({"body": ["red apple", "green pear"]}), ["a", "b"])

    assert list(model.predict(table({"body": ["pear", "apple"]}))) == ["b", "a"]
    with pytest.raises(textnb.TextNBError, match="one column of texts"):
        model.predict(table({"title": ["pear"], "body": ["pear"]}))


def test_huge_weights_are_scaled_down():
    weighted = TextClassifier("multinomial").fit(["a", "b"], [1, 2], sample_weight=[3e12, 1e12])

    np.testing.assert_allclose(weighted.predict_proba(["unknown"]), [[0.75, 0.25]])


def test_counts_can_be_damped_without_idf():
    assert Vectorizer(sublinear_tf=True).fit_transform(["a a a"]).toarray().item() == pytest.approx(1 + np.log(3))


def test_a_parameter_set_after_fitting_waits_for_the_next_fit():
    model = textnb.LDA(0.2).partial_fit(pd.DataFrame(FRAME), KINDS).set_params(shrinkage="auto")

    assert model.shrinkage_.sphere == 0.2


def test_a_table_model_takes_rows_however_a_data_frame_gives_them():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"age": [3, 5, 40, 60, 4, 50], "drink": ["milk", "milk", "tea", "tea", "milk", "tea"]})
    labels = ["child", "child", "adult", "adult", "child", "adult"]
    model = textnb.train(table, labels, method="mixed")

    assert model.predict(table.to_numpy()) == model.predict(table.to_numpy().tolist()) == labels
    assert model.explain(table.iloc[2]).label == "adult"
    with pytest.raises(textnb.TextNBError, match="one row"):
        model.predict({"age": 3, "drink": "milk"})
    with pytest.raises(textnb.TextNBError, match="differ in length"):
        model.predict([[3, "milk"], [4]])
