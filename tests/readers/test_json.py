import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textnb.data.records import Columns
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.open import read


def lines(records, **style):
    return "".join(json.dumps(record, **style) + "\n" for record in records)


SAVED = {
    "lines": lines,
    "lines with blanks and CRLF": lambda records: "\ufeff" + lines(records).replace("\n", "\r\n\r\n"),
    "joined files": lambda records: "\ufeff" + lines(records[:3]) + "\ufeff" + lines(records[3:]),
    "jq": lambda records: lines(records, indent=2),
    "array": json.dumps,
    "indented array": lambda records: "\n" + json.dumps(records, indent=2, ensure_ascii=False),
    "wrapped": lambda records: json.dumps({"version": 1, "data": records}, indent=1),
    "pandas columns": lambda records: pd.DataFrame(records).to_json(),
    "pandas index": lambda records: pd.DataFrame(records).to_json(orient="index"),
    "pandas split": lambda records: pd.DataFrame(records).to_json(orient="split"),
    "label in a list": lambda records: lines({**record, "label": [record["label"]]} for record in records),
    "lists": lambda records: json.dumps(pd.DataFrame(records).to_dict("list")),
    "pairs": lambda records: json.dumps([list(record.values()) for record in records]),
    "pairs a line": lambda records: lines(list(record.values()) for record in records),
    "rows with a header": lambda records: json.dumps([["text", "label"], *(list(one.values()) for one in records)]),
    "a record a line within an object": lambda records: '{"data": [\n' + ",\n".join(map(json.dumps, records)) + "]}",
    "nested": lambda records: lines({"n": 1.5, "post": record} for record in records),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_layout_gives_the_same_records(news, saved, small_parts, way):
    assert news.is_in(read(saved("news", SAVED[way](news.records))))


def test_labels_and_ids_become_strings_and_texts_are_never_none(saved):
    records = [
        {"id": 7, "text": None, "label": 1},
        {"id": "00007", "text": 42, "label": 1.0},
        {"id": 2**70, "text": ["two", "words"], "label": True},
        {"id": 1.5, "text": float("nan"), "label": float("nan")},
        {"id": 0, "text": "x"},
    ]

    batch = read(saved("a.jsonl", lines(records))).collect()

    assert batch.ids == ["7", "00007", str(2**70), "1.5", "0"]
    assert batch.texts == ["", "42", "two words", "", "x"]
    assert batch.labels == ["1", "1", "true", "", ""]


def test_half_an_emoji_becomes_a_replacement_character(saved):
    content = lines([{"text": "cut \ud83d", "label": "a"}, {"text": "🎉 \\ud83d", "label": "b"}])

    assert read(saved("a.jsonl", content)).collect().texts == ["cut \ufffd", "🎉 \\ud83d"]


def test_features_stay_raw(saved):
    content = lines([{"a": 1.5, "b": "x", "label": 0}, {"a": None, "label": 1}])

    assert read(saved("a.jsonl", content), features="all").collect().features == {"a": [1.5, None], "b": ["x", None]}


def test_keys_of_any_spelling(saved):
    content = lines([{'the "text"\n': "one two three", "class": "a"}] * 2)

    assert read(saved("a.jsonl", content)).collect().texts == ["one two three"] * 2


def test_a_list_of_labels_makes_the_data_multi_label(saved):
    path = saved("a.jsonl", '{"text":"a","label":"x"}\n\n{"text":"b","label":["x",2]}\n')

    assert read(path).collect().labels == [("x",), ("x", "2")]
    with pytest.raises(InputError, match=r"line 3.*--multi-label"):
        read(path, multi_label=False).collect()


def test_an_array_of_strings_is_a_list_of_documents(saved):
    assert read(saved("a.json", '["one", "two"]'), labels="ignored").collect().texts == ["one", "two"]


def test_a_first_record_longer_than_the_head(saved, small_parts):
    records = [{"text": "word " * 2000, "label": "a"}, {"text": "b", "label": "b"}]

    for content in (lines(records), json.dumps(records), json.dumps({"data": records}, indent=1)):
        assert read(saved("a.json", content)).collect().labels == ["a", "b"]


GOOD = '{"text": "a", "label": "b"}'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{GOOD}\n{GOOD}\n{{"text": "a", "label": \n{GOOD}\n', "line 3: this is not valid JSON"),
        (f'{GOOD}\n{{"text": "a\n', "line 2: this is not valid JSON"),
        (f"{{'text': 'a'}}\n{GOOD}\n", "line 1: this is not valid JSON"),
        (f'{GOOD}\n{{"label": "b"}}\n', 'line 2: the record has no key "text"'),
        (f"{GOOD}\n{GOOD}\n7\n", "line 3: a record must be an object"),
        (f"[{GOOD},\n{GOOD}\n", "line 2: this is not valid JSON"),
        (f"[{GOOD}\n{GOOD}]", "line 1: this is not valid JSON"),
        (f"[{GOOD}]\n[{GOOD}]", "line 1: this is not valid JSON"),
        (f'{GOOD}\n{{"text": "a", "x": {"[" * 100_000}}}\n', "line 2: .*nested"),
        (f"[{GOOD},\n{GOOD},\n]", "line 3: this is not valid JSON"),
        ("\n[1,\n2]", "line 2: a record must be an object"),
        (f'{GOOD}\n{{"text": "a", "label": NaN}}\n{{"text": "a" "label"}}', "line 3: this is not valid JSON"),
        (f"```json\n{GOOD}\n```\n", "line 1: JSON has no comments or fences"),
    ],
    ids=range(13),
)
def test_broken_json_is_refused_with_its_line(saved, content, message):
    with pytest.raises(InputError, match=f"a.json, {message}"):
        read(saved("a.json", content)).collect()


def test_nesting_up_to_the_limit_is_read(saved):
    deep = "[" * limits.JSON_DEPTH + "]" * limits.JSON_DEPTH

    assert len(read(saved("a.jsonl", f'{{"text": "a", "label": "b", "x": {deep}}}\n{GOOD}')).collect()) == 2


WORDS = st.lists(st.sampled_from([*'aé"\\\n\ufeff🎉', "NaN", "-Infinity", "\\ud83d"]), max_size=4).map("".join)
VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | WORDS, st.lists, max_leaves=3)


@settings(max_examples=200)
@given(st.lists(VALUES, min_size=2, max_size=4), st.booleans(), st.booleans(), st.sampled_from([None, 1]))
def test_what_the_standard_library_writes_is_read_with_null_for_nan(tmp_path_factory, values, array, escaped, indent):
    path, records = tmp_path_factory.getbasetemp() / "any.json", [{"text": "a", "x": value} for value in values]
    path.write_bytes(lines([records] if array else records, ensure_ascii=escaped, indent=indent).encode())

    kept = read(path, labels="ignored", keep="x").collect().kept["x"]

    assert repr(kept) == repr(json.loads(json.dumps(values), parse_constant=lambda _: None))  # 1, 1.0 and True differ.


@pytest.mark.parametrize("late", [{"id": 2}, {"more": {"late": 2}}])
def test_a_key_that_comes_late_is_kept(saved, small_parts, late):
    path = saved("a.jsonl", lines([{"text": "a", "more": {"early": 1}}] * 500 + [{"text": "b", **late}]))
    name = "id" if "id" in late else "more.late"

    for keep in ("all", name):
        assert read(path, keep=keep, labels="ignored").collect().kept[name] == [None] * 500 + [2]


def test_a_feature_that_comes_late_is_read_or_in_a_pipe_refused(saved, piped, small_parts):
    content = lines([{"a": 1, "label": "x"}] * 500 + [{"late": 2, "label": "y"}])

    assert read(saved("a.jsonl", content), features="all").collect().features["late"] == [None] * 500 + [2]
    with pytest.raises(InputError, match='line 501: the key "late"'):
        read(piped(content), features="all").collect()


def test_a_feature_that_every_record_leaves_out_is_missing(saved):
    path, asked = saved("a.jsonl", '{"A": 1}'), {"labels": "ignored", "needs_text": False}

    assert read(path, remembered=Columns(features=("a", "b")), **asked).collect().features == {"a": [1], "b": [None]}
    with pytest.raises(InputError, match="lacks the features"):
        read(path, remembered=Columns(features=("b", "c")), **asked)


def test_infinity_as_sqlite_writes_it_is_missing(saved):
    content = '{"a": 9e999, "label": "9e999"}\n{"a": -9.0e+999, "label": "x"}\n{"a": 1e99, "label": "x"}\n'

    batch = read(saved("a.jsonl", content), features="a").collect()

    assert (batch.features["a"], batch.labels[0]) == ([None, None, 1e99], "9e999")
