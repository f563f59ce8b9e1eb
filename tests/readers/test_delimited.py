import csv
import gzip

import pytest

from textnb.errors import InputError, SettingError
from textnb.readers.open import read


def markdown(news, rule, edge="|"):
    rows = [
        f"{edge} {text:40} | {label:8} {edge}\n"
        for text, label in [("Story", "Desk"), *zip(news.texts, news.labels, strict=True)]
    ]
    return "".join([rows[0], rule + "\n", *rows[1:]])


RESAVED = {
    "markdown": lambda news: markdown(news, "|---|---|"),
    "markdown, aligned, with a title": lambda news: (
        "# News\n\n" + markdown(news, "| :-- | :-: |").replace("\n", "\r\n")
    ),
    "markdown with no outer bars": lambda news: markdown(news, "--- | ---", edge=""),
    "psql": lambda news: markdown(news, "------+------", edge="") + "(8 rows)\n\n",
    "sqlcmd": lambda news: news.csv().replace("\n", "\n----,-----\n", 1) + "\n(8 rows affected)\n",
    "dos": lambda news: news.csv(lineterminator="\r\n") + "\x1a",
    "mysql": lambda news: "+---+---+\n" + markdown(news, "+---+---+") + "+---+---+\n",
    "clean": lambda news: news.csv(),
    "crlf": lambda news: news.csv(lineterminator="\r\n"),
    "doubled returns": lambda news: news.csv(lineterminator="\r\r\n"),
    "old mac": lambda news: news.csv(lineterminator="\r"),
    "no final newline": lambda news: news.csv().rstrip(),
    "semicolons": lambda news: news.csv(delimiter=";"),
    "tabs": lambda news: news.csv(delimiter="\t"),
    "pipes": lambda news: news.csv(delimiter="|"),
    "all quoted": lambda news: news.csv(quoting=csv.QUOTE_ALL),
    "typed with spaces": lambda news: news.csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "fenced": lambda news: f"```csv\n{news.csv()}```\n",
    "spaces and no quotes": lambda news: "label, text\n" + "".join(map("{}, {}\n".format, news.labels, news.texts)),
    "no header": lambda news: news.csv(None),
    "unknown names": lambda news: news.csv(("Story", "Desk")),
    "a question for a name": lambda news: news.csv(("What did you read today?", "Desk")),
    "numbered by pandas": lambda news: news.csv(("0", "1")),
    "case and spaces": lambda news: news.csv((" TEXT ", "Label\xa0")),
    "title": lambda news: "News of the week\n\n" + news.csv(),
    "padded title": lambda news: "News of the week,\n,\n" + news.csv(("Story", "Desk")),
    "title with a comma": lambda news: "Exported on Monday, by the desk\n" + news.csv(),
    "separator hint": lambda news: "sep=;\n" + news.csv(delimiter=";"),
    "blank rows": lambda news: "\n" + news.csv().replace("tech\n", "tech\n\n,\n  \n"),
    "empty columns": lambda news: news.csv().replace("\n", ",,\n"),
    "repeated header": lambda news: news.csv().replace("tech\n", "tech\n\ufefftext,label\n", 1),
    "index": lambda news: "".join(f"{n or ''},{row}\n" for n, row in enumerate(news.csv().splitlines())),
    "index of R": lambda news: "".join(f"{n}," * bool(n) + f"{row}\n" for n, row in enumerate(news.csv().splitlines())),
}


@pytest.mark.parametrize("name", ["news.csv", "news"])
@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(news, saved, way, name):
    assert news.is_in(read(saved(name, RESAVED[way](news))))


def test_the_summary_names_the_format_the_columns_and_a_skipped_title(news, saved):
    dataset = read(saved("a.csv", "News\n" + news.csv(("Story", "Desk"), delimiter=";")))

    assert dataset.description == 'CSV separated by ";", text from "Story", labels from "Desk"'
    assert dataset.notes == ["a.csv: skipped 1 row above the table"]


def test_the_spam_collection_as_csv(public_data):
    dataset = read(public_data / "as_found" / "spam.csv")
    (batch,) = dataset.batches()

    assert (len(batch), set(batch.labels)) == (5572, {"ham", "spam"})
    assert "£900 prize" in batch.texts[8]
    assert [(count, "spill" in note) for note, count in batch.remarks.items()] == [(50, True)]
    assert "cp1252" in dataset.notes[0]


def test_the_spam_collection_with_tabs_and_unbalanced_quotes(public_data):
    path = public_data / "as_found" / "SMSSpamCollection"
    lines = path.read_text("utf-8").removesuffix("\n").split("\n")

    batch = read(path).collect()

    assert len(batch) == 5574
    assert [f"{label}\t{text}" for label, text in zip(batch.labels, batch.texts, strict=True)] == lines


def test_tabs_with_quotes_that_are_only_text(saved):
    texts = ['"Hello there, he said', 'a 5" disk for sale', 'and that was the end"', '"all in quotes here"']
    content = "".join(f"{label}\t{text}\n" for label, text in zip("abab", texts, strict=True))

    assert read(saved("sms", content)).collect().texts == texts


def test_tabs_with_quoted_line_breaks(news, saved):
    rows = [("label", "text"), ("a", 'one\n"two" three'), ("b", "four five six")]

    assert read(saved("a.tsv", news.table(rows, delimiter="\t"))).collect().texts == [rows[1][1], rows[2][1]]


def test_labels_and_ids_are_unchanged(saved):
    content = "id,text,label\n00007,a,World News\n8,b,World Cup\n9,c,NA\n1.0,d,None\n11,e,Spam \n12,f,\n"

    batch = read(saved("a.csv", content)).collect()

    assert batch.ids == ["00007", "8", "9", "1.0", "11", "12"]
    assert batch.labels == ["World News", "World Cup", "NA", "None", "Spam ", ""]


@pytest.mark.parametrize("first", [True, False])
def test_a_cell_with_line_breaks_or_of_megabytes_is_one_record(news, saved, first):
    texts = ['a "b",\nc\r\n' * 300_000, "one\n\ntwo"][:: 1 if first else -1]

    batch = read(saved("a.csv", news.table([("text", "label"), *zip(texts, "ab", strict=True)]))).collect()

    assert batch.texts == texts
    assert batch.labels == ["a", "b"]


def test_old_mac_rows_may_have_line_feeds_in_their_cells(saved):
    assert read(saved("a.csv", 'text,label\r"one\ntwo",a\rthree,b\r')).collect().texts == ["one\ntwo", "three"]


def test_a_return_inside_a_text_does_not_end_its_row(saved):
    assert read(saved("a.csv", "text,label\none\rtwo,a\nthree,b\n")).collect().texts == ["one\rtwo", "three"]


@pytest.mark.parametrize("content", ["id,text\n1,one\n2,\n3,three\n", 'text\none\n""\nthree\n', "text\none\n\nthree\n"])
def test_an_empty_text_between_two_others_is_a_record(saved, content):
    assert read(saved("a.csv", content), labels="ignored").collect().texts == ["one", "", "three"]


def test_a_single_column_keeps_its_commas(saved):
    batch = read(saved("a.csv", 'Text\nHello, you there\n"Well, well"\nOne, two\n'), labels="ignored").collect()

    assert batch.texts == ["Hello, you there", "Well, well", "One, two"]


def test_a_csv_file_of_bare_sentences_loses_none_of_them(news, saved):
    for content in (news.table(zip(news.texts)), "\n".join(news.texts)):
        assert read(saved("a.csv", content), labels="ignored").collect().texts == news.texts


@pytest.mark.parametrize("header", ["label,text\n", ""])
def test_unquoted_separators_in_a_last_text_column_stay_in_the_text(news, saved, header):
    rows = "".join(f"{label},{text}\n" for label, text in zip(news.labels, news.texts, strict=True))
    dataset = read(saved("a.csv", header + rows))

    assert news.is_in(dataset)
    assert list(next(dataset.batches()).remarks.values()) == [2]


def test_a_title_above_a_table_with_no_header(news, saved):
    assert news.is_in(read(saved("a.csv", "Report,\n" + news.table(zip(news.labels, news.texts, strict=True)))))


def test_a_row_of_totals_is_no_class(saved):
    content = "kind,weight\n" + "cat,4.5\ndog,9.5\n" * 3 + "Total,42\n"

    assert read(saved("a.csv", content), features="all").collect().labels == ["cat", "dog"] * 3 + [""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('text,label\n"one\ntwo",a\nHello, you,b\n', "line 4: the row has more cells"),
        ("label,text\na,one\nand two\nb,three\n", "line 3: the row has only 1"),
        ('label,text\na,one\nb,"two\na,three\n', "line 3: a quote opens"),
        ('label,text\na,one\nb,"two\na,three\nb,"four, five"\n', "line 3: a quote opens"),
        ("text,label,text\na,b,c\n", "several columns named"),
        ("Story,Desk\n", "no records"),
        ("\n \n", "is empty"),
    ],
)
def test_a_broken_table_is_refused_with_its_place(saved, content, message):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read(saved("a.csv", content)).collect()


def test_the_delimiter_can_be_given(news, saved):
    assert news.is_in(read(saved("a.txt", news.csv(delimiter="~")), delimiter="~"))
    assert news.is_in(read(saved("a.txt", news.csv(delimiter="\t")), delimiter="tab"))


@pytest.mark.parametrize("setting", [{"delimiter": "::"}, {"encoding": "base64"}, {"input_format": "doc"}])
def test_a_wrong_setting_is_refused_before_the_file_is_opened(setting):
    with pytest.raises(SettingError, match="--"):
        read("missing.csv", **setting)


def test_tabs_whose_first_stray_quote_comes_late(saved):
    texts = ["plain old text"] * 6000 + ['"Hello there', "and more", 'a 5" disk']

    assert read(saved("a.tsv", "".join(f"a\t{text}\n" for text in texts))).collect().texts == texts


@pytest.mark.parametrize("end", ["", "\n"])
def test_tabs_whose_only_quote_opens_the_last_cell(saved, end):
    assert read(saved("a.tsv", f'label\ttext\na\tone\nb\t"two{end}')).collect().texts == ["one", '"two']


def test_raw_tsv_takes_every_quote_as_text(saved):
    path = saved("a.tsv", 'text\tlabel\n"one"\ta\n')

    assert read(path, input_format="raw-tsv").collect().texts == ['"one"']


@pytest.mark.parametrize("header", [None, ("Story", "Desk"), ("What the reporter wrote", "Is it any good")])
def test_cells_that_happen_to_be_column_names_do_not_make_a_header(news, saved, header):
    texts = ["Thanks", "Text", *news.texts, "comment", *news.texts, "ok"]
    rows = list(zip(texts, "YN" * 10, strict=True))

    batch = read(saved("a.csv", news.table([*filter(None, [header]), *rows]))).collect()

    assert list(zip(batch.texts, batch.labels, strict=True)) == rows


def test_a_single_column_is_not_cut_at_a_cell_like_a_name(news, saved):
    texts = [*news.texts[:2], "Question", *news.texts[2:]]

    assert read(saved("a.csv", news.table(zip(texts))), labels="ignored").collect().texts == texts


def test_a_markdown_cell_may_have_an_escaped_bar(saved):
    content = "| text | label |\n|-|-|\n| ls \\| wc | shell |\n| - | dash |\n"

    batch = read(saved("a.md", content)).collect()

    assert (batch.texts, batch.labels) == (["ls \\| wc", "-"], ["shell", "dash"])


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("stored", [bytes, gzip.compress])
def test_quotes_escaped_by_a_backslash_as_r_and_spark_write_them(news, saved, small_parts, delimiter, stored):
    texts = ['She said "no", and left', 'a 5" disk', 'one\n"two"\nthree', '"all of it"', "plain"] * 60
    rows = [("label", "text"), *(("a", text) for text in texts)]
    content = news.table(rows, delimiter=delimiter, quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\")

    batch = read(saved("a.csv", stored(content.encode()))).collect()

    assert (batch.texts, set(batch.labels)) == (texts, {"a"})


@pytest.mark.parametrize("texts", [["in C:\\temp, or C:\\", 'he wrote \\"this\\", twice'], ['print(\\"hi\\") now']])
def test_a_backslash_before_a_quote_is_otherwise_text(news, saved, texts):
    rows = [("label", "text"), *(("a", text) for text in texts)]

    assert read(saved("a.csv", news.table(rows))).collect().texts == texts
    assert read(saved("a.tsv", "\n".join(map("\t".join, rows)))).collect().texts == texts


def test_two_stray_apostrophes_do_not_swallow_the_rows_between_them(saved):
    texts = ["'tis the season", "win a prize", "keep on truckin'", "lunch at noon", "a new phone", "the last one"]
    path = saved("a.csv", "text,label\n" + "".join(f"{text},a\n" for text in texts))

    assert read(path).collect().texts == texts


def test_a_record_whose_cells_are_usual_names_of_columns_is_not_a_header(saved):
    kinds = [("bug", "phone"), ("question", "phone"), ("bug", "email"), ("question", "email")] * 5
    path = saved(
        "a.csv", "".join(f"{kind},this is ticket number {n} today,{way}\n" for n, (kind, way) in enumerate(kinds))
    )

    assert read(path, text="2", label="1").collect().labels == [kind for kind, _ in kinds]
