"""Results display in a notebook, become frames, and keep users' text as text."""

import os
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from selectolax.lexbor import LexborHTMLParser

import textnb

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def model(news):
    return textnb.train(*news)


@pytest.fixture
def feed():
    return pd.DataFrame({"text": ["The minister defends the budget", "A software update", ""]}, index=list("cab"))


def test_the_sample_notebook_runs_and_every_result_shows_as_html(corpora, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "corpora").symlink_to(corpora)
    (tmp_path / "docs").mkdir()
    notebook = nbformat.read(corpora.parent / "docs" / "tour.ipynb", as_version=4)

    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path / "docs"}}).execute()

    outputs = [output for cell in notebook.cells if cell.cell_type == "code" for output in cell.outputs]
    outputs = [output for output in outputs if output.output_type != "stream"]  # such as pandas' warnings
    assert len(outputs) >= 6
    assert all(
        "<table" in output["data"]["text/html"] or "<iframe" in output["data"]["text/html"] for output in outputs
    )


@pytest.mark.parametrize("multi_label", [False, True])
def test_labels_terms_and_indexes_stay_text(multi_label):
    labels = [HOSTILE, "plain"] * 3
    texts = [f"{HOSTILE} one", "two"] * 3
    given = [[label] for label in labels] if multi_label else labels
    model = textnb.train(texts, given, multi_label=multi_label, token_pattern=r"\S+")
    series = pd.Series(texts[:1], index=[HOSTILE])

    for shown in (model, model.classify(series), model.explain(texts[0]), model.explain(series)):
        page = LexborHTMLParser(shown._repr_html_())
        assert not page.css("script")
        assert HOSTILE in page.text()


def test_predictions_become_frames_that_keep_the_index(model, feed):
    result = model.classify(feed["text"])

    joined = feed.join(result.to_pandas(probabilities=True))
    polars = model.classify(feed).to_polars()

    assert joined.loc["a", "label"] == "tech"
    assert joined.loc["b", "status"] == "no-evidence"
    np.testing.assert_allclose(joined[["p_politics", "p_tech"]], result.probabilities)
    assert polars["index"].to_list() == list("cab")
    assert polars["label"].to_list() == result.labels


def test_several_records_are_explained_as_each_alone(model, feed):
    alone = [model.explain(text, top=3) for text in feed["text"]]

    for several in (feed, feed["text"], feed["text"].tolist(), iter(feed["text"]), feed.to_dict("records")):
        assert list(map(str, model.explain(several, top=3))) == list(map(str, alone))
    shares = model.explain(feed, top=3).to_pandas().groupby(level=0, sort=False)["share"].sum()
    assert shares.to_dict() == pytest.approx({name: why.log_odds for name, why in zip("cab", alone, strict=True)})
    assert model.explain([]) == []
    assert str(model.explain(feed.assign(label="tech").iloc[0], top=3)) == str(alone[0])


def test_one_row_or_vector_is_told_from_several():
    table = pd.DataFrame({"size": np.arange(40.0) / 3, "colour": ["red", "blue"] * 20})
    labels = ["small"] * 20 + ["large"] * 20
    vectors = np.random.default_rng(0).normal(size=(40, 2)) + np.arange(40)[:, None]
    of_table = textnb.train(table, labels)
    of_vectors = textnb.train(vectors, labels)

    ones = [of_table.explain(row) for row in (table.iloc[0], table.iloc[0].to_dict(), [0.0, "red"])]
    ones += [of_vectors.explain(row) for row in (vectors[0], vectors[0].tolist())]
    many = [of_table.explain(rows) for rows in (table[:2], table[:2].to_dict("list"), table[:2].to_numpy().tolist())]
    many += [of_vectors.explain(rows) for rows in (vectors[:2], vectors[:2].tolist())]

    assert [why.label for why in ones] == ["small"] * 5
    assert list(map(len, many)) == [2] * 5
