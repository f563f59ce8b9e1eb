import datetime
import io
import pickle

import openpyxl
import pandas as pd
import pytest

from textnb.errors import InputError
from textnb.readers.open import read


def workbook(merged=(), **sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(out)
    return out.getvalue()


def test_a_sheet_behind_a_cover_with_a_title_a_margin_and_blank_rows(news, saved, piped, small_parts):
    rows = [[None, *record.values()] for record in news.records]
    content = workbook(Cover=[["About"]], Data=[["News"], [], [None, " Story", "Desk"], *rows[:3], [], *rows[3:]])

    dataset = read(saved("a.xlsx", content))

    assert news.is_in(dataset)
    assert dataset.description == 'sheet "Data", text from "Story", labels from "Desk"'
    assert '"Cover"' in dataset.notes[-1]
    assert news.is_in(read(piped(content)))


def test_the_cells_of_a_sheet_come_as_they_were_typed(saved):
    rows = [["id", "text", "label", "x"], ["00007", 12, 1.0, 2.5], [8, "b", "NA", datetime.date(2024, 1, 5)]]

    batch = read(saved("a.xlsx", workbook(Data=rows)), keep="x").collect()

    assert (batch.ids, batch.texts, batch.labels) == (["00007", "8"], ["12", "b"], ["1", "NA"])
    assert batch.kept == {"x": [2.5, "2024-01-05"]}


def test_a_merged_label_belongs_to_each_of_its_rows(saved):
    content = workbook(["A2:A3"], Data=[["label", "text"], ["a", "one"], [None, "two"], ["b", "three"]])

    assert read(saved("a.xlsx", content)).collect().labels == ["a", "a", "b"]


def test_a_note_beside_the_table_is_not_part_of_a_text(saved):
    rows = [["label", "text"], ["a", "one", None, "check this"], *[["b", "two"]] * 5]

    assert read(saved("a.xlsx", workbook(Data=rows))).collect().texts[0] == "one"


@pytest.mark.parametrize("group", [3, 50, 10_000])
def test_parquet_in_row_groups_of_any_size(news, saved, small_parts, group):
    frame = pd.DataFrame(news.records * 50).astype({"label": "category"})
    frame["text"] += [f" {n}" for n in range(len(frame))]
    content = frame.to_parquet(row_group_size=group)

    parts = pickle.loads(pickle.dumps(list(read(saved("a", content)).parts())))

    assert len(parts) > 5
    assert sum(part.size for part in parts) == len(content)
    assert [text for part in parts for text in part.read().texts] == list(frame["text"])
    assert [label for part in parts for label in part.read().labels] == list(frame["label"])


def test_parquet_types_and_a_stored_index(piped):
    frame = pd.DataFrame({"x": [1.5, None], "label": [1.0, None], "text": ["a", None]}, index=["p", "q"])

    batch = read(piped(frame.to_parquet()), features="all", text="text").collect()

    assert (batch.features, batch.labels, batch.texts) == ({"x": [1.5, None]}, ["1", ""], ["a", ""])


def test_files_cut_short_are_refused(news, saved):
    for content in (pd.DataFrame(news.records).to_parquet(), workbook(Data=[["text", "label"]])):
        with pytest.raises(InputError, match=r"cut.*(Parquet|spreadsheet)"):
            read(saved("cut", content[:-30]))


def test_the_sheet_is_the_one_asked_for_or_with_known_names_or_the_largest(news, saved):
    cover = [["Field", "Meaning"], ["text", "What the reporter wrote down"]]
    stories = [["Story"], *map(list, zip(news.texts))]
    saved("a.xlsx", workbook(Cover=cover, Stories=stories))
    saved("b.xlsx", workbook(Cover=cover, New=[["text"], ["fresh"]], Stories=stories))

    assert read("a.xlsx", labels="ignored").collect().texts == news.texts
    assert read("b.xlsx", labels="ignored").collect().texts == ["fresh"]
    assert read("b.xlsx", labels="ignored", sheet="stories").collect().texts == news.texts
    with pytest.raises(InputError, match='"Cover", "New", "Stories"'):
        read("b.xlsx", sheet="Old")


@pytest.mark.parametrize("group", [2, 1000])
def test_parquet_numbers_as_features(saved, small_parts, group):
    frame = pd.DataFrame({"n": [3, 7] * 100, "x": [0.5, -1e300] * 100, "label": [0, 1] * 100})

    batch = read(saved("a", frame.to_parquet(row_group_size=group)), features="all").collect()

    assert {name: list(cells) for name, cells in batch.features.items()} == frame[["n", "x"]].to_dict("list")
