"""Labels mean the same from Python, from a file and from a pipe."""

import pandas as pd
import pytest

import textnb
from textnb.errors import InputError

TEXTS = ["parcel is late", "invoice is wrong", "parcel and invoice", "late parcel again", "wrong invoice again"]
SETS = [["shipping"], ["billing"], ["shipping", "billing"], ["shipping"], ["billing"]]


@pytest.mark.parametrize(
    ("labels", "written"),
    [([0, 1], ["0.0", "1", "1.0"]), ([False, True], ["FALSE", "true", "True"]), ([0.0, 1.0], ["0", "1", "1.0"])],
)
def test_a_files_labels_match_numbers_and_booleans_by_value(command_line, tmp_path, labels, written):
    textnb.train(["cold snow", "hot sun"], labels).save("m.tnb")
    pd.DataFrame({"text": ["cold ice", "hot sand", "hot day"], "label": written}).to_csv("new.csv", index=False)

    assert textnb.evaluate(textnb.load("m.tnb"), textnb.read("new.csv"))["accuracy"] == 1
    command_line("learn", "-m", "m.tnb", "new.csv")
    assert textnb.load("m.tnb").label_counts == {labels[0]: 2, labels[1]: 3}
    command_line("forget", "-m", "m.tnb", "new.csv")
    assert textnb.load("m.tnb").records == 2


@pytest.mark.parametrize(
    "printed",
    [
        ",".join,
        ";#".join,
        lambda names: "".join(f"<{name}>" for name in names),
        lambda names: "[" + ", ".join(f"u'{name}'" for name in names) + "]",
    ],
)
def test_the_keyword_multi_label_reads_strings_as_the_flag_does(tmp_path, printed):
    frame = pd.DataFrame({"text": TEXTS, "label": list(map(printed, SETS))})
    frame.to_csv(tmp_path / "a.csv", index=False)

    for data in ([frame, "label"], [textnb.read(tmp_path / "a.csv")]):
        model = textnb.train(*data, multi_label=True)
        assert model.label_counts == {"billing": 3, "shipping": 3}
        assert textnb.evaluate(model, *data)["labels"] == ["billing", "shipping"]
        assert model.learn(*data).forget(*data).label_counts == {"billing": 3, "shipping": 3}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("[0.9, 0.05, 0.05]", "probabilities"), ("f([0, 1])", "piece of")],
)
def test_what_is_no_list_of_names_is_refused(cell, cause):
    with pytest.raises(InputError, match=cause):
        textnb.train(TEXTS, [cell] * 5, multi_label=True)


def test_classes_that_are_made_of_others_are_pointed_out():
    model = textnb.train(TEXTS, list(map("|".join, SETS)))

    assert "if 'shipping|billing' is several labels, pass --multi-label" in " ".join(model.notes)


@pytest.mark.parametrize("joint", [" ", "/", " & ", "::"])
def test_labels_that_seem_joined_by_an_unusual_sign_are_refused(joint):
    with pytest.raises(InputError, match=f"joined by '{joint}'"):
        textnb.train(TEXTS, list(map(joint.join, SETS)), multi_label=True)


def test_a_name_that_is_made_of_others_is_learned_whole():
    model = textnb.train(TEXTS[:4], [["art"], ["deco"], ["art deco"], ["art", "deco"]], multi_label=True)

    assert model.learn(["a lamp", "a painting", "a vase"], ["art deco", "art", "deco"]).label_counts["art deco"] == 2


def test_cells_that_look_like_lists_can_be_kept_whole(command_line):
    pd.DataFrame({"text": TEXTS, "label": list(map("#".join, SETS))}).to_csv("a.csv", index=False)

    command_line("train", "a.csv", "--no-multi-label", "-o", "m.tnb")
    command_line("forget", "-m", "m.tnb", "a.csv", "--label", "label")
    command_line("learn", "-m", "m.tnb", "a.csv")

    assert textnb.load("m.tnb").label_counts == {"billing": 2, "shipping": 2, "shipping#billing": 1}


def test_a_piped_column_of_texts_has_a_header(command_line, write_jsonl, news):
    command_line("train", write_jsonl("a.jsonl", *news), "-o", "m.tnb")

    printed = command_line("classify", "-m", "m.tnb", "-", stdin='text\n"The minister,\nsadly"\nA new phone\n').stdout

    assert [line.split(",")[1] for line in printed.splitlines()] == ["label", "politics", "tech"]


def test_the_labels_are_not_swapped_for_another_column_when_named_as_the_group(command_line, news):
    pd.DataFrame({"text": news[0], "label": news[1], "author": list("ab") * 130}).to_csv("a.csv", index=False)

    assert "cannot be both" in command_line("train", "a.csv", "--group", "label", "-o", "m.tnb", code=1).stderr


def test_a_pool_may_be_paths_and_descriptions_may_be_lists(corpora):
    feed = corpora / "feed" / "feed.csv"
    described = {"tech": "software, internet", "sport": "match, league"}
    expected = textnb.train(unlabelled=textnb.read(feed, labels="ignored"), describe=described).label_counts

    as_lists = {label: text.split(", ") for label, text in described.items()}

    assert textnb.train(unlabelled=[str(feed)], describe=as_lists).label_counts == expected
    assert textnb.train(unlabelled=feed, describe=["software", "election"]).records == 300


def test_the_pool_may_have_other_columns_than_the_labelled_records(command_line, corpora):
    feed = pd.read_csv(corpora / "feed" / "feed.csv")
    pd.DataFrame({"summary": feed["text"][::-1].to_numpy(), "body": feed["text"]}).to_csv("pool.csv", index=False)
    call = "train", corpora / "feed" / "few.csv", "--unlabelled", "pool.csv", "-o", "m.tnb"

    assert 'pool.csv (CSV, text from "body")' in command_line(*call, "--text", "body").stderr
    assert "'bdy'" in command_line(*call[:3], corpora / "feed" / "feed.csv", *call[4:], "--text", "bdy", code=2).stderr
