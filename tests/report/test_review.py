import csv
import re

import numpy as np
import pandas as pd
import pytest

import textnb


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_as_a_spreadsheet_might(path, rows):
    """With semicolons, in a code page, and with other line ends, numbers and guards in the cells that people read."""

    def rewritten(cell):
        cell = cell.replace("\r\n", "\n").removeprefix("'").strip()
        return f"{float(cell):.3g}" if re.fullmatch(r"[\d.]+", cell) else cell

    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([list(rows[0]), *(map(rewritten, row.values()) for row in rows)])


@pytest.fixture
def correct(run, tmp_path):
    """Train on a file, write its review, put right the rows that `truth` knows better, and learn them."""

    def loop(data, truth, *options, with_model=False):
        model, todo = tmp_path / "m.tnb", tmp_path / "todo.csv"
        run("train", *data, "-o", model, *options)
        run("report", *data, "--review", todo, *(["-m", model] if with_model else options))
        rows = rows_of(todo)
        save_as_a_spreadsheet_might(todo, [row | {"label": truth(row)} for row in rows])
        run("learn", "-m", model, "--relabel", todo)
        return rows, textnb.load(model)

    return loop


AWKWARD = ["=1+2 ", "@user\r\nsecond line ", "'quoted' 정치 ", "-\x00 ", "long " * 8000]


@pytest.mark.parametrize("with_model", [False, True])
def test_corrected_labels_move_and_leave_the_model_of_the_clean_data(topics, saved, correct, with_model):
    texts, labels = topics(900, signal=0.9, words=20)
    texts[:15:3] = [start + text for start, text in zip(AWKWARD, texts[:15:3], strict=True)]
    wrong = ["b" if row < 15 and row % 3 == 0 else label for row, label in enumerate(labels)]
    data = saved(body=texts, desk=wrong)

    rows, model = correct([data], lambda row: labels[int(row["id"]) - 1], with_model=with_model)

    assert {"1", "4", "7", "10", "13"} <= {row["id"] for row in rows}
    assert model.label_counts == {"a": 300, "b": 300, "c": 300}
    model.forget(texts, labels)  # This fails unless each record is learned once, under its right label.
    shown = {row["id"]: row["body"] for row in rows}
    assert (shown["1"], shown["4"], shown["7"]) == ("'" + texts[0], "'" + texts[3], texts[6])
    assert max(len(cell) for row in rows for cell in row.values()) < 32_767


def test_rows_of_a_table_are_found_again_though_the_spreadsheet_rounds_them(saved, correct):
    labels = ["low", "high"] * 100
    size = np.random.default_rng(0).normal([0, 9] * 100).tolist()
    data = saved(size=size, reason=["007", "x"] * 100, label=["high", "low", *labels[2:]])

    _, model = correct([data], lambda row: labels[int(row["id"]) - 1], "--features", "all", "--method", "mixed")

    assert model.records == 200
    model.forget({"size": size[:2], "reason": ["007", "x"]}, labels[:2])


def test_a_multi_label_record_gains_and_loses_labels(topics, saved, correct):
    texts, classes = topics(300, signal=0.8)
    labels = [{"a": ["x"], "b": ["x", "y"], "c": []}[name] for name in classes]
    data = saved(text=texts, label=[["x", "y"], ["x"], ["x"], *labels[3:]])

    _, model = correct([data], lambda row: ", ".join(labels[int(row["id"]) - 1]) or "(none)", "--multi-label")

    assert (model.records, model.label_counts) == (300, {"x": 200, "y": 100})


def test_a_message_moves_to_the_other_mailbox(topics, tmp_path, correct):
    texts, labels = topics(120, ("ham", "spam"), signal=0.8, words=40)
    boxes = {"ham": "", "spam": ""}
    for number, (text, label) in enumerate(zip(texts, ["spam", *labels[1:]], strict=True)):
        head = f"From a@example.org Mon Jan  1 00:00:00 2024\nFrom: a@example.org\nMessage-ID: <{number}@example.org>"
        boxes[label] += f"{head}\nSubject: news\n\n{text}\n\n"
    for label, content in boxes.items():
        (tmp_path / f"{label}.mbox").write_text(content)

    rows, model = correct([f"{label}={tmp_path / label}.mbox" for label in boxes], lambda row: "ham")

    assert [row["where"] for row in rows] == ["spam.mbox, record 1"]
    assert model.label_counts == {"ham": 60, "spam": 60}


@pytest.fixture
def reviewed_feed(topics, saved, run, tmp_path):
    known, labels = topics(60)
    feed = [*topics(400, seed=1)[0], *known, "", *["any1 any2 any3"] * 50, *(f"any7 any8 any9 n{n}" for n in range(50))]
    run("train", saved("known", text=known, label=labels), "-o", tmp_path / "m.tnb")
    call = "report", "-m", tmp_path / "m.tnb", saved(text=feed), "--review", tmp_path / "todo.csv", "--review-size", 20
    run(*call)
    return call, feed, known


def test_a_feeds_review_is_doubtful_varied_new_and_blank(reviewed_feed, tmp_path):
    _, feed, known = reviewed_feed
    model = textnb.load(tmp_path / "m.tnb")

    rows = rows_of(tmp_path / "todo.csv")

    texts = [row["text"] for row in rows]
    assert texts == [feed[int(row["id"]) - 1] for row in rows]
    assert len(set(texts) - {"", *known}) == 20
    assert sum(text.startswith("any7 any8 any9") for text in texts) <= 2
    assert model.classify(texts).probability.mean() < model.classify(feed[:400]).probability.mean()
    assert [row["suggested"] for row in rows] == model.predict(texts)
    assert {row["label"] for row in rows} == {""}


@pytest.mark.parametrize("filled", [0, 3])
def test_only_rows_that_a_person_filled_in_are_learned(reviewed_feed, tmp_path, run, filled):
    rows = rows_of(todo := tmp_path / "todo.csv")
    save_as_a_spreadsheet_might(todo, [row | {"label": "d" * (at < filled)} for at, row in enumerate(rows)])

    said = run("learn", "-m", tmp_path / "m.tnb", "--relabel", todo).stderr

    assert textnb.load(tmp_path / "m.tnb").records == 60 + filled
    assert f"blank or unchanged: {20 - filled}" in said


def test_an_untouched_suspect_does_not_overrule_its_copies(topics, saved, correct):
    texts, labels = topics(150, signal=0.8)

    rows, model = correct([saved(text=[*texts, texts[0]], label=[*labels, "b"])], lambda row: row["label"])

    assert [(row["id"], row["label"], row["suggested"]) for row in rows] == [("151", "b", "a")]
    assert model.label_counts == {"a": 50, "b": 51, "c": 50}


def test_writing_a_review_again_keeps_what_was_filled_in(reviewed_feed, tmp_path, run):
    call, _, _ = reviewed_feed
    todo, backup = tmp_path / "todo.csv", tmp_path / "todo.csv.bak"
    run(*call)
    assert not backup.exists()
    save_as_a_spreadsheet_might(todo, [row | {"label": "a"} for row in rows_of(todo)])
    filled = todo.read_bytes()

    assert "todo.csv.bak" in run(*call).stderr
    assert backup.read_bytes() == filled


def test_a_damaged_row_is_refused_with_its_place(reviewed_feed, tmp_path, run):
    todo = tmp_path / "todo.csv"
    rows = [row | {"label": "a"} for row in rows_of(todo)]
    rows[4]["textnb_record"] = rows[4]["textnb_record"][:-12]
    save_as_a_spreadsheet_might(todo, rows)

    said = run("learn", "-m", tmp_path / "m.tnb", "--relabel", todo, code=1).stderr

    assert re.search(r"(line|row) 6: .*missing or was edited", said)


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--review", "t.xlsx"], "name the file .csv"), (["--review-size", 5], "--review"), (["--review", "t.csv"], "-m")],
)
def test_a_review_that_cannot_be_written_is_refused(saved, run, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)

    assert cause in run("report", saved(text=["one two", "three four"]), *options, code=2).stderr


def test_a_review_joins_the_training_data_of_a_model_that_cannot_learn(reviewed_feed, tmp_path, run):
    rows = rows_of(todo := tmp_path / "todo.csv")
    save_as_a_spreadsheet_might(todo, [row | {"label": "a" * (at < 3)} for at, row in enumerate(rows)])

    run("train", tmp_path / "known.jsonl", todo, "--method", "logistic", "-o", tmp_path / "new.tnb")

    assert textnb.load(tmp_path / "new.tnb").label_counts == {"a": 23, "b": 20, "c": 20}


def test_the_hardest_records_do_not_pull_the_announced_accuracy_down(topics, tmp_path):
    model = textnb.train(*topics(600, signal=0.2, words=6))
    texts, labels = topics(2000, signal=0.2, words=6, seed=1)
    before = model.inspect()["held_out_accuracy"]
    textnb.make_report(texts, model=model, review=tmp_path / "todo.csv", review_size=200)
    todo = pd.read_csv(tmp_path / "todo.csv")
    todo["label"] = todo["text"].map(dict(zip(texts, labels, strict=True)))
    todo.loc[:2, "label"] = ["?", "skip", "-"]
    todo.to_csv(tmp_path / "done.csv", index=False)

    model.learn(textnb.read(tmp_path / "done.csv"), relabel=True)

    assert (model.records, model.labels) == (797, ["a", "b", "c"])
    assert model.inspect()["held_out_accuracy"] == pytest.approx(before, abs=0.015)


def test_a_models_own_output_is_not_taken_for_the_truth_in_silence(command_line, corpora):
    command_line("train", corpora / "news" / "train.csv", "-o", "m.tnb")
    command_line("classify", "-m", "m.tnb", corpora / "feed" / "feed.csv", "--keep", "all", "-o", "tagged.csv")

    assert "its labels are a model's" in command_line("report", "-m", "m.tnb", "tagged.csv").output


def test_a_review_shows_the_inputs_other_columns(command_line, corpora):
    feed = pd.read_csv(corpora / "feed" / "feed.csv")
    feed.assign(url="https://example.org/" + feed.index.astype(str)).to_csv("feed.csv", index=False)
    command_line("train", corpora / "news" / "train.csv", "-o", "m.tnb")

    command_line("report", "-m", "m.tnb", "feed.csv", "--review", "todo.csv")

    todo = pd.read_csv("todo.csv")
    assert feed["text"][todo["url"].str.rpartition("/")[2].astype(int)].tolist() == todo["text"].tolist()
