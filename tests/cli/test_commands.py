import csv
import io
import json

import click
import pytest

import textnb
from textnb.cli import main


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture
def trained(command_line, corpora):
    return command_line("train", corpora / "news" / "train.csv", "-o", "news.tnb")


@pytest.mark.parametrize("command", [(), *((name,) for name in main.commands)])
def test_every_help_has_an_example(command_line, command):
    text = command_line(*command, "--help").stdout

    assert " ".join(["textnb", *command]) in text.partition("Example")[2]


def test_train_says_what_it_read_chose_and_expects(trained):
    assert not trained.stdout
    for fact in ["260 records", 'text from "text"', "politics 130", "Naive Bayes", "% accuracy"]:
        assert fact in trained.stderr


def test_each_line_gets_one_row_in_order(command_line, trained, monkeypatch):
    monkeypatch.setenv("TEXTNB_MODEL", "news.tnb")

    rows = table(command_line("classify", stdin='The minister, 100% "sure\n\nzzqx\nsoftware update').stdout)

    assert list(rows[0]) == ["id", "label", "probability", "log_odds", "status"]
    assert [(row["id"], row["status"]) for row in rows] == [
        ("1", "ok"),
        ("2", "no-evidence"),
        ("3", "no-evidence"),
        ("4", "ok"),
    ]
    assert (rows[0]["label"], rows[3]["label"]) == ("politics", "tech")


def test_no_input_gives_just_the_header(command_line, trained):
    assert command_line("classify", "-m", "news.tnb", stdin="").stdout == "id,label,probability,log_odds,status\n"


def test_json_lines_have_exact_probabilities_and_evidence(command_line, trained):
    flags = "--format", "jsonl", "--probabilities", "--explain"

    row = json.loads(command_line("classify", "-m", "news.tnb", *flags, stdin="100% software").stdout)

    assert row["id"] == "1"
    assert list(row["probabilities"].values()) == textnb.load("news.tnb").predict_proba(["100% software"])[0].tolist()
    assert row["evidence"][0]["term"] == "software"
    assert row["prior"] + sum(item["share"] for item in row["evidence"]) + row["remainder"] == pytest.approx(
        row["log_odds"]
    )


def test_labels_and_ids_come_out_as_they_went_in(command_line, tmp_path):
    labels = ["World News", "World Cup", "NA", "None", "-1", "5%d"]
    rows = "".join(f"0000{n},{label},this is about word{n} alone\n" for n, label in enumerate(labels))
    (tmp_path / "a.csv").write_text("id,label,text\n" + rows)
    command_line("train", "a.csv", "-o", "m.tnb", "--method", "multinomial")

    out = table(command_line("classify", "-m", "m.tnb", "a.csv").stdout)

    assert [(row["id"], row["label"]) for row in out] == [(f"0000{n}", label) for n, label in enumerate(labels)]


def test_kept_text_stays_text_and_numbers_stay_numbers(command_line, trained, tmp_path):
    cells = ["=1+1", "@SUM(A1)", " +cmd", "-2+3", "-2.5", "+7", 'a,"b"\nc', "%s"]
    records = [{"text": "software", "label": "x", "=note": cell} for cell in cells]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))

    command_line("classify", "-m", "news.tnb", "a.jsonl", "--keep", "all", "-o", "out.csv")

    rows = table((tmp_path / "out.csv").read_text())
    assert [row["'=note"] for row in rows] == ["'" + cell for cell in cells[:4]] + cells[4:]
    assert (rows[0]["label"], rows[0]["input_label"]) == ("tech", "x")


def test_escape_sequences_are_shown_not_sent(command_line, write_jsonl):
    data = write_jsonl("a.jsonl", ["red \x1b[2J", "blue \x9b2J"], ["a\x1b]0;x\x07", "b"])

    results = [
        command_line("train", data, "-o", "m.tnb"),
        command_line("inspect", "-m", "m.tnb"),
        command_line("classify", "-m", "m.tnb", data, "--format", "table", "--explain", "--probabilities"),
    ]

    for result in results:
        assert "\\u001b]0;x" in result.output
        assert not set("\x1b\x07\x9b") & set(result.output)


def test_spellings_of_a_label_are_one_class_unless_exact(command_line, write_jsonl):
    texts, labels = ["a", "b", "c", "d", "e"], ["spam", "Spam", "spam ", "spam", "ham"]
    data = write_jsonl("a.jsonl", texts, labels)

    assert "are one class, 'spam'" in command_line("train", data, "-o", "m.tnb").stderr
    command_line("learn", "-m", "m.tnb", write_jsonl("b.jsonl", ["f"], ["HAM"]))
    command_line("train", data, "-o", "exact.tnb", "--exact-labels")

    assert textnb.load("m.tnb").label_counts == {"ham": 2, "spam": 4}
    assert textnb.load("exact.tnb").labels == textnb.train(texts, labels).labels == ["Spam", "ham", "spam", "spam "]


def test_whole_numbers_are_the_same_labels_with_or_without_a_point(command_line, write_jsonl):
    command_line("train", write_jsonl("a.jsonl", "ab", ["1.0", "2.5"]), "-o", "m.tnb")

    command_line("learn", "-m", "m.tnb", write_jsonl("b.jsonl", "cd", ["1", "2.5"]))

    assert textnb.load("m.tnb").label_counts == {"1.0": 2, "2.5": 2}


@pytest.mark.parametrize("name", ["out.xlsx", "out.tsv", "out.json", "other.tnb"])
def test_an_output_named_for_a_format_that_is_not_written_is_refused(command_line, trained, name):
    assert ".csv" in command_line("classify", "-m", "news.tnb", "-o", name, stdin="a", code=2).stderr


def test_a_dash_is_standard_output_and_never_a_file(command_line, trained, tmp_path):
    assert table(command_line("classify", "-m", "news.tnb", "-o", "-", stdin="software").stdout)[0]["label"] == "tech"
    command_line("export", "-m", "news.tnb", "-o", "-", code=2)
    assert not (tmp_path / "-").exists()


@pytest.mark.parametrize("call", [("train", "b.jsonl"), ("merge", "news.tnb"), ("export", "-m", "news.tnb")])
def test_a_model_replaces_only_a_model(command_line, trained, write_jsonl, call):
    data, _ = (write_jsonl(name, "ab", "xy") for name in ("a.jsonl", "b.jsonl"))
    before = data.read_bytes()

    assert "is not a model" in command_line(*call, "-o", data, code=2).stderr

    assert data.read_bytes() == before
    for _ in range(2):
        command_line(*call, "-o", "model.bin")


def test_a_text_given_as_a_file_is_told_how_to_pipe(command_line, trained, tmp_path):
    (tmp_path / "my notes").write_text("text,id\nthe software update is out,1\n")

    assert "echo TEXT" in command_line("classify", "-m", "news.tnb", "The vote is today.", code=1).stderr
    assert "tech" in command_line("classify", "-m", "news.tnb", "my notes").stdout


def test_empty_labels_and_lone_examples_are_noted(command_line, write_jsonl):
    notes = command_line("train", write_jsonl("a.jsonl", "abcde", ["x", "", "x", None, "y"]), "-o", "m.tnb").stderr

    assert "skipped 2 records with no label: records 2, 4" in notes
    assert "only one example of 'y'" in notes


@pytest.mark.parametrize(
    ("content", "flags", "code", "cause"),
    [
        ('{"text":"a","label":"x"}\n{"text":"b","label":"y"}\n{"text":', [], 1, "a.jsonl, line 3"),
        ('{"text":"a","label":"x"}\n{"text":"b","label":"x"}', [], 1, "only one class, 'x'"),
        ("".join(f'{{"text":"a b","n":{n}}}\n' for n in range(50)), ["--label", "n"], 1, '"n" has 50 different'),
        ("".join(f'{{"text":"a b","n":{n}}}\n' for n in range(11_000)), ["--label", "n"], 1, '"n" has over 10,000'),
        (None, [], 1, "a.jsonl"),
        ('{"text":"a","label":"x"}', ["--alpha", "-1"], 2, "--alpha"),
        ('{"text":"a","label":"x"}', ["--shrinkage", "0"], 2, "does not apply to --method auto"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_training_is_one_message_and_leaves_the_old_model(command_line, tmp_path, content, flags, code, cause):
    (tmp_path / "m.tnb").write_text("old")
    if content:
        (tmp_path / "a.jsonl").write_text(content)

    message = command_line("train", "a.jsonl", "-o", "m.tnb", *flags, code=code).stderr

    assert cause in message
    assert len(message.splitlines()) <= 2
    assert (tmp_path / "m.tnb").read_text() == "old"


def test_a_failed_classify_leaves_the_old_output(command_line, trained, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text":"a"}\n' * 100_000 + "{broken\n")
    (tmp_path / "out.csv").write_text("old")

    command_line("classify", "-m", "news.tnb", "a.jsonl", "-o", "out.csv", code=1)

    assert (tmp_path / "out.csv").read_text() == "old"


def test_learn_relabel_forget_and_merge(command_line, trained, write_jsonl):
    def counts(name):
        classes = json.loads(command_line("inspect", "-m", name, "--format", "json").stdout)["classes"]
        return {label: facts["documents"] for label, facts in classes.items()}

    command_line("learn", "-m", "news.tnb", write_jsonl("a.jsonl", ["late goal", "cup final"], ["sport", "tech"]))
    command_line("learn", "-m", "news.tnb", "--relabel", write_jsonl("b.jsonl", ["cup final"], ["sport"]))
    assert counts("news.tnb") == {"politics": 130, "sport": 2, "tech": 130}
    assert "learned as 'sport'" in command_line("forget", "-m", "news.tnb", "a.jsonl", code=1).stderr
    command_line("forget", "-m", "news.tnb", "b.jsonl")
    command_line("train", "a.jsonl", "--like", "news.tnb", "-o", "other.tnb")
    command_line("merge", "news.tnb", "other.tnb", "-o", "news.tnb")
    assert counts("news.tnb") == {"politics": 130, "sport": 2, "tech": 131}


def test_the_model_is_not_written_over_its_own_data(command_line, write_jsonl, news):
    data = write_jsonl("a.jsonl", *news)

    assert "also an input" in command_line("train", data, "-o", data, code=2).stderr


def options_of_one_value():
    for command in main.commands.values():
        for option in command.params:
            if isinstance(option, click.Option) and not option.multiple and not option.is_flag:
                yield pytest.param(command.name, option.opts[-1], id=f"{command.name} {option.opts[-1]}")


@pytest.mark.parametrize(("command", "flag"), list(options_of_one_value()))
def test_an_option_given_twice_is_refused_rather_than_overridden(command_line, command, flag):
    result = command_line(command, flag, "1", f"{flag}=2", stdin="", code=3 if command == "filter" else 2)

    assert f"{flag} takes one value, and was given 2 times" in result.stderr


@pytest.mark.parametrize(
    "option", ["--priors=tech=0.2,tech=0.5", "--priors=tech=0.2,Tech=0.5", "--likelihood=x=gaussian,x=poisson"]
)
def test_a_name_given_twice_within_an_option_is_refused(command_line, write_jsonl, news, option):
    assert "twice" in command_line("train", write_jsonl("a.jsonl", *news), "-o", "m.tnb", option, code=2).stderr


def test_a_flag_and_its_opposite_are_refused(command_line):
    assert "takes one value" in command_line("train", "--calibrate", "--no-calibrate", code=2).stderr


def test_the_help_of_train_has_sections_with_the_common_options_first(command_line):
    first, *others = command_line("train", "--help").stdout.partition("Options:")[2].split("\n\n")

    assert all(flag in first for flag in ("--output", "--method", "--unlabelled", "--describe"))
    assert max(section.count("\n  -") for section in [first, *others]) <= 12
