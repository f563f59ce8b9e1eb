import gzip
import os
import sys
from pathlib import Path

import pytest

from textnb.errors import InputError
from textnb.readers import folders, limits
from textnb.readers.open import read

ARTICLE = "From: ann@example.org\nSubject: Engines\nLines: 1\n\nThey turn.\n"
MESSAGE = f"Received: from a.example.org by b.example.org\nDate: Mon, 1 Jan 2024 10:00:00 +0000\n{ARTICLE}"


def test_subfolders_are_labels_and_clutter_is_skipped(saved):
    saved("news/World Cup/2024/b.txt", "two\nlines")
    saved("news/World Cup/a.txt.gz", gzip.compress(b"one"))
    saved("news/tech/a.txt", "Le café coûte très cher à l’hôtel".encode("cp1252"))
    for clutter in (".DS_Store", "tech/.hidden", ".git/config", "tech/Thumbs.db", "README.md"):
        saved(f"news/{clutter}", "clutter")
    Path("news/tech/loop").symlink_to("..")

    dataset = read("news")
    (batch,) = dataset.batches()

    assert batch.ids == ["World Cup/2024/b.txt", "World Cup/a.txt.gz", "tech/a.txt"]
    assert batch.labels == ["World Cup", "World Cup", "tech"]
    assert batch.texts == ["two\nlines", "one", "Le café coûte très cher à l’hôtel"]
    assert [note.format(count)[:31] for note, count in batch.remarks.items()] == ["files read as cp1252: 1; if tha"]
    assert "skipped" in dataset.notes[0]


def test_html_gives_its_visible_words(saved):
    saved("pages/a.html", "<title>Top</title><style>p{}</style><p>fish&amp;chips</p><p>pe<b>as</b><script>x()</script>")
    saved("pages/b", "<!DOCTYPE html><ul><li>one<li>two<br>three</ul>")

    texts = read("pages", labels="ignored").collect().texts

    assert [text.split() for text in texts] == [["Top", "fish&chips", "peas"], ["one", "two", "three"]]
    assert read("pages/a.html", labels="ignored").collect().texts == texts[:1]


def test_a_flat_folder_needs_a_label_only_for_training(saved):
    saved("spam/1.txt", "win")
    saved("ham/1.txt", "")

    assert read("spam", labels="ignored", keep="all").collect().kept == {"text": ["win"]}
    assert read("spam", labels="ignored").collect().ids == ["1.txt"]
    assert not read("spam", labels="optional").labelled
    batch = read("bad=spam/", "good=ham").collect()
    assert (batch.ids, batch.labels) == (["spam/1.txt", "ham/1.txt"], ["bad", "good"])
    with pytest.raises(InputError, match="LABEL=spam"):
        read("spam")


def test_a_folder_of_tables_is_read_as_their_records(saved):
    saved("shards/2023/a.csv", "text,label\none,x\n")
    saved("shards/2024/b.jsonl", '{"text": "two", "label": "y"}')
    saved("shards/z/c.csv", "text,lang\nthree,en\nfour,en\n")
    saved("shards/README.md", "About")

    batch = read("shards").collect()

    assert (batch.texts, batch.labels) == (["one", "two", "three", "four"], ["x", "y", "z", "z"])


def test_train_and_test_are_not_labels(saved):
    saved("imdb/train/pos/1.txt", "a")
    saved("imdb/test/pos/1.txt", "b")

    with pytest.raises(InputError, match="imdb/train"):
        read("imdb")


def test_a_file_that_is_not_text_is_not_learned_from(saved):
    saved("docs/a/1.txt", "text")
    saved("docs/a/2.pdf", "%PDF-1.4")

    with pytest.raises(InputError, match=r"docs/a/2\.pdf is a PDF"):
        read("docs").collect()


def test_articles_with_headers_are_text_unless_mail_is_asked_for(saved):
    saved("groups/autos/101", ARTICLE)

    assert read("groups").collect().texts == [ARTICLE]
    assert read("groups", input_format="mail").collect().texts[0].strip().endswith("They turn.")
    assert (read("groups").mail, read("groups", input_format="mail").mail) == (False, True)


def test_maildirs_and_delivered_messages_are_mail(saved):
    for path in ("box/spam/cur/1", "box/spam/new/2", "box/spam/tmp/3", "box/spam/dovecot.index", "loose/ham/1"):
        saved(path, MESSAGE)

    dataset = read("box", "loose")

    assert dataset.mail
    assert dataset.collect().labels == ["spam", "spam", "ham"]
    assert read("junk=box/spam").collect().ids == ["cur/1", "new/2"]


def test_a_mailbox_takes_the_label_it_is_given(saved):
    saved("Junk", f"From ann@example.org Mon Jan  1 10:00:00 2024\n{MESSAGE}\n" * 2)

    assert read("spam=Junk").collect().labels == ["spam", "spam"]
    with pytest.raises(InputError, match="LABEL=Junk"):
        read("Junk")
    with pytest.raises(InputError, match="Junk is mail"):
        read("spam=Junk", "ham=" + saved("a.txt", "hello"))


def test_mailboxes_in_subfolders_are_not_single_messages(saved):
    for path in ("mail/spam/Junk", "mail/ham/Inbox"):
        saved(path, f"From ann@example.org Mon Jan  1 10:00:00 2024\n{MESSAGE}\n" * 2)

    assert read("mail").collect().labels == ["ham", "ham", "spam", "spam"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_are_spelt_out(saved):
    saved(os.fsdecode(b"docs/caf\xe9/\xff.txt"), "text")

    batch = read("docs").collect()

    assert (batch.ids, batch.labels) == (["caf\\xe9/\\xff.txt"], ["caf\\xe9"])


def test_a_partitioned_table_is_labelled_by_the_values_in_its_folder_names(saved):
    saved("parts/topic=Sci%2FTech/0.csv", "text\nnew chip\n")
    saved("parts/topic=World/0.csv", "text\nnew treaty\n")
    saved("parts/topic=__HIVE_DEFAULT_PARTITION__/0.csv", "text\nnobody knows\n")

    assert read("parts").collect().labels == ["Sci/Tech", "World", ""]


def test_many_files_are_all_read_in_order_though_only_some_are_measured(saved, monkeypatch):
    monkeypatch.setattr(folders, "MEASURED_FILES", 10)
    monkeypatch.setattr(limits, "PART_BYTES", 80_000)
    texts = [f"text {number} " * (number % 7) for number in range(333)]
    for number, text in enumerate(texts):
        saved(f"docs/{number // 200}/{number:03}.txt", text)

    dataset = read("docs")
    sizes = [part.size for part in dataset.parts()]

    assert (len(sizes), sum(sizes)) == (3, dataset.size)
    assert (dataset.collect().texts, dataset.collect().labels) == (texts, ["0"] * 200 + ["1"] * 133)


def test_a_file_that_is_too_long_or_has_gone_is_named(saved, monkeypatch):
    for name in "123":
        saved(f"docs/a/{name}.txt", "word " * int(name))
    dataset = read("docs")

    monkeypatch.setattr(limits, "RECORD_BYTES", 12)
    with pytest.raises(InputError, match=r"docs/a/3\.txt: a record is longer"):
        dataset.collect()
    Path("docs/a/2.txt").unlink()
    with pytest.raises(InputError, match=r"cannot read docs/a/2\.txt"):
        dataset.collect()


def test_a_live_maildir_loses_only_what_was_deleted_or_moved(saved):
    for path in ("ham/cur/1:2,ST", "ham/cur/2:2,S", "ham/new/3", "spam/cur/4:2,", "spam/new/5"):
        saved(f"box/{path}", MESSAGE)
    dataset = read("box")
    Path("box/ham/new/3").rename("box/ham/cur/3:2,S")

    (batch,) = dataset.batches()

    assert (batch.ids, batch.labels) == (["ham/cur/2:2,S", "spam/cur/4:2,", "spam/new/5"], ["ham", "spam", "spam"])
    assert [count for note, count in batch.remarks.items() if "moved" in note] == [1]


def test_what_spark_and_dask_leave_beside_their_shards_is_skipped(saved):
    saved("out/part-0.csv", "")
    saved("out/part-1.csv", "text,label\none,x\ntwo,y\n")
    saved("out/_committed_123", '{"added": ["part-1.csv"]}')

    assert read("out").collect().texts == ["one", "two"]


def test_a_stray_file_does_not_turn_each_table_into_one_document(saved):
    for name in ("data/a/one.csv", "data/b/two.csv", "data/b/notes.txt"):
        saved(name, "text\nfirst\nsecond\n")

    with pytest.raises(InputError, match=r"both tables and other files.*b/notes\.txt"):
        read("data")
    assert len(read("data", input_format="text").collect()) == 3


def test_a_class_may_have_the_name_of_a_mail_programs_index(saved):
    saved("docs/table_of_contents/1.txt", "one")
    saved("docs/preface/1.txt", "two")

    assert read("docs").collect().labels == ["preface", "table_of_contents"]
