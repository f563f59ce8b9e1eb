"""Files that were once misread without a word, and where each record is. Those in inputs/text are model-written."""

import gzip
import io
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow.parquet
import pytest

from textnb.errors import InputError
from textnb.readers.open import read

INPUTS = Path(__file__).parents[1] / "inputs" / "text"


@pytest.mark.parametrize(("name", "delimiter"), [("header_late", None), ("single_quoted", None), ("bullet", "•")])
def test_twelve_clean_records(name, delimiter):
    batch = read(INPUTS / f"{name}.csv", delimiter=delimiter).collect()

    assert Counter(batch.labels) == {"shipping": 4, "billing": 4, "login": 4}
    assert batch.texts[0] == "my parcel never arrived at the house" + "; it's bad" * (name == "single_quoted")


@pytest.mark.parametrize("place", range(1, 17))
def test_a_header_anywhere_among_the_records(news, saved, place):
    rows = list(zip(news.texts, news.labels, strict=True)) * 2

    batch = read(saved("a.csv", news.table([*rows[:place], ("text", "label"), *rows[place:]]))).collect()

    assert list(zip(batch.texts, batch.labels, strict=True)) == rows


def test_apostrophes_are_not_quotes(saved):
    texts = ["'tis the season", "'nice' they said", "'quoted whole'", "the dogs'"]

    assert read(saved("a.csv", "label,text\n" + "".join(f"a,{text}\n" for text in texts))).collect().texts == texts


def test_rows_that_a_quote_takes_in_are_pointed_out(news, saved):
    honest = news.table(
        [("label", "text"), ("a", "Dear all,\nthanks, and\nbye, Ann"), ("b", "two,"), *[("a", "c")] * 3, ("b", "d,")]
    )

    (note,) = next(read(INPUTS / "quote_start.csv").batches()).remarks

    assert "quote_start.csv, line 4: a quoted cell takes in the next 5 lines" in note
    assert next(read(saved("a.csv", honest)).batches()).remarks == {}


def test_a_refusal_names_the_true_cause(piped):
    with pytest.raises(InputError, match="line 4: a record must be a string"):
        read(INPUTS / "mixed_lines.jsonl", labels="ignored")
    for source in (INPUTS / "tickets.arff", piped((INPUTS / "tickets.arff").read_bytes())):
        with pytest.raises(InputError, match="ARFF"):
            read(source)


@pytest.mark.parametrize("name", ["nanoseconds", "far_date"])
def test_parquet_times_that_python_lacks_do_no_harm_without_pandas(name):
    path = INPUTS / f"{name}.parquet"
    code = f"""
import sys
sys.modules["pandas"] = None
from textnb import read
print(len(read({str(path)!r}).collect()), len(read({str(path)!r}, keep="all").collect()))
"""
    rows = str(len(pd.read_parquet(path, columns=["text"])))

    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [rows, rows]


@pytest.mark.parametrize("stored", [bytes, gzip.compress])
def test_places_are_the_rows_of_a_spreadsheet_and_the_lines_of_an_editor(saved, small_parts, stored):
    table = saved("a.csv", stored(("Title\ntext,label\n" + '"one\ntwo",a\n\n' * 100).encode()))
    lines = saved("b.jsonl", stored(b'\n{"text": "three", "label": "b"}\n' * 100))

    assert list(read(table, lines).places()) == [
        *(f"a.csv, row {row}" for row in range(3, 203, 2)),
        *(f"b.jsonl, line {line}" for line in range(2, 202, 2)),
    ]


def test_places_in_sheets_parquet_folders_and_pipes(news, saved, piped):
    frame = pd.DataFrame(news.records[:2])
    sheet = io.BytesIO()
    frame.to_excel(sheet, index=False, startrow=2, sheet_name="S")
    saved("posts/tech/one.txt", "a new phone")

    places = read(saved("a.xlsx", sheet.getvalue()), saved("b.parquet", frame.to_parquet()), "posts").places()

    assert list(places) == [
        *('a.xlsx, sheet "S", row 4', 'a.xlsx, sheet "S", row 5'),
        *("b.parquet, record 1", "b.parquet, record 2", "posts/tech/one.txt"),
    ]
    assert read(piped(news.csv())).places is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", '<?xml version="1.0"?>\n<rows><row>a, b</row></rows>', "is XML"),
        ("a.xls", "<table>\n<tr><td>a</td></tr>\n</table>", "is HTML"),
        ("a.yaml", "- text: one two\n  label: a\n", "is YAML"),
        ("a.sql", "INSERT INTO t VALUES ('one two','a');\n" * 3, "is SQL"),
        ("a.csv", "text•label\none two three•a\nfour five six•b\n", "--delimiter"),
        ("a.jsonl", '"a heading"\n' + '{"text": "one two", "label": "a"}\n' * 3, "line 1: "),
    ],
)
def test_other_formats_are_refused_by_their_names(saved, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(name, content))


def test_quotes_that_stay_in_the_cells_are_pointed_out(news, saved):
    (note,) = read(saved("a.csv", "text,label\n" + "`one two three`,`a`\n`four five six`,`b`\n")).notes

    assert "every row starts with `" in note


def test_a_parquet_column_that_python_cannot_hold_is_named_when_it_is_used(tmp_path):
    days = pyarrow.array([[4_000_000]] * 2, pyarrow.list_(pyarrow.date32()))
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a", "b"], "days": days}), tmp_path / "a.parquet")

    with pytest.raises(InputError, match='the column "days" has values that Python cannot hold'):
        read(tmp_path / "a.parquet", labels="ignored", keep="all").collect()
