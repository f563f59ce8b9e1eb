"""NumPy and msgspec read only tidy parts, and the standard library the rest. Which one read a part must not show."""

import csv
import io
import json
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from textnb.readers import delimited, jsonrecords
from textnb.readers.grids import Grid
from textnb.readers.plan import BadLineError, BadRecordError
from textnb.readers.quotes import Dialect

PIECES = st.sampled_from([*'aaé한1 "\n\r,\t#\\\0\x0c\x1c\x85\xa0\u2028\ufeff', "\r\n", '""', "text", "label"])
CELLS = st.lists(PIECES, max_size=4).map("".join)
ROWS = st.lists(st.tuples(CELLS, CELLS) | st.just(("label", "text")), min_size=1, max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | CELLS | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b"]), inner),
    max_leaves=3,
)
RECORDS = st.lists(st.fixed_dictionaries({"text": VALUES}, optional={"meta": VALUES, "other": VALUES}), max_size=4)


def outcome(parser, data):
    remarks = {}
    try:
        columns = parser.columns(data, True, remarks)
    except (BadLineError, BadRecordError) as error:
        return vars(error)
    return {name: cells if isinstance(cells, list) else cells.tolist() for name, cells in columns.items()}, remarks


def written(rows, delimiter, ending, careful):
    if not careful:
        return "".join(delimiter.join(row) + ending for row in rows)
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return out.getvalue()


def csv_parser(delimiter=",", quoted=True, packed=False):
    grid = Grid(2, ["label", "text"], {"label": 0, "text": 1}, 2, "text", delimiter)
    return delimited.DelimitedParser(Dialect(delimiter, quoted), grid, frozenset(["text"] * packed))


def json_parser(array=False):
    return jsonrecords.JsonParser({"text": ("text",), "meta.a": ("meta", "a")}, ("text",), array)


@settings(max_examples=500)
@given(ROWS, st.sampled_from(",\t"), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans(), st.booleans())
@example([("a", "b\rc,d")], ",", "\n", False, True, False)
def test_both_csv_parsers_agree(rows, delimiter, ending, careful, quoted, packed):
    parser, data = csv_parser(delimiter, quoted, packed), written(rows, delimiter, ending, careful).encode()

    with patch.object(delimited, "rectangle", return_value=None):
        expected = outcome(parser, data)

    assert outcome(parser, data) == expected


@settings(max_examples=200)
@given(RECORDS, st.booleans(), st.booleans(), st.sampled_from([None, 1]), st.sampled_from(["\n", "\r\n\n", " ", ""]))
def test_both_json_parsers_agree(records, array, escaped, indent, gap):
    values = [records] if array else records
    data = gap.join(json.dumps(value, ensure_ascii=escaped, indent=indent) for value in values).encode()

    with patch.object(jsonrecords, "_decoder", side_effect=ValueError):
        expected = outcome(json_parser(array), data)

    assert repr(outcome(json_parser(array), data)) == repr(expected)  # 1, 1.0 and True must differ.


@pytest.mark.parametrize(
    ("module", "careful", "parser", "data"),
    [
        (delimited, "numbered_rows", csv_parser(), b'a,"b\nc"\r\n'),
        (jsonrecords, "values", json_parser(), b'{"text": "b\\nc"}\n'),
    ],
)
def test_a_tidy_part_needs_no_second_parser(module, careful, parser, data):
    with patch.object(module, careful, side_effect=AssertionError):
        assert parser.columns(data, True, {})["text"] == ["b\nc"]
