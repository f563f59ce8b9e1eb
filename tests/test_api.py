"""What Python callers pass to `train`, `predict` and their kin."""

import os
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import textnb

TEXTS, LABELS = ["red apple", "green pear"], ["a", "b"]


def rows(table):
    return (dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True))


FRAMES = [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, rows]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("table", [{"text": TEXTS, "n": [1, 2]}, {"body": TEXTS}])
def test_a_text_model_finds_the_text_in_a_frame(frame, table):
    assert textnb.train(TEXTS, LABELS).predict(frame(table)) == LABELS


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("by_name", [True, False])
def test_the_column_of_labels_is_never_a_feature(news, frame, by_name):
    model = textnb.train(frame({"review": news[0], "topic": news[1]}), "topic" if by_name else iter(news[1]))

    assert (model.predict_proba(news[0]) == textnb.train(*news).predict_proba(news[0])).all()


def test_labels_from_another_unnamed_frame_cost_no_feature():
    cells = np.random.default_rng(0).normal(size=(200, 2))
    table, labels = pd.DataFrame(cells), pd.DataFrame(cells[:, 0] > 0)[0]

    assert np.mean(textnb.train(table, labels, method="lda").predict(table) == labels) > 0.9


def test_a_column_that_is_dropped_for_its_values_is_named():
    table = {"copy": [0, 1] * 10, "size": list(range(20))}

    assert "'copy' equals the labels" in textnb.train(table, [0, 1] * 10, method="lda").notes[0]
    assert textnb.train(table, "copy", method="lda").notes == []


@pytest.mark.parametrize(
    ("cells", "is_text"),
    [
        ([f"order {n}" for n in range(20)], True),
        (["where is my parcel", "please cancel the order"] * 10, True),
        (["a", "b", None, "c"] * 5, False),
        (["New York", "Paris"] * 10, False),
        ([f"{n},5" for n in range(20)], False),
        (list(range(20)), False),
    ],
)
def test_a_lone_column_is_text_unless_it_holds_numbers_or_categories(cells, is_text):
    model = textnb.train(pd.DataFrame({"x": cells}), pd.DataFrame({"y": LABELS * 10}))

    assert ("strongest_terms" in model.inspect()) == is_text


@pytest.mark.parametrize("column", [list, lambda cells: np.array(cells, dtype=object)])
def test_every_kind_of_missing_value_is_an_empty_text(column):
    assert set(textnb.train(TEXTS, LABELS).classify(column([None, np.nan, pd.NA])).status) == {"no-evidence"}


def test_labels_that_became_floats_are_the_same_classes():
    model = textnb.train(TEXTS, [0, 1]).learn(["ripe pear", "no label"], pd.Series([1, None]))

    assert model.label_counts == {0: 1, 1: 2}
    assert textnb.merge([model, textnb.train(TEXTS, [0.0, 1.0])]).label_counts == {0: 2, 1: 3}
    assert model.forget(["ripe pear"], [1.0]).records == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: textnb.train(TEXTS, set(LABELS)), "not set"),
        (lambda: textnb.train(TEXTS, dict(enumerate(LABELS))), "not dict"),
        (lambda: textnb.train([{"a": 1}, None], LABELS), "named cells"),
        (lambda: textnb.train(Path("a.csv")), "textnb.read"),
        (lambda: textnb.train(zip(TEXTS, LABELS, strict=True)), "a list of their own"),
        (lambda: textnb.train({"text": TEXTS}, "label"), "no column 'label'"),
        (lambda: textnb.train(pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), LABELS), "same name"),
        (lambda: textnb.train(TEXTS, LABELS).predict(None), "not NoneType"),
        (lambda: textnb.train(TEXTS, LABELS).predict(TEXTS, costs=[[0, 1], [1, 0]]), "true label: "),
        (lambda: textnb.train(TEXTS, LABELS).predict(TEXTS, min_confidence="0.9"), "a probability"),
        (lambda: textnb.train(TEXTS, [1, 2**70]).save(os.devnull), "cannot be saved"),
        (lambda: textnb.train(TEXTS, LABELS).frozen(float("nan")), "above 0"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause):
    with pytest.raises(textnb.TextNBError, match=cause):
        call()


def test_a_model_without_terms_says_so():
    assert "knows nothing" in textnb.train(TEXTS, LABELS, token_pattern="zzz").notes[-1]
    assert "knows nothing" not in textnb.train(TEXTS, LABELS).notes[-1]


def test_a_path_stands_for_its_model(tmp_path):
    textnb.train(TEXTS, LABELS, ngrams=3).save(path := tmp_path / "m.tnb")

    assert textnb.merge([path, textnb.train(TEXTS, LABELS, like=path)]).records == 4


def test_a_pickle_holds_nothing_of_a_forgotten_record(tmp_path):
    textnb.train([*TEXTS, "xyzzyplugh"], [*LABELS, "a"]).save(tmp_path / "m.tnb")

    pickled = pickle.dumps(textnb.load(tmp_path / "m.tnb").forget(["xyzzyplugh"]))

    assert b"xyzzyplugh" not in pickled
    assert pickle.loads(pickled).predict(TEXTS) == LABELS


def test_predicting_holds_only_some_of_the_scores_at_once():
    names = [f"w{number}" for number in range(2000)]
    model = textnb.train(names, names, method="multinomial")
    model.predict(names[:1])

    tracemalloc.start()
    labels, peak = model.predict(names * 5), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert labels == names * 5
    assert peak < 8 * len(names) * len(labels) / 2


def test_threads_can_share_a_model(news):
    model, texts = textnb.train(*news), [f"{text} {chr(0x400 + row)}" for row, text in enumerate(news[0])]

    with ThreadPoolExecutor(8) as pool:
        shared = list(pool.map(lambda text: model.predict_proba([text])[0], texts))

    np.testing.assert_allclose(shared, model.predict_proba(texts), atol=1e-6)
