"""Labels as tools and languages write them. The files in inputs/labels are model-written."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from textnb.errors import InputError
from textnb.readers.columns.labels import perhaps_several
from textnb.readers.open import read

INPUTS = Path(__file__).parents[1] / "inputs" / "labels"
TAGS = {"shipping": 7, "billing": 7, "login": 6}
CLASSES = {"shipping": 4, "billing": 4, "login": 4}


def counted(dataset):
    labels = dataset.collect().labels
    return len(labels), Counter(label for record in labels for label in (record if dataset.multi_label else [record]))


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("multi_label", [None, True])
@pytest.mark.parametrize("name", ["tuple.csv", "hash.csv", "ft_comma.txt", "multihot.csv", "multihot.jsonl"])
def test_lists_of_labels(name, multi_label):
    expected = dict(zip("012", TAGS.values(), strict=True)) if "multihot" in name else TAGS

    assert counted(read(INPUTS / name, multi_label=multi_label)) == (16, expected)


@pytest.mark.parametrize("name", ["ft_glued.txt", "cats.jsonl", "labelstudio.json", "pairs.json"])
def test_three_classes_of_four(name):
    dataset = read(INPUTS / name)

    assert counted(dataset) == (12, CLASSES)
    assert dataset.collect().texts[0] == "my parcel never arrived at the house"
    assert not dataset.multi_label


def test_a_column_for_each_label(saved):
    dataset = read(INPUTS / "tagcolumns.csv", label=list(TAGS))
    bare = saved("a.csv", "comment_text\nmy parcel is late\n")

    assert counted(dataset) == (16, TAGS)
    assert counted(read(INPUTS / "tagcolumns.csv", remembered=dataset.columns)) == (16, TAGS)
    assert read(bare, remembered=dataset.columns, labels="ignored").collect().texts == ["my parcel is late"]
    with pytest.raises(InputError, match="--label shipping --label billing --label login"):
        read(INPUTS / "tagcolumns.csv")


def test_label_columns_hold_only_yes_or_no(saved):
    content = "text,a,b\none,TRUE,\ntwo,no,x\nthree,1.0,Yes\n"

    assert read(saved("a.csv", content), label=["a", "b"]).collect().labels == [("a",), ("b",), ("a", "b")]
    with pytest.raises(InputError, match='line 5: "b" holds "maybe"'):
        read(saved("a.csv", content + "four,0,maybe\n"), label=["a", "b"]).collect()


BOTH = ["late parcel", "café"]
PRINTED = [
    *(str(kind(BOTH)) for kind in (list, tuple, np.array, json.dumps)),
    "{'late parcel', 'café'}",
    "frozenset({'late parcel', 'café'})",
    repr(np.array(BOTH, object)),
    str(list(np.array(BOTH))),
    *(separator.join(BOTH) for separator in [",", ", ", ";", " | ", "#", "\n", "、"]),
    '{"late parcel",café}',
    'c("late parcel", "café")',
    "WrappedArray(late parcel, café)",
    "[late parcel, café]",
    "'late parcel', 'café'",
    json.dumps({"choices": BOTH}),
    "ARRAY['late parcel', 'café']",
    "@('late parcel', 'café')",
    '#{"late parcel" "café"}',
    '[1] "late parcel" "café"',
    "[“late parcel”, “café”]",
    "[late parcel][café]",
    "---\n- late parcel\n- café\n",
    "['late parcel', None, 'café']",
    repr(dict.fromkeys(BOTH).keys()),
    json.dumps(json.dumps(BOTH)),
    json.dumps([{"taxonomy": [[name] for name in BOTH]}]),
    str([{"id": 1, "name": name} for name in BOTH]),
    str({"late parcel": 1.0, "other": 0.0, "café": True}),
]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, BOTH) for cell in PRINTED),
        *((cell, []) for cell in ["", "[]", "()", "set()", "{}", "character(0)"]),
        *((cell, [cell]) for cell in ["C#", "Other (misc)", "women's", "#news", "0"]),
        ("C#, F#", ["C#", "F#"]),
        ("#news #sport", ["#news", "#sport"]),
        ("(a), (b)", ["(a)", "(b)"]),
        ("Food, Drink; Travel", ["Food, Drink", "Travel"]),
        (str(["it's", "a, b", 'say "no"']), ["it's", "a, b", 'say "no"']),
        ("[3 17]", ["3", "17"]),
        ("[:a, :b]", ["a", "b"]),
        ("Drink (tea, coffee), Travel", ["Drink (tea, coffee)", "Travel"]),
        ("Other(misc)", ["Other(misc)"]),
    ],
)
def test_a_list_however_it_is_printed(news, saved, cell, expected):
    path = saved("a.csv", news.table([("text", "labels"), ("one", "plain"), ("two", cell)]))

    assert sorted(read(path, multi_label=True).collect().labels[1]) == sorted(expected)


@pytest.mark.parametrize("names", [["web", "web/css", "TCP/IP"], ["10", "11"], ["art", "deco", "art deco"]])
def test_names_are_not_taken_apart_at_other_signs(news, saved, names):
    path = saved("a.csv", news.table([("text", "labels"), *(("some text", name) for name in names)]))

    assert read(path, multi_label=True).collect().labels == [(name,) for name in names]


@pytest.mark.parametrize(
    ("classes", "found"),
    [
        (["a", "b", "a|b"], "a|b"),
        (["[0]", "[2]", "[0, 2]"], "[0, 2]"),
        (["a", "a, b"], None),
        (["1", "5", "1.5", "1-5"], None),
        (["01", "10", "11"], None),
    ],
)
def test_a_class_that_is_made_of_others_is_found(classes, found):
    assert perhaps_several(classes) == found


@pytest.mark.parametrize(
    "spelt",
    [
        str,
        np.array,
        lambda vector: np.array(vector, float),
        lambda vector: np.array(vector, bool),
        lambda vector: list(np.array(vector)),
        lambda vector: list(np.array(vector, bool)),
        lambda vector: [2 * bit - 1 for bit in vector],
        lambda vector: "{" + ",".join("ft"[bit] for bit in vector) + "}",
    ],
)
def test_vectors_however_they_are_printed(news, saved, spelt):
    rows = [("text", "labels"), *(("some text", spelt(vector)) for vector in ([1, 0, 1], [0, 0, 0], [0, 1, 0]))]

    assert read(saved("a.csv", news.table(rows))).collect().labels == [("0", "2"), (), ("1",)]


@pytest.mark.parametrize("cells", [["101", "010"], ["1.00e+00 0.00e+00 1.00e+00", "0.00e+00 1.00e+00 0.00e+00"]])
def test_vectors_with_no_brackets(news, saved, cells):
    path = saved("a.csv", news.table([("text", "labels"), *(("some text", cell) for cell in cells)]))

    assert read(path, multi_label=True).collect().labels == [("0", "2"), ("1",)]


def test_vectors_of_unequal_length_are_not_learned_as_the_labels_0_and_1(saved):
    path = saved("a.jsonl", lines({"text": "a", "label": label} for label in ([1, 0, 1], [0, 1], [0, 0, 1])))

    with pytest.raises(InputError, match=r"line 1: .*vector"):
        read(path).collect()


def test_lists_of_label_numbers_are_not_vectors(saved):
    path = saved("a.jsonl", lines({"text": "a", "label": label} for label in ([0], [0, 1], [1])))

    assert read(path).collect().labels == [("0",), ("0", "1"), ("1",)]


@pytest.mark.parametrize("labels", [["Food, Drink", "Food"], ["[10, 20]", "(0, 5]"], ["C#", "C"], ["a;b", "c"]])
def test_classes_that_only_look_like_lists_stay_whole(news, saved, labels):
    path = saved("a.csv", news.table([("text", "label"), *(("some text", label) for label in labels)]))

    assert read(path).collect().labels == labels


@pytest.mark.parametrize("late", ["a#b", "['a', 'b']", '{"choices": ["a", "b"]}'])
def test_a_list_after_many_single_labels_does_not_become_a_class(news, saved, late):
    path = saved("a.csv", news.table([("text", "label"), *[("some text", "a")] * 300, ("more text", late)]))

    assert read(path, multi_label=True).collect().labels[-1] == ("a", "b")
    with pytest.raises(InputError, match=r"line 302: .*--multi-label"):
        read(path).collect()


def test_single_labels_join_lists_from_another_input(saved):
    paths = saved("a.csv", "text,label\none,a\n"), saved("b.jsonl", lines([{"text": "two", "label": ["a", "b"]}]))

    assert read(*paths).collect().labels == [("a",), ("a", "b")]


def test_prodigy_rejects_are_not_learned():
    dataset = read(INPUTS / "prodigy.jsonl")
    (batch,) = dataset.batches()

    assert counted(dataset) == (6, {"shipping": 2, "billing": 2, "login": 2})
    assert batch.remarks == {'skipped {} records whose "answer" is not accept': 6}
    assert [place.rpartition(" ")[2] for place in dataset.places()] == ["2", "4", "6", "8", "10", "12"]
    assert len(read(INPUTS / "prodigy.jsonl", labels="ignored").collect()) == 12


def test_a_mistyped_answer_does_not_turn_the_rejects_into_labels(saved):
    answers = ["accept", "Reject.", "rejct", "reject", "ACCEPT"]
    path = saved("a.jsonl", lines({"text": "a", "label": str(n), "answer": a} for n, a in enumerate(answers)))

    assert read(path).collect().labels == ["0", "4"]


def test_prodigy_choices_and_its_yes_or_no_for_one_label(saved):
    task = {"text": "some words", "options": [{"id": "a", "text": "a"}], "_view_id": "choice", "_input_hash": 1}
    choices = [(["a"], "accept"), (["b"], "ignore"), (["a", "b"], "accept"), ([], "accept")]
    chosen = saved("a.jsonl", lines({**task, "accept": accept, "answer": answer} for accept, answer in choices))
    binary = saved("b.jsonl", lines({"text": "a", "label": "X", "answer": a} for a in ["accept", "ignore", "reject"]))

    assert read(chosen).collect().labels == [("a",), ("a", "b"), ()]
    assert read(binary).collect().labels == ["accept", "reject"]


def annotation(*choices, question="topic", **flags):
    return {"result": [{"from_name": question, "type": "choices", "value": {"choices": list(choices)}}], **flags}


def tasks(*annotated):
    return json.dumps([{"id": n, "data": {"text": f"text {n}"}, "annotations": one} for n, one in enumerate(annotated)])


def test_label_studio_takes_the_finished_annotations(saved):
    content = tasks(
        [annotation("a", was_cancelled=True)],
        [],
        [annotation("a"), annotation("b"), annotation("a"), annotation("c", was_cancelled=True)],
        [annotation("b", ground_truth=True), annotation("a"), annotation("a")],
        [annotation("b", "a")],
    )

    batch = read(saved("a.json", content)).collect()

    assert (batch.ids, batch.labels) == (["2", "3", "4"], [("a",), ("b",), ("a", "b")])


def test_label_studio_with_two_questions_needs_one_named(saved):
    both = {"result": annotation("a")["result"] + annotation("glad", question="mood")["result"]}
    path = saved("a.json", tasks([both], [both]))

    assert read(path, label="annotations.mood").collect().labels == ["glad", "glad"]
    with pytest.raises(InputError, match=r'"annotations\.topic", "annotations\.mood"'):
        read(path)


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("last", ["b", {"choices": ["a", "b"]}])
def test_label_studio_flat_exports(saved, suffix, last):
    cells = ["a", "a", "b", last if suffix == "json" or last == "b" else json.dumps(last)]
    added = {"annotator": 1, "annotation_id": range(4), "created_at": "2024-01-01T10:00:00Z", "lead_time": 2.5}
    frame = pd.DataFrame({"text": "some words", "id": range(4), "desk": cells, **added})
    content = frame.to_csv(index=False) if suffix == "csv" else frame.to_json(orient="records")

    labels = read(saved(f"a.{suffix}", content)).collect().labels

    assert labels == (cells if last == "b" else [("a",), ("a",), ("b",), ("a", "b")])


def test_doccano_lists_and_its_spans(saved):
    records = [{"id": n, "text": "some words", "label": label, "Comments": []} for n, label in enumerate([["a"], []])]
    spans = lines([{"id": 1, "text": "some words", "label": [[0, 4, "ORG"]]}] * 2)

    assert read(saved("a.jsonl", lines(records))).collect().labels == ["a", ""]
    with pytest.raises(InputError, match=r"line 1: .*spans"):
        read(saved("a.jsonl", spans)).collect()


@pytest.mark.parametrize("pairs", [False, True])
def test_spacy_cats_with_several_labels(saved, pairs):
    cats = [{"a": 1.0, "b": 0.0}, {"a": True, "b": True}, {"a": 0, "b": 0}]
    records = [["some more words", {"cats": one}] if pairs else {"text": "some words", "cats": one} for one in cats]

    assert read(saved("a.json", json.dumps(records))).collect().labels == [("a",), ("a", "b"), ()]


SETS = [("a",), ("b",), ("a", "b")]


def chosen(labels):
    return annotation(*labels)["result"]


@pytest.mark.parametrize(
    "record",
    [
        lambda text, labels: [text, {name: float(name in labels) for name in "ab"}],
        lambda text, labels: {"text": text, "cats": [{"label": name, "value": name in labels} for name in "ab"]},
        lambda text, labels: {"text": text, "cats": {name: str(float(name in labels)) for name in "ab"}},
        lambda text, labels: {"text": text, "labels": [{"id": 7, "name": name} for name in labels]},
        lambda text, labels: {"text": text, "annotations": [{"label": name, "user": 1} for name in labels]},
        lambda text, labels: {"text": text, "topic": [{"taxonomy": [[name] for name in labels]}]},
        lambda text, labels: {"result": chosen(labels), "was_cancelled": False, "task": {"data": {"text": text}}},
        lambda text, labels: {
            "data": {"text": text},
            "annotations": [{"result": [*chosen(labels), {"from_name": "q", "value": {"start": 0, "choices": ["c"]}}]}],
        },
    ],
)
def test_labels_in_objects(saved, record):
    path = saved("a.json", json.dumps([record("a few more words", labels) for labels in SETS]))

    assert read(path).collect().labels == SETS


def test_label_studio_ratings_and_tasks_with_nothing_to_learn(saved):
    rated = tasks(*([{"result": [{"from_name": "stars", "value": {"rating": stars}}]}] for stars in (1, 5)))

    assert read(saved("a.json", rated)).collect().labels == ["1", "5"]
    with pytest.raises(InputError, match="none of its first tasks has a finished annotation"):
        read(saved("a.json", tasks([], [])))


def test_prodigy_answers_about_a_later_label_are_not_mixed_with_the_first(saved, small_parts):
    answers = [(label, answer) for label in "XY" for answer in ["accept", "reject"] * 50]
    path = saved("a.jsonl", lines({"text": "a", "label": label, "answer": answer} for label, answer in answers))

    assert counted(read(path, label="label")) == (100, {"X": 50, "Y": 50})
    with pytest.raises(InputError, match=r"line 101: .*--label label"):
        read(path).collect()


def test_texts_listed_under_their_labels(saved):
    content = {"a": ["the first of two texts", "the second of two texts"], "b": ["the only text of its kind"]}

    assert read(saved("a.json", json.dumps(content))).collect().labels == ["a", "a", "b"]


def test_label_columns_may_hold_names(saved):
    path = saved("a.csv", "text,tag1,tag2\none,a,\ntwo,,b\nthree,a,b\n")

    assert read(path, label=["tag1", "tag2"]).collect().labels == SETS


@pytest.mark.parametrize(
    "line",
    [
        lambda labels: "__label__" + ",".join(labels) + " some text",
        lambda labels: "__label__" + "|".join(labels) + " some text",
        lambda labels: '"' + " ".join(f"__label__{name}" for name in labels) + ' some text"',
    ],
)
def test_fasttext_as_people_write_it(saved, line):
    batch = read(saved("a.txt", "".join(line(labels) + "\n" for labels in SETS))).collect()

    assert (batch.texts, batch.labels) == (["some text"] * 3, SETS)


def test_a_fasttext_label_keeps_its_colons(saved):
    assert read(saved("a.txt", "__label__:smile: one\n__label__:cry: two\n")).collect().labels == [":smile:", ":cry:"]


@pytest.mark.parametrize("name", ["label", "category", "gold_label"])
@pytest.mark.parametrize(
    "extra",
    [
        {"result": {"keywords": ["x", "y"]}},
        {"result": {"error": None}},
        {"annotations": [{"name": "x"}]},
        {"annotations": ["a", "b", "a"]},
        {"completions": ["some more words"]},
        {"sentiment": {"polarity": 0.7, "subjectivity": 0.9}},
        {"annotations": [{"label": "PER", "begin": 0, "end": 3}]},
    ],
)
def test_a_column_of_labels_comes_before_keys_that_a_tool_might_have_written(saved, name, extra):
    path = saved("a.jsonl", lines({"text": "a few more words", name: label, **extra} for label in "abab"))

    assert read(path).collect().labels == list("abab")


def test_lists_of_sentences_that_are_equally_long_are_columns(saved):
    labels = ["a problem with a late delivery", "a question about the last bill"] * 2
    content = {"complaint": [f"this is complaint number {number}" for number in range(4)], "label": labels}

    assert read(saved("a.json", json.dumps(content))).collect().labels == labels


@pytest.mark.parametrize("more", [lambda bit: {"label": bit}, lambda bit: {"label": bit, "weight": 1}])
def test_a_pair_may_hold_a_label_of_zero_or_one(saved, more):
    path = saved("a.json", json.dumps([["a few more words", more(bit)] for bit in (0, 1)]))

    assert read(path).collect().labels == ["0", "1"]


@pytest.mark.parametrize("labels", [["Room", "Room #1", "Room #2"], ["Yes", "(Don't know, can't say)"]])
def test_a_name_that_is_a_little_like_a_list_is_one_label(news, saved, labels):
    path = saved("a.csv", news.table([("text", "label"), *(("some text", label) for label in labels)]))

    assert read(path).collect().labels == labels


def test_a_table_may_start_with_a_text_in_html(saved):
    path = saved("a.txt", "<html>the first of the pages</html>\ta\n<html>the second of the pages</html>\tb\n" * 2)

    assert read(path).collect().labels == list("abab")


def test_an_object_with_a_label_and_its_score_is_not_a_score_for_each_label(saved):
    path = saved(
        "a.jsonl", lines({"text": "a few more words", "topics": {"label": n, "score": 0.9}} for n in (0, 1, 0))
    )

    assert read(path).collect().labels == ["0", "1", "0"]


def test_answers_that_prodigy_did_not_write_skip_nothing(news, saved):
    rows = [("text", "answer", "label"), *(("some text", answer, "a") for answer in ("Accept", "Reject", "Revise"))]

    assert len(read(saved("a.csv", news.table(rows))).collect()) == 3
