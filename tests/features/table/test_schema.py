from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from textnb.data.categories import EMPTY, UNSEEN, Categories, factorized
from textnb.data.digests import DIGEST_RULE, digests_of, with_digests
from textnb.data.number_columns import leniently
from textnb.data.numbers import is_number
from textnb.data.records import Batch
from textnb.errors import InputError
from textnb.features.table.column import Column
from textnb.features.table.schema import Schema

nan = np.nan


def read(**table):
    return Schema.infer(table).numbers(table)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "-3e2", ".5", "+4", "007"], [1.5, 2, -300, 0.5, 4, 7]),
        (["1,5", "1,234", "2"], [1.5, 1.234, 2]),
        (["1.234,5", "1.234", "12.345.678"], [1234.5, 1234, 12345678]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1 234,5", "2\u202f000", "−3,25", "1'000"], [1234.5, 2000, -3.25, 1000]),
        (["$1,200.50", "-$3", "(4.5)", "5 €", "12%"], [1200.5, -3, -4.5, 5, 0.12]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["1,5", 1.234, 7, np.float32(0.5)], [1.5, 1.234, 7, 0.5]),
        (["1", "", " ", "NA", "n/a", "#N/A", "NaN", "null", "None", "-", "?", None, nan], [1] + [nan] * 12),
        (np.array([1, 2]), [1, 2]),
        (["1.234,-", "530,- €", "7,50-", "–2,5"], [1234, 530, -7.5, -2.5]),
        (["Fr. 1'234.–", "$ (5.00)", " $-   "], [1234, -5, 0]),
        (["٧٬١٥٩٫٥", "\u200f12\xa0\u200f₪"], [7159.5, 12]),
        (["$71,594", "$8,449"], [71594, 8449]),
        (["7.160", "8", "6.985", "2", "5", "3"], [7.16, 8, 6.985, 2, 5, 3]),
        ([timedelta(minutes=1), timedelta(days=-1), None], [60, -86400, nan]),
    ],
)
def test_numbers_are_read_as_their_writer_meant(cells, expected):
    assert_allclose(read(x=cells)["x"], expected)
    if all(isinstance(cell, str) for cell in cells):
        assert_allclose(read(x=np.array(cells))["x"], expected)


@given(st.lists(st.text("0123456789" * 3 + "-+.,e \n€ıNA]", max_size=6), max_size=4), st.sampled_from(".,"))
@settings(max_examples=400)
def test_arrays_of_strings_read_as_lists_do(cells, mark):
    array = np.array(cells, dtype="U8")

    distinct, rows = factorized(array)

    assert_array_equal(leniently(array, mark), leniently(cells, mark))
    assert [distinct[row] for row in rows] == cells
    assert len(distinct) == len(set(cells))


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'.", ("", ",")]))
def test_every_convention_gives_the_same_numbers(cents, convention):
    cells = [f"{value / 100:,.2f}".translate({ord(","): convention[0], ord("."): convention[1]}) for value in cents]

    assert_array_equal(leniently(cells, Schema.infer({"x": cells}).columns[0].decimal), np.array(cents) / 100)


@pytest.mark.parametrize("cells", [["1,234", "12,500", "7"], ["1.5", "2,5", "1.234"]])
def test_a_number_with_two_readings_is_refused(cells):
    with pytest.raises(InputError, match=r"column 'x'.*could be 1\.234 or 1234"):
        read(x=cells)


def test_neighbouring_columns_settle_the_decimal_mark():
    assert read(x=["1.234"], y=["0,5"])["x"] == [1234]
    assert read(x=["1,234"], y=["0.5"])["x"] == [1234]
    assert read(x=["1,234"], y=["0,5"])["x"] == [1.234]


def test_the_decimal_mark_is_remembered_but_yields_to_the_file():
    schema = Schema.infer({"x": ["1,5"], "y": ["2,5"]})

    assert schema.numbers({"x": ["1,234"], "y": ["2"]})["x"] == [1.234]
    assert schema.numbers({"x": ["1.234"], "y": ["2"]})["x"] == [1234]
    assert schema.numbers({"x": ["1.234"], "y": ["2.5"]})["x"] == [1.234]


@pytest.mark.parametrize("slip", ["12o", "inf", "1e200", "1_000", "1,2,3"])
def test_a_slip_among_numbers_is_named(slip):
    with pytest.raises(InputError, match=f"column 'x'.*'{slip}'"):
        read(x=[*map(str, range(30)), slip])


@pytest.mark.parametrize(
    "cells",
    [["2", "3", "4", "5more"] * 9, [True, False], ["", None], ["1.2.3", "1.2.4"], ["RS232", "RS485"], ["1-", "2+"]],
)
def test_other_columns_are_categorical(cells):
    assert not Schema.infer({"x": cells}).columns[0].numeric


def test_spellings_of_a_category_are_one_category():
    cells = ["TRUE", True, " true", "New  York", "new york", 3, "3.0", "None", "NA", None, nan, "Oslo"]

    codes = Categories.of(cells).codes({"true": 0, "new york": 1, "3": 2, "none": 3})

    assert codes.tolist() == [0, 0, 0, 1, 1, 2, 2, 3, EMPTY, EMPTY, EMPTY, UNSEEN]


def test_dense_rows_are_one_hot_with_gaps_for_the_unknown():
    schema = Schema.infer({"n": ["1", "2", "3", "4"], "two": ["No", "Yes", "yes", "Yes"], "three": list("cabb")})

    rows = schema.dense({"n": ["5", ""], "two": ["YES", "maybe"], "three": ["", "c"]})

    assert schema.names == ["n", "two=Yes", "three=a", "three=b", "three=c"]
    assert_array_equal(rows, [[5, 1, nan, nan, nan], [nan, nan, 0, 0, 1]])


def test_bad_tables_are_refused_by_column():
    ids = {"id": [f"u{n}" for n in range(2001)]}
    with pytest.raises(InputError, match="'id' has 2,001 different values"):
        Schema.infer(ids).dense(ids)
    with pytest.raises(InputError, match="needs the column 'id'"):
        Schema.infer(ids).dense({"name": ["a"]})
    with pytest.raises(InputError, match="a list or an object"):
        Schema.infer({"tags": [["a"], ["b"]]})


def digests(**table):
    return digests_of(Batch(count=len(table["x"]), features=table)).tolist()


def test_a_row_has_one_digest_however_it_is_written():
    typed = digests(x=[1.5, 1234.5, 0, None], y=[True, "New York", 3, nan])

    assert digests(y=["TRUE", " new  york", "3.0", "NA"], x=["1.50", "1,234.5", "-0", ""]) == typed
    assert digests(x=["1,5", "1.234,5", "0", ""], y=["true", "New York", "3", ""]) == typed
    assert digests(x=np.array([1.5]), y=np.array([True])) == typed[:1]


def test_different_rows_have_different_digests():
    grid = np.indices((64, 64, 64)).reshape(3, -1)

    found = np.array(digests(x=grid[0], y=-grid[1], z=2.0 ** grid[2]), np.uint64)

    assert len(np.unique(found)) == 64**3
    assert_allclose(np.bincount((found >> np.uint64(60)).astype(int)), 64**3 / 16, rtol=0.05)


@pytest.mark.parametrize(
    "cell",
    [
        "USD500",
        "Rp500",
        "Rs. 500",
        "kr. 500",
        "500 руб.",
        "500 TL",
        "¥500",
        "500円",
        "￥５００",
        "₺500",
        "R$ 500",
        "US$500.00",
        "500 EUR",
        "CHF 500",
        "500,00 zł",
        "500\u00a0kr",
    ],
)
def test_an_amount_in_any_currency_is_a_number_both_to_find_and_to_read(cell):
    assert is_number(cell)
    assert read(x=[cell])["x"] == [500]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["8.876", "530", "2.365", "623"], [8876, 530, 2365, 623]),
        (["8,876", "530", "2,365", "623"], [8876, 530, 2365, 623]),
        (["880.500 €", "130 €", "720.365 €", "223 €"], [880500, 130, 720365, 223]),
        (["1.234", "2", "3.456", "7"], [1.234, 2, 3.456, 7]),
        (["7.120", "999", "6.985", "999"], [7.12, 999, 6.985, 999]),
        (["8.876", "530", "0.365", "623"], [8.876, 530, 0.365, 623]),
    ],
)
def test_whole_hundreds_show_whether_a_mark_groups_thousands(cells, expected):
    assert_allclose(read(x=cells)["x"], expected)


def test_a_released_schema_still_reads_points_as_decimal():
    schema = Schema((Column("x", True),))

    assert_allclose(schema.numbers({"x": ["8.876", "530", "623"]})["x"], [8.876, 530, 623])


def test_points_that_nothing_settles_are_remarked_on():
    table = {"x": ["8.876", "2.365"], "y": ["1", "2"]}

    (remark,) = Schema.infer(table).with_digests(Batch(count=2, features=table), DIGEST_RULE).remarks

    assert "in 'x', a point before three digits" in remark


@pytest.mark.parametrize(
    ("others", "cell", "is_category"),
    [
        (["EU", "LATAM"], "NA", True),
        (["Cl", "Fe", "K"], "Na", True),
        (["de", "fr"], "na", True),
        (["EU-West", "EU-East"], "NA", True),
        (["Europe", "Asia Pacific"], "NA", True),
        (["EU", "LATAM"], "N/A", False),
        (["sunny", "rain"], "NA", False),
        (["TRUE", "FALSE"], "NA", False),
        (["Yes", "No"], "NA", False),
        (["M", "F"], "NA", False),
    ],
)
def test_na_is_a_category_only_among_abbreviations(others, cell, is_category):
    assert (cell in Schema.infer({"x": [*others, cell]}).columns[0].categories) == is_category


@pytest.mark.parametrize("repeats", [1, 3])
def test_amounts_that_repeat_are_no_codes(repeats):
    random = np.random.default_rng(0)
    prices = random.choice(random.integers(1000, 9999, 100), 2000)
    classes = (prices + random.normal(0, 500, 2000) > 5000).astype(int)

    assert Schema.infer({"price": prices}, np.full(2000, repeats), classes).columns[0].numeric


def test_rule_1_gives_the_digests_of_the_first_release():
    table = {"x": ["1.000", "5 USD", "#DIV/0!", "01", "¥500", ""], "y": ["NA", "2,5", "1.000", "₺7", "-", "x"]}

    found = with_digests(Batch(count=6, features=table), rule=1).digests

    assert (found >> np.uint64(48)).tolist() == [
        12125,
        9549,
        55085,
        60210,
        41579,
        33909,
    ]  # as that release computed them


def test_rule_1_takes_what_only_a_later_grammar_reads_as_a_word():
    cells = ["5,-", "5.00-", "$ (5)", "$-", "#WERT!", "..", timedelta(seconds=5)]

    found = [with_digests(Batch(count=1, features={"x": [cell]}), rule=1).digests[0] for cell in cells]

    assert [int(digest) >> 48 for digest in found] == [
        56950,
        8421,
        39749,
        56848,
        12375,
        30913,
        8971,
    ]  # as that release computed them


@pytest.mark.parametrize("error", ["#DIV/0!", "#WERT!", "#NV", "#¿NOMBRE?", "#Н/Д", "#ДЕЛ/0!", "Err:502", "#####"])
def test_a_spreadsheets_error_in_any_language_is_missing(error):
    assert_allclose(read(x=["1.5", error])["x"], [1.5, nan])
    assert Column("x", False).category(error) == error.casefold()  # A released model counted it as a category.


@pytest.mark.parametrize(
    "cells", [["ERR:404", "ERR:500", "OK"], ["#", "##", "###"], ["#NV", "#NY"], ["RM 101", "RM 7"]]
)
def test_categories_that_look_like_errors_or_amounts_are_kept(cells):
    assert Schema.infer({"x": [*cells, "#DIV/0!"]}).columns[0].categories == tuple(cells)


@pytest.mark.parametrize(("placeholder", "is_missing"), [(-999_999, True), (3.4e38, True), (999, False)])
def test_a_far_placeholder_is_missing_however_often_it_comes(placeholder, is_missing):
    cells = np.r_[np.random.default_rng(0).normal(50, 10, 180), [placeholder] * 20]

    assert np.isnan(read(x=cells)["x"]).tolist() == [False] * 180 + [is_missing] * 20
