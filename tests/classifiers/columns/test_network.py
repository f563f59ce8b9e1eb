import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import textnb
from textnb.cli import main

GOLF = Path(__file__).parents[3] / "corpora" / "golf.csv"
PARENTS = {"r": "", "w": "r", "c": "r", "h": "wr", "b": "wc"}
EDGES = "r->w, r->c, w->h, r->h, w->b, c->b"


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def golf(folder, edges, *flags):
    flags = "--label", "play", "--features", "all", "--method", "network", "--edges", edges, *flags
    return cli("train", GOLF, "-o", folder / "golf.tnb", *flags)


@pytest.fixture(scope="module")
def weather():
    """Rows, and their joint distribution under the example graph with one added to every count."""
    rng, frame = np.random.default_rng(0), pd.DataFrame()
    for name, parents in PARENTS.items():
        frame[name] = np.where(rng.random(300) < 0.2 + 0.3 * sum(frame[p] == "Yes" for p in parents), "Yes", "No")
    worlds = pd.DataFrame(itertools.product(["No", "Yes"], repeat=5), columns=list(PARENTS))
    chances = np.ones(len(worlds))
    for (row, world), (name, parents) in itertools.product(worlds.iterrows(), PARENTS.items()):
        alike = frame[(frame[list(parents)] == world[list(parents)]).all(axis=1)]
        chances[row] *= ((alike[name] == world[name]).sum() + 1) / (len(alike) + 2)
    return frame, worlds, chances


def enumerated(worlds, chances, target, given):
    fits = np.prod([chances, *(worlds[name].to_numpy() == value for name, value in given.items() if value)], axis=0)
    return {value: fits[worlds[target].to_numpy() == value].sum() / fits.sum() for value in ("No", "Yes")}


@pytest.mark.parametrize("label", ["r", "w", "b"])
def test_queries_and_classification_equal_enumeration(weather, label):
    frame, worlds, chances = weather
    model = textnb.train(frame.drop(columns=label), frame[label], method="network", edges=EDGES)

    for target in PARENTS:
        others = [name for name in PARENTS if name != target]
        cases = [dict(zip(others, values, strict=True)) for values in itertools.product(["No", "Yes", ""], repeat=4)]
        expected = [enumerated(worlds, chances, target, given) for given in cases]
        for given, answer in zip(cases, expected, strict=True):
            assert model.query(target, given) == pytest.approx(answer, abs=1e-12)
        if target == label:
            assert_allclose(model.predict_proba(cases[:-1]), [list(row.values()) for row in expected[:-1]], atol=1e-12)


def test_the_command_line_queries_and_draws_a_network(tmp_path):
    golf(tmp_path, "play -> outlook -> Temp", "--alpha", 0)
    model = "-m", tmp_path / "golf.tnb"

    answer = cli("query", *model, "play", "--given", "OUTLOOK=Sunny ", "--format", "json").stdout

    assert json.loads(answer) == pytest.approx({"no": 0.4, "yes": 0.6})
    assert cli("query", *model, "play", "--given", "play=no").stdout.split() == ["no", "1", "yes", "0"]
    assert '"outlook" -> "temp";' in cli("inspect", *model, "--format", "dot").stdout
    assert json.loads(cli("inspect", *model, "--format", "json").stdout)["tables"]["outlook"]["play=no"]["rainy"] == 0.6


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ("play->temp,temp->windy,windy->play", "cycle, play -> temp -> windy -> play"),
        ("play->play", "cycle"),
        ("play->wind", "'wind', which is not a variable"),
        ("play-", "not an edge"),
        (" ", "needs its graph"),
    ],
)
def test_a_bad_graph_is_refused_with_the_cause(tmp_path, edges, cause):
    result = golf(tmp_path, edges)

    assert result.exit_code and cause in result.stderr
    assert not (tmp_path / "golf.tnb").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rain"], "'rain', which is not a variable"),
        (["play", "--given", "outlook=foggy"], "never 'foggy'"),
        (["play", "--given", "outlook"], "not NAME=VALUE"),
        (["play", "--given", "temp=hot", "--given", "Temp=cool"], "given twice"),
        (["temp", "--given", "play=no", "--given", "outlook=overcast"], "impossible"),
    ],
)
def test_a_bad_query_is_refused_with_the_cause(tmp_path, arguments, cause):
    golf(tmp_path, "play->outlook", "--alpha", 0)

    result = cli("query", "-m", tmp_path / "golf.tnb", *arguments)

    assert result.exit_code and cause in result.stderr


def test_an_impossible_row_is_refused():
    model = textnb.train({"a": list("uv"), "b": list("st")}, list("pq"), method="network", edges="y->a->b", alpha=0)

    with pytest.raises(textnb.TextNBError, match=r"impossible.*a=u, b=t"):
        model.predict({"a": ["u"], "b": ["t"]})


def test_a_table_past_the_limit_is_refused_by_name():
    table = {name: [f"v{row}" for row in range(400)] for name in "abc"}

    with pytest.raises(textnb.TextNBError, match=r"'c'.*past the limit"):
        textnb.train(table, [0, 1] * 200, method="network", edges="a->c,b->c,label->c")


def test_numbers_are_binned_and_can_be_given_as_numbers_or_bins():
    model = textnb.train({"x": np.arange(100) + 0.25}, [0] * 50 + [1] * 50, method="network", edges="label->x", bins=2)

    assert model.query("x", {"label": 1}) == pytest.approx({"<50": 1 / 52, ">=50": 51 / 52})
    assert model.query("label", {"x": "77,5"}) == model.query("label", {"x": ">=50"})
    assert model.query("label", {"x": 1e9})["1"] == pytest.approx(51 / 52)


def test_tan_finds_the_chain_that_made_the_data():
    rng = np.random.default_rng(0)
    labels, table = rng.random(2000) < 0.5, {"a": rng.random(2000) < 0.5}
    for child, parent in zip("cbd", "acb", strict=True):
        table[child] = table[parent] ^ labels ^ (rng.random(2000) < 0.1)

    facts = textnb.train(dict(sorted(table.items())), labels, method="tan").inspect()

    assert {edge for edge in facts["edges"] if not edge.startswith("label")} == {"a->c", "c->b", "b->d"}
    assert facts["held_out_accuracy"] > 0.95


def test_tan_on_text_sees_pairs_of_terms_and_does_not_flatter_itself():
    rng = np.random.default_rng(0)
    texts = ["good film", "not bad film", "bad film", "not good film"] * 10
    noise = [" ".join(f"w{word}" for word in rng.integers(0, 400, 30)) for _ in range(200)]

    model = textnb.train(texts, ["up", "up", "down", "down"] * 10, method="tan")
    chance = textnb.train(noise, rng.integers(0, 2, 200), method="tan", max_features=40)

    assert model.predict(texts[:4]) == ["up", "up", "down", "down"]
    assert model.classify(["zzqx"]).status == ["no-evidence"]
    assert chance.inspect()["held_out_accuracy"] < 0.62


def test_tan_trains_when_a_fold_leaves_no_terms():
    model = textnb.train(["", "", "foo"], ["a", "b", "a"], method="tan")

    assert list(model.classify(["", "foo"]).status) == ["no-evidence", "ok"]


def test_a_graph_that_leaves_the_label_out_is_noted():
    table, labels = {"a": list("uuvv"), "b": list("sstt")}, list("ppqq")

    assert "no edge names the label" in textnb.train(table, labels, method="network", edges="a->b").notes[0]
    assert not textnb.train(table, labels, method="network", edges="a->label").notes


def test_an_open_bin_reads_as_an_inequality():
    model = textnb.train({"age": [1.5, 2.5, 8.5, 9.5]}, list("ppqq"), method="network", edges="age->label")

    assert list(model.inspect()["tables"]["label"]) == ["age<6", "age>=6"]
