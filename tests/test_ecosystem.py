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
