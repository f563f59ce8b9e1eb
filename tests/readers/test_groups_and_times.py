import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from textnb.errors import InputError
from textnb.readers.open import read

MOMENT = datetime(2024, 3, 25, 14, 30, tzinfo=UTC).timestamp()
DAY = datetime(2024, 3, 25, tzinfo=UTC).timestamp()


def dated(news, dates):
    return news.table([("text", "label", "when"), *(("some words", "ab"[n % 2], d) for n, d in enumerate(dates))])


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet", "xlsx"])
def test_every_format_gives_the_same_groups_and_times(news, saved, suffix):
    when = pd.to_datetime(["2024-03-25 14:30", None] * 4)
    frame = pd.DataFrame({"story": news.texts, "desk": news.labels, "user": [7, 8, None, 7] * 2, "when": when})
    path = saved(f"a.{suffix}", b"")
    {
        "csv": lambda: frame.astype({"user": "Int64"}).to_csv(path, index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True, date_format="iso"),
        "json": lambda: frame.to_json(path, date_format="iso"),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path, index=False),
    }[suffix]()
    users = "".join(json.dumps({"text": "a", "label": "b", "user": user}) + "\n" for user in ["7", " 8", "", "7"] * 2)

    dataset = read(path, group="User", time="when")
    batch = dataset.collect()

    assert news.is_in(dataset)
    assert (dataset.columns.group, dataset.columns.time, dataset.hints) == ("user", "when", [])
    assert batch.groups.tolist() == read(saved("b.jsonl", users), group="user").collect().groups.tolist()
    assert (len(set(batch.groups)), batch.groups[2], batch.groups.dtype) == (3, 0, np.uint64)
    np.testing.assert_array_equal(batch.times, [MOMENT, np.nan] * 4)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *((day, DAY) for day in ["2024-03-25", "2024/03/25", "25.03.2024", "25/3/24", "3/25/2024", "March 25, 2024"]),
        ("25-Mar-24", DAY),
        ("2024-03-25T15:30:00+01:00", MOMENT),
        ("Mon, 25 Mar 2024 15:30:00 +0100 (CET)", MOMENT),
        ("Mon, 25 Mar 2024 09:30:00 EST", MOMENT),
        ("Mon Mar 25 14:30:00 +0000 2024", MOMENT),
        ("3/25/2024 2:30 PM", MOMENT),
        ("1711377000", MOMENT),
        ("12,5", 12.5),
    ],
)
def test_dates_as_people_and_programs_write_them(news, saved, written, expected):
    assert read(saved("a.csv", dated(news, [written] * 2)), time="when").collect().times.tolist() == [expected] * 2


@pytest.mark.parametrize(("last", "month", "day"), [("25/03/2024", 2, 1), ("03/25/2024", 1, 2)])
def test_one_late_date_settles_the_order_of_all(news, saved, small_parts, last, month, day):
    times = read(saved("a.csv", dated(news, ["01/02/2024"] * 500 + [last])), time="when").collect().times

    assert times.tolist() == [datetime(2024, month, day, tzinfo=UTC).timestamp()] * 500 + [DAY]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2024", "03/04/2024"], '"01/02/2024" in "when" could have the day or the month first'),
        (["25/03/2024", "03/25/2024"], "line 3: .* does not have the day first"),
        (["2024-03-25", "soon"], 'line 3: "soon" in "when" is neither'),
        (["2024-03-25", "Monday"], "line 3: .* is neither"),
    ],
)
def test_unclear_dates_are_refused(news, saved, dates, message):
    with pytest.raises(InputError, match=message):
        read(saved("a.csv", dated(news, dates)), time="when").collect()


def test_a_group_or_time_is_no_feature_and_is_not_needed_later(saved):
    path = saved("a.csv", "size,shop,year,label\n" + "1.5,x,2020,a\n2.5,y,2021,b\n" * 4)

    columns = read(path, features="all", group="shop", time="year").columns
    later = read(saved("b.csv", "size\n1.5\n"), remembered=columns, labels="ignored").collect()

    assert columns.features == ("size",)
    assert (list(later.features), later.groups, later.times) == (["size"], None, None)


def test_unused_authors_and_dates_are_pointed_out_in_one_line(saved):
    path = saved("a.csv", "text,label,author_name,when\n" + "one,a,ann,2024-01-01\ntwo,b,bo,2024-01-02\n")

    (hint,) = read(path).hints

    assert "--group author_name" in hint
    assert "--time when" in hint
    assert "--group" not in read(path, group="author_name").hints[0]
    assert read(path, labels="ignored").hints == []


def test_plain_lines_have_no_groups(saved):
    with pytest.raises(InputError, match='no column "user"'):
        read(saved("a.txt", "__label__a one\n"), group="user")
