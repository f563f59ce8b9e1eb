import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys
import threading

import pytest

from textnb.errors import InputError
from textnb.readers.open import read

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zstd])
def test_compression_is_told_by_content(news, saved, piped, module):
    lines = news.csv().encode().splitlines(keepends=True)
    packed = module.compress(b"".join(lines[:4])) + module.compress(b"".join(lines[4:]))

    assert news.is_in(read(saved("news", packed)))
    assert news.is_in(read(piped(packed)))
    assert sum(part.size for part in read("news").parts()) == len(packed)


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zstd])
def test_a_damaged_archive_is_refused(news, saved, module):
    packed = module.compress(news.csv().encode())

    for damaged in (packed[:-9], packed[:40] + b"\xff" * 8 + packed[48:]):
        with pytest.raises(InputError, match=r"a\.csv.*damaged or cut short"):
            read(saved("a.csv", damaged)).collect()


def test_lines_are_one_record_each_whatever_they_hold(piped):
    lines = ["text,label", "", 'a "b', "c\td", "\x0c\u2028", '{"text": 1}', " ", "x\ry", "last"]

    batch = read(piped("\r\n".join(lines)), input_format="lines", labels="ignored", keep="all").collect()

    assert batch.texts == lines
    assert batch.kept == {"text": lines}


def test_no_lines_are_no_records(piped):
    assert len(read(piped(""), input_format="lines", labels="ignored").collect()) == 0


@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, you there", "Well, I never", "Yes, please"],
        ["Hello, you there", "Hello, who is this", "Hello, again"],
        ["comment", "one, two", "three"],
        ["[urgent] call me", "{name} has won", "Subject: hello"],
        ["It costs 1,000 pounds", "or 2,500 dollars"],
        ["Review, please", "no commas here", "nor here"],
    ],
)
def test_prose_is_not_mistaken_for_a_table(saved, lines):
    assert read(saved("a.txt", "\n".join(lines)), labels="ignored").collect().texts == lines


def test_plain_lines_cannot_be_trained_on_without_a_label(news, saved):
    with pytest.raises(InputError, match=r"LABEL=a\.txt"):
        read(saved("a.txt", "\n".join(news.texts)))


def test_fasttext_lines(saved):
    path = saved("a.txt", "__label__a one, two\n\nthree __label__b\n__label__a __label__b\tfour\n")

    batch = read(path).collect()

    assert (batch.texts, batch.labels) == (["one, two", "three ", "four"], [("a",), ("b",), ("a", "b")])
    assert read(path, labels="ignored").collect().texts == ["one, two", "", "three ", "four"]
    with pytest.raises(InputError, match=r"line 4.*--multi-label"):
        read(path, multi_label=False).collect()


@pytest.mark.parametrize(("kind", "line"), [("lines", b"%s\n"), ("jsonl", b'{"text": "%s"}\n')])
def test_a_slow_pipe_hands_over_the_lines_that_have_arrived(kind, line):
    reader, writer = os.pipe()
    os.write(writer, line % b"one" + (line % b"two")[:2])
    watchdog = threading.Timer(20, os.close, [writer])
    watchdog.start()

    batches = read(f"/dev/fd/{reader}", input_format=kind, labels="ignored").batches()
    first = next(batches).texts
    watchdog.cancel()
    os.write(writer, (line % b"two")[2:])
    second = next(batches).texts
    os.close(writer)
    os.close(reader)

    assert (first, second, list(batches)) == (["one"], ["two"], [])


def test_a_pipe_says_that_it_cannot_be_read_twice(news, piped):
    dataset = read(piped(news.csv()))

    assert dataset.size is None
    assert news.is_in(dataset)
    with pytest.raises(InputError, match="only once"):
        dataset.collect()


def test_a_label_is_given_to_a_whole_input(saved):
    saved("good.txt", "fine\n\nnice\n")
    saved("a=b.csv", "text,label\nawful,own\n")

    assert read("x=y=good.txt", "bad=a=b.csv", "a=b.csv").collect().labels == ["x=y", "x=y", "bad", "own"]
    assert read("good=good.txt", multi_label=True).collect().labels == [("good",)] * 2


@pytest.mark.parametrize("source", ["gone.csv", "spam=gone.csv"])
def test_a_missing_file_is_named(source):
    with pytest.raises(InputError, match=r"^gone\.csv does not exist"):
        read(source)


def test_inputs_of_different_formats_are_read_in_order(news, saved):
    first = saved("a.csv", news.table([("Story", "Desk"), *zip(news.texts[:6], news.labels, strict=False)]))
    second = saved("b.jsonl", "\n".join(map(json.dumps, news.records[6:])))

    assert news.is_in(read(first, second))
    assert read(first, second).collect().ids is None


def test_record_numbers_cannot_be_confused_with_the_ids_of_another_input(saved):
    first, second = saved("a.csv", "id,text\n2,one\n"), saved("b.txt", "two\nthree\n")

    assert read(first, second, labels="ignored").collect().ids == ["2", "b.txt:1", "b.txt:2"]


@pytest.mark.parametrize(("content", "kind"), [(b"%PDF-1.7\n", "a PDF"), (b"\x7fELF" + bytes(60), "binary")])
def test_a_file_that_is_not_text_is_named_for_what_it_is(saved, content, kind):
    with pytest.raises(InputError, match=kind):
        read(saved("a.csv", content))


def test_plain_utf8_loads_no_library_that_it_does_not_need(news, saved):
    probe = "import sys, textnb.readers.open as r; r.read('a.csv', 'b.jsonl').collect(); print(*sys.modules)"
    saved("a.csv", news.csv())
    saved("b.jsonl", "\n".join(map(json.dumps, news.records)))

    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()

    assert not {"isal", "pandas", "pyarrow.compute", "python_calamine", "selectolax", "fast_mail_parser"} & set(loaded)
