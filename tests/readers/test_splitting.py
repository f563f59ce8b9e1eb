"""However a file is cut into parts, its records and its errors are the same."""

import csv
import gzip
import io
import json
import pickle
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.bytes import chunks
from textnb.readers.csv import quoting
from textnb.readers.open import read

CELLS = st.lists(st.sampled_from([*'"\n,;\t\\ a{}[]é', "\r\n", '""', '\n"', '"\n']), max_size=12).map("".join)
SIZES = st.integers(16, 120)
STORAGE = st.sampled_from([bytes, gzip.compress])


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """Read content in parts of a given size, and return the records or the error."""
    path = tmp_path_factory.mktemp("splitting") / "data"

    def read_in_parts(content, size, stored=bytes, **settings):
        path.write_bytes(stored(content.encode()))
        with (
            patch.object(limits, "PART_BYTES", size),
            patch.object(chunks, "FIRST_WINDOW", size // 3),
            patch.object(quoting, "TAIL", size // 2),
        ):
            try:
                batches = [pickle.loads(pickle.dumps(part)).read() for part in read(path, **settings).parts()]
            except InputError as error:
                return str(error)
        return [pair for batch in batches for pair in zip(batch.labels, batch.texts, strict=True)]

    return read_in_parts


@settings(max_examples=200)
@given(
    st.lists(CELLS, max_size=25), SIZES, STORAGE, st.sampled_from(",;"), st.sampled_from(["\n", "\r\n"]), st.booleans()
)
def test_csv_gives_back_what_was_written(outcome, texts, size, stored, delimiter, ending, text_first):
    records, out = [(str(n), text) for n, text in enumerate(texts)], io.StringIO()
    rows = [row[::-1] if text_first else row for row in [("label", "text"), *records]]
    csv.writer(out, delimiter=delimiter, lineterminator=ending).writerows(rows)

    assert outcome(out.getvalue(), size, stored) == records


@settings(max_examples=300)
@given(st.lists(CELLS, max_size=12), SIZES, STORAGE)
def test_csv_with_stray_quotes_is_read_or_refused_alike(outcome, texts, size, stored):
    content = "label,text\n" + "".join(f"x,{text}\n".replace("\n", "\nx,") + "end\n" for text in texts)
    whole = outcome(content, 1 << 20)

    assert outcome(content, size, stored) == whole
    if not isinstance(whole, str):
        rows = list(csv.reader(io.StringIO(content)))[1:]
        assert [(label, text.rstrip(", \t")) for label, text in whole] == [
            (row[0], ",".join(row[1:]).rstrip(", \t")) for row in rows
        ]


@given(st.lists(CELLS, min_size=2, max_size=25), SIZES, STORAGE, st.sampled_from([None, 1]), st.booleans())
def test_json_gives_back_what_was_written(outcome, texts, size, stored, indent, array):
    records = [{"label": str(n), "text": text, "more": [{"x": text}, {}]} for n, text in enumerate(texts)]
    content = "\n".join(json.dumps(value, indent=indent) for value in ([records] if array else records))

    assert outcome(content, size, stored) == [(record["label"], record["text"]) for record in records]


@pytest.mark.parametrize("stored", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("start", "good", "bad"),
    [
        ("Title\ntext,label\n", '"one\ntwo",a\n\n', "too,many,cells\n"),
        ("", '{"text": "one", "label": "a"}\n\n', "{broken\n"),
        ("[\n", '{"text": "one",\n"label": "a"},\n', '{"label": "a"}]\n'),
        ("", "__label__a one" + " word" * 40 + "\n\n", "__label__a __label__b two\n"),
    ],
)
def test_an_error_in_a_late_part_names_its_true_line(outcome, stored, start, good, bad):
    before = start + good * 500

    assert f", line {before.count(chr(10)) + 1}:" in outcome(before + bad, 300, stored)


def test_parts_of_a_plain_file_are_small_and_about_a_megabyte_each(news, saved):
    dataset = read(saved("a.csv", news.csv() + news.csv(None) * 12_000))

    parts = list(dataset.parts())

    assert [round(part.size / (1 << 20), 1) for part in parts[:-1]] == [1, 1, 1]
    assert max(len(pickle.dumps(part)) for part in parts) < 1500


@given(st.lists(st.tuples(CELLS, st.text("1.,\0", max_size=40)), min_size=1, max_size=6))
def test_feature_cells_come_back_whole(news, tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "features.csv"
    path.write_bytes(news.table([("label", "a", "b"), *(("x", *row) for row in rows)]).encode())

    features = read(path, features="a,b", input_format="csv").collect().features

    assert list(zip(features["a"], features["b"], strict=True)) == rows


def test_compressed_files_travel_as_their_names_and_are_read_whole_elsewhere(news, saved, small_parts):
    first = saved("a.csv.gz", gzip.compress((news.csv() + news.csv(None) * 500).encode()))
    second = saved("b.jsonl.gz", gzip.compress(b'{"text": "one more"}\n'))

    sent = [pickle.dumps(file) for file in read(first, f"extra={second}").parts.files]

    assert max(map(len, sent)) < 3000
    labels = [[label for part in pickle.loads(file)() for label in part.read().labels] for file in sent]
    assert labels == [news.labels * 501, ["extra"]]
