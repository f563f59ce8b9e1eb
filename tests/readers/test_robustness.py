"""Damaged and oversized input meets only our own errors, and quickly."""

import base64
import bz2
import gzip
import io
import json
import random
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.open import read

SCRAPS = [
    *(bytes([code]) for code in b'"\n\r,;\t\\{}[]: \0\xff\xe9'),
    b"null",
    b"__label__",
    b"\\ud800",
    b"text",
    b"1e999",
]
CALLS = [{}, {"labels": "ignored", "keep": "all"}, {"features": "all"}, {"labels": "optional", "multi_label": True}]


def mutated(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(len(content) + 1)
        content[at : at + chance.choice([0, 0, 1, 5, 300])] = chance.choice([*SCRAPS, b"", content[:20]])
    return bytes(content)


def seeds(news):
    frame, sheet = pd.DataFrame(news.records), io.BytesIO()
    frame.to_excel(sheet, index=False)
    return {
        "csv": ("Title\n" + news.csv()).encode(),
        "tsv": news.csv(None, delimiter="\t").encode(),
        "txt": news.csv().encode("utf-16"),
        "jsonl": frame.to_json(orient="records", lines=True).encode(),
        "json": json.dumps(news.records, indent=1).encode(),
        "columns.json": frame.to_json().encode(),
        "train": "".join(f"__label__{record['label']} {record['text']}\n" for record in news.records).encode(),
        "gz": gzip.compress(news.csv().encode(), mtime=0),
        "parquet": frame.to_parquet(),
        "xlsx": sheet.getvalue(),
    }


def test_damaged_files_give_even_records_or_our_own_error(news, saved, small_parts):
    chance, read_whole = random.Random(0), 0
    for suffix, content in list(seeds(news).items()) * 150:
        try:
            batch = read(saved(f"a.{suffix}", mutated(content, chance)), **chance.choice(CALLS)).collect()
        except InputError as error:
            assert f"a.{suffix}" in str(error)
            assert len(str(error).splitlines()) <= 2
            continue
        columns = [batch.texts, batch.labels, batch.ids, *batch.features.values(), *batch.kept.values()]
        assert not len(batch) or {len(column) for column in columns if column is not None} == {len(batch)}
        "".join(batch.texts or ()).encode()
        read_whole += 1
    assert 200 < read_whole < 1300


def capped(megabytes, code):
    """Run code with this much memory beyond what the imports took, and a minute of processor time."""
    preamble = f"""
import resource, textnb.readers.open
from textnb.readers.open import read
from textnb.readers.csv.cells import Cells, Dialect
Cells(b"a", Dialect(","))  # pyarrow maps its libraries and starts its thread.
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + ({megabytes} << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""
    result = subprocess.run([sys.executable, "-c", preamble + code], capture_output=True, text=True, check=False)
    return (result.stdout + result.stderr).splitlines()[-1]


linux = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is set through /proc")


@linux
@pytest.mark.parametrize(
    "start", [b"label,text\na,b\nb,", b'label,text\na,b\nb,"', b'{"text":"a","label":1}\n{"text":"']
)
def test_a_small_archive_of_an_endless_record_is_refused(saved, start):
    saved("a.gz", gzip.compress(start) + gzip.compress(b"word " * (1 << 20), 1) * 400)

    assert "longer than the limit of 256 MB" in capped(1200, "read('a.gz').collect()")


@linux
@pytest.mark.parametrize("record", ['text,label\n"{}",a\n', '{{"text": "{}", "label": "a"}}', "__label__a {}"])
def test_a_document_of_50_mb_is_read_in_proportionate_memory(saved, record):
    saved("a", record.format("some words" * 5_000_000))

    assert capped(600, "print(len(read('a').collect().texts[0]))") == "50000000"


@linux
def test_memory_does_not_grow_with_the_file(news, saved):
    saved(
        "a.gz",
        gzip.compress(news.csv().encode()) + gzip.compress(news.table([("word " * 200, "a")] * 1000).encode()) * 150,
    )

    assert capped(60, "print(sum(map(len, read('a.gz').batches())))") == "150008"


def test_a_record_past_the_limit_in_a_plain_file_names_its_line(saved, small_parts, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 5000)

    with pytest.raises(InputError, match="line 3: a record is longer"):
        read(saved("a.csv", "label,text\na,b\nb," + "x" * 6000 + "\na,c\n")).collect()


def test_too_many_columns_are_refused(saved):
    with pytest.raises(InputError, match="100,000 columns"):
        read(saved("a.csv", "x," * limits.COLUMNS + "x\n"))


@linux
def test_a_sheet_with_a_cell_in_its_far_corner_is_refused(saved):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(out)
    saved("a.xlsx", out.getvalue())

    assert "cells" in capped(300, "read('a.xlsx')")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_BYTES", 1 << 20)
    with zipfile.ZipFile(saved("a.xlsx", ""), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (2 << 20))

    with pytest.raises(InputError, match="unpacks to over the limit"):
        read("a.xlsx")


@linux
def test_deeply_nested_html_is_read(saved):
    saved("a.html", "<div>" * 400_000 + "word")

    assert capped(600, "print(read('a.html', labels='ignored').collect().texts)") == "['word']"


@linux
def test_memory_does_not_grow_with_a_bzip2_file(saved):
    text = base64.encodebytes(random.Random(0).randbytes(1 << 20))
    saved("a.bz2", bz2.compress(text) * 100)

    code = "print(sum(map(len, read('a.bz2', input_format='lines', labels='ignored').batches())))"

    assert capped(90, code) == str(100 * text.count(b"\n"))
