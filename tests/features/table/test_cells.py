import pickle

import pytest
from click.testing import CliRunner

import textnb
from textnb.cli import main
from textnb.data.digests import DIGEST_RULE, digests_of, identified
from textnb.data.records import Batch
from textnb.errors import BadCellError
from textnb.features.table.cells import locating_bad_cells
from textnb.features.table.schema import Schema
from textnb.readers.from_python import as_dataset


def digests(**table):
    return digests_of(Batch(count=len(table["x"]), features=table)).tolist()


@pytest.mark.parametrize(
    "table",
    [
        {"x": ["1.000", "1", "2,5"], "y": ["7", "7", "7"]},
        {"x": ["1,000", "1", "2.5"], "y": ["7", "7", "7"]},
        {"x": ["1.000", "1", "3"], "y": ["7", "7", "0,5"]},
    ],
)
def test_a_thousand_is_no_copy_of_one(table):
    assert digests(**table)[:2] == digests(x=[1000, 1], y=[7, 7])


def test_a_row_alone_is_read_by_the_decimal_mark_of_training():
    table = {"x": ["1.000", "-", "2,5"]}
    alone = as_dataset({"x": table["x"][:2]})

    read = identified(alone, DIGEST_RULE, Schema.infer(table)).collect()

    assert digests_of(read).tolist() == digests(**table)[:2]


def test_a_bad_cell_is_placed_among_all_the_records(monkeypatch):
    monkeypatch.setattr("textnb.data.datasets.PART_BYTES", 100)
    data = as_dataset({"x": [*range(70), "12o", 5]})

    with pytest.raises(textnb.TextNBError, match=r"record 71: column 'x' .* '12o' is not"), locating_bad_cells(data):
        Schema.infer(table := data.collect().features).numbers(table)


def test_a_bad_cell_comes_back_whole_from_a_worker():
    error = BadCellError("x", "12o", "is not a number")

    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize("method", ["categorical", "tan"])
@pytest.mark.parametrize(("trained", "asked"), [([True, False], [1, 0]), ([1, 0], ["TRUE", "FALSE"])])
def test_a_flag_may_be_written_as_a_number_or_a_word(method, trained, asked):
    model = textnb.train({"flag": trained * 10}, ["on", "off"] * 10, method=method)

    assert model.predict({"flag": asked}) == ["on", "off"]


def test_a_table_with_no_cell_filled_is_no_traceback():
    table, labels = {"x": [None] * 4}, list("abaa")

    assert textnb.train(table, labels).predict({"x": ["new"]}) == ["a"]
    with pytest.raises(textnb.TextNBError, match="every feature cell is empty"):
        textnb.train(table, labels, method="lda")


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def ages(tmp_path):
    """Write a table in which line 44 has the given age."""

    def write(age):
        rows = [f"{age if row == 41 else 20 + row},{'uv'[row % 2]},{'pq'[row > 30]}" for row in range(60)]
        (path := tmp_path / f"{len(age)}.csv").write_text("\n".join(["age,sex,label", "", *rows]))
        return path

    return write


@pytest.mark.parametrize("command", ["train", "classify", "learn", "report", "report -m"])
def test_every_command_names_the_line_of_a_bad_cell(command, ages, tmp_path):
    model, bad = tmp_path / "m.tnb", ages("40+")
    cli("train", ages("40"), "--method", "mixed", "-o", model)
    flags = {"train": ["--features", "all", "-o", model], "report": ["--features", "all"]}.get(command, ["-m", model])

    result = cli(command.split()[0], bad, *flags)

    assert result.exit_code == 1
    assert f"{bad}, line 44: column 'age' holds numbers, but '40+' is not a number" in result.stderr


def test_a_report_takes_a_column_that_is_called_categorical_as_it_is(ages):
    result = cli("report", ages("40+"), "--method", "mixed", "--likelihood", "age=categorical")

    assert result.exit_code == 0, result.output
    assert "on 60 rows" in result.stdout


@pytest.mark.parametrize("method", ["mixed", "lda"])
def test_a_thousand_is_not_forgotten_in_place_of_one(method):
    model = textnb.train({"x": ["1", "2.000", "2,5", "7,25", "3", "1500"]}, list("pqpqpq"), method=method)

    with pytest.raises(textnb.TextNBError, match="never learned"):
        model.forget({"x": ["1.000"]}, ["p"])
    assert model.learn({"x": ["1.000"]}, ["p"]).forget({"x": [1000]}).forget({"x": ["2.000"]}).records == 5


def test_amounts_with_units_are_pointed_out_and_not_called_ids():
    table = {"weight": [f"{row}.5 kg" for row in range(60)], "kind": ["u", "v"] * 30}

    model = textnb.train(table, ["p", "q"] * 30, method="mixed")

    assert model.notes == ["the cells of 'weight' are taken as categories; if they are amounts, remove their units"]
