"""The CSV parser against the standard library's."""

import csv
import io
import re

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from textnb.readers.csv.cells import Cells
from textnb.readers.csv.quoting import Dialect
from textnb.readers.open import read

PIECES = [*'aaé한あ1 ""\n\n,,\t#\\\0\x1b\x1f\ufeff•\x0c\x1c\x85\xa0\u2028\u3000', "\r\n", '""']
PIECES += ["text", "label", "long" * 9]
TEXT = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
CELL = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)


def standard_rows(text, delimiter, quoted=True, **style):
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, quotechar='"' if quoted else None, **style)
    return [[] if row == [""] else row for row in rows]


def closed(text, delimiter, spaced=False):
    """A quote that is left open is refused before the cells are looked at."""
    return standard_rows(text + "\nend", delimiter, skipinitialspace=spaced)[-1] == ["end"]


@settings(max_examples=600)
@given(TEXT, st.sampled_from(",\t•"), st.booleans())
def test_any_text_splits_as_the_standard_library_splits_it(text, delimiter, quoted):
    assume(closed(text, delimiter) or not quoted)
    cells, expected = (
        Cells(text.encode(), Dialect(delimiter, '"' if quoted else None)),
        standard_rows(text, delimiter, quoted),
    )

    assert cells.rows() == expected
    for position, column in enumerate(cells.columns(np.arange(len(expected)), [0, 1, 2])):
        assert list(column) == [row[position] if position < len(row) else "" for row in expected]


@settings(max_examples=200)
@given(TEXT)
def test_spaces_typed_after_delimiters_are_skipped(text):
    text = re.sub(r" +(?=[,\r\n]|\Z)", "", text)

    assume(closed(text, ",", spaced=True))

    rows = Cells(text.encode(), Dialect(",", spaced=True)).rows()

    assert rows == standard_rows(text, ",", skipinitialspace=True)


@settings(max_examples=200)
@given(st.lists(st.lists(CELL, min_size=2, max_size=4) | st.just(["label", "text"]), max_size=6))
def test_untidy_rows_are_tidied_among_tidy_ones(news, tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "untidy.csv"
    path.write_bytes(news.table([("label", "text"), *[("a", "b")] * 210, *rows]).encode())
    records = [row for row in rows if "".join(row).strip() and row[:2] != ["label", "text"]]

    batch = read(path, delimiter=",").collect()

    assert batch.labels[210:] == [row[0] for row in records]
    assert batch.texts[210:] == [
        ",".join(row[1:]).rstrip(",") if "".join(row[2:]).strip() else row[1] for row in records
    ]
