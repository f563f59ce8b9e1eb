import pytest

from textnb.data.records import Columns
from textnb.errors import InputError
from textnb.readers.open import read

FLOWERS = "Length,Width,species\n" + "5.1,3.5,setosa\n6.2,2.9,virginica\n" * 5


@pytest.fixture
def table(news, saved):
    """Save a table whose columns are of these kinds."""
    kinds = {
        "prose": news.texts,
        "classes": news.labels,
        "stars": [1, 5] * 4,
        "serial": range(8),
        "date": ["2024-01-05"] * 8,
        "word": ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"],
        "chinese": [f"这家店的菜真的很好吃{n}" for n in range(8)],
    }
    return lambda **columns: saved("a.csv", news.table([columns, *zip(*map(kinds.get, columns.values()), strict=True)]))


@pytest.mark.parametrize(
    ("columns", "text", "label", "id"),
    [
        ({"v1": "classes", "v2": "prose"}, "v2", "v1", None),
        ({"ID": "serial", "title": "prose", "text": "prose", "label": "stars"}, "text", "label", "ID"),
        ({"product": "prose", "review": "prose", "Category": "classes", "n": "stars"}, "review", "Category", None),
        ({"tweet_id": "serial", "day": "date", "said": "prose", "mood": "classes"}, "said", "mood", "tweet_id"),
        ({"reviewText": "prose", "summary": "prose", "overall": "stars"}, "reviewText", "overall", None),
        ({"name": "word", "gender": "classes"}, "name", "gender", None),
        ({"甲": "stars", "乙": "chinese"}, "乙", "甲", None),
    ],
)
def test_evident_columns_are_found(table, columns, text, label, id):
    found = read(table(**columns)).columns

    assert (found.text, found.label, found.id) == ((text,), label, id)


@pytest.mark.parametrize(
    ("columns", "flag"),
    [
        ({"title": "prose", "body": "prose", "label": "classes"}, "--text"),
        ({"text": "prose", "desk": "classes", "stars": "stars"}, "--label"),
        ({"text": "prose", "category": "classes", "sentiment": "stars"}, "--label"),
        ({"text": "prose", "day": "date"}, "--label"),
        ({"n": "serial", "m": "stars", "label": "classes"}, "--features all"),
    ],
)
def test_unclear_columns_are_listed_with_the_flag_to_pass(table, columns, flag):
    with pytest.raises(InputError) as caught:
        read(table(**columns))

    assert flag in str(caught.value)
    assert ", ".join(f'"{name}"' for name in columns) in str(caught.value)


def test_named_columns_match_in_any_case_and_are_joined(saved):
    path = saved("a.csv", " Title ,Main  Body,Desk,Key\nBig,news,a,k1\n,alone,b,k2\n")

    batch = read(path, text=["title", "main body"], label="DESK", id="key").collect()

    assert (batch.texts, batch.labels, batch.ids) == (["Big\nnews", "alone"], ["a", "b"], ["k1", "k2"])


def test_a_missing_column_is_named_and_cannot_act_on_the_terminal(saved):
    with pytest.raises(InputError, match=r'no column "body"') as caught:
        read(saved("a.csv", "text,label,\x1b[2J\na,b,c\n"), text="body")

    assert "\x1b" not in str(caught.value)


def test_columns_go_by_number_when_there_is_no_header(news, saved):
    rows = zip(news.labels, news.texts[::-1], news.texts, strict=True)

    assert news.is_in(read(saved("a.csv", news.table(rows)), text="3", label="1"))


def test_remembered_columns_are_used_if_present_and_otherwise_found(table):
    remembered = Columns(text=("Body",), label="desk")

    assert read(table(text="prose", body="prose"), remembered=remembered, labels="ignored").columns.text == ("body",)
    assert read(table(n="serial", said="prose"), remembered=remembered, labels="ignored").columns.text == ("said",)


def test_a_remembered_number_does_not_pick_the_wrong_column(news, saved):
    path = saved("a.csv", news.csv(None))

    assert news.is_in(read(path, remembered=Columns(text=("2",), label="1")))


def test_labels_are_not_taken_for_the_text_when_classifying(saved):
    path = saved("a.csv", "label,x\nHow to reset a lost card,hi\nHow to open an account,yo\n")

    batch = read(path, labels="ignored").collect()

    assert (batch.texts, batch.labels) == (["hi", "yo"], None)


def test_optional_labels_are_reported(table):
    assert read(table(text="prose", desk="classes"), labels="optional").labelled
    assert not read(table(text="prose", author="word"), labels="optional").labelled


def test_all_features_leave_out_the_label_the_id_and_an_unnamed_index(saved):
    content = ",id,a,b,kind\n" + "".join(f"{n},r{n},{n}.5,,{'xy'[n % 2]}\n" for n in range(6))

    batch = read(saved("a.csv", content), features="all").collect()

    assert {name: list(cells) for name, cells in batch.features.items()} == {
        "a": [f"{n}.5" for n in range(6)],
        "b": [""] * 6,
    }
    assert (batch.texts, batch.labels[:2], batch.ids[0]) == (None, ["x", "y"], "r0")


def test_features_take_the_spelling_that_the_model_knows(saved):
    remembered = Columns(features=("width", "length"), label="species")

    batch = read(saved("a.csv", FLOWERS), remembered=remembered, labels="ignored").collect()

    assert {name: cells[0] for name, cells in batch.features.items()} == {"width": "3.5", "length": "5.1"}
    with pytest.raises(InputError, match='lacks the features "height"'):
        read("a.csv", remembered=Columns(features=("height",)), labels="ignored")


def test_a_table_of_numbers_with_decimal_commas_and_no_header(saved):
    batch = read(saved("a.csv", "5,1;3,5;setosa\n6,2;2,9;virginica\n" * 4), features="all").collect()

    assert (len(batch), batch.features["1"][0], batch.labels[0]) == (8, "5,1", "setosa")


def test_the_label_cannot_be_a_feature(saved):
    with pytest.raises(InputError, match="cannot be both"):
        read(saved("a.csv", FLOWERS), features="length,species", label="species")


def test_labels_alone_are_read_for_vectors(saved):
    batch = read(saved("a.csv", "label\na\nb\n"), needs_text=False).collect()

    assert (batch.texts, batch.labels) == (None, ["a", "b"])
    assert read(saved("labels.txt", "a\nb\na\n"), needs_text=False).collect().labels == ["a", "b", "a"]


def test_kept_columns_come_through(saved):
    path = saved("a.csv", "Text,Price\nhi,007\n")

    assert read(path, keep="price", labels="ignored").collect().kept == {"Price": ["007"]}
    assert read(path, keep="all", labels="ignored").collect().kept == {"Text": ["hi"], "Price": ["007"]}


@pytest.mark.parametrize("cell", ["a,b c", "a; b c", "a|b c|a", "['a', 'b c']", '["a","b c"]'])
def test_several_labels_in_a_cell(news, saved, cell):
    path = saved("a.csv", news.table([("text", "tags"), ("one", cell), ("two", ""), ("three", "a")]))

    assert read(path, multi_label=True).collect().labels == [("a", "b c"), (), ("a",)]
