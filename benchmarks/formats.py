"""Train from every input format, and compare the libraries that could read them.

The sections `long` and `short` train beside scikit-learn fed by pandas. The peer starts and loads each format. Its
fitting does not depend on the format, so is timed once and added to each. `quick` trains from CSV and JSON Lines alone.
`parsers` and `encodings` compare libraries; the second needs charset-normalizer and chardetng-py.
"""

import csv
import io
import re
import time
from pathlib import Path

import pandas as pd
from harness import TEXTNB, arguments, corpus, peak_megabytes, python, run, table

from textnb.readers.bytes.encodings import encoding_of

SECTIONS = {"long": ("20newsgroups", 5), "short": ("ag_news", 20)}  # repeated to about 100 MB
PEER = """
import sys, time
from pathlib import Path
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
path = sys.argv[1]
frame = {load}
if {fit}:
    started = time.perf_counter()
    MultinomialNB().fit(CountVectorizer().fit_transform(frame["text"].fillna("")), frame["label"])
    print(time.perf_counter() - started)
"""
JSON_LINES = (lambda frame, path: frame.to_json(path, orient="records", lines=True), "pd.read_json(path, lines=True)")
CSV = (lambda frame, path: frame.to_csv(path, index=False), "pd.read_csv(path)")


def save_fasttext(frame: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for label, text in frame.itertuples(index=False):
            print(f"__label__{label}", *text.split(), file=file)


def save_folder(frame: pd.DataFrame, path: Path) -> None:
    for number, label, text in frame.itertuples():
        folder = path / label.replace("/", "-")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")


def save_sheet(frame: pd.DataFrame, path: Path) -> None:
    storable = frame["text"].map(lambda text: re.sub(r"[\0-\x08\x0b-\x1f]", " ", text).lstrip("=")[:32_000])
    frame.assign(text=storable).to_excel(path, index=False)


FORMATS = {  # a file's ending: how to save it, and how pandas loads it
    "jsonl": JSON_LINES,
    "csv": CSV,
    "parquet": (lambda frame, path: frame.to_parquet(path), "pd.read_parquet(path)"),
    "tsv": (lambda frame, path: frame.to_csv(path, index=False, sep="\t"), "pd.read_csv(path, sep='\\t')"),
    "utf16.csv": (
        lambda frame, path: frame.to_csv(path, index=False, encoding="utf-16", quoting=csv.QUOTE_ALL),
        "pd.read_csv(path, encoding='utf-16')",
    ),
    "json": (lambda frame, path: frame.to_json(path, orient="records"), "pd.read_json(path)"),
    "fasttext": (save_fasttext, "pd.DataFrame([line.split(' ', 1) for line in open(path)], columns=['label', 'text'])"),
    "jsonl.gz": JSON_LINES,
    "csv.bz2": CSV,
    "csv.xz": (
        lambda frame, path: frame.to_csv(path, index=False, compression={"method": "xz", "preset": 1}),
        "pd.read_csv(path)",
    ),
    "xlsx": (save_sheet, "pd.read_excel(path, engine='calamine')"),
    "folder": (
        save_folder,
        "pd.DataFrame([(f.parent.name, f.read_text()) for f in Path(path).glob('*/*')], columns=['label', 'text'])",
    ),
}


def saved(frame: pd.DataFrame, work: Path, section: str, ending: str) -> Path:
    path = work / f"formats-{section}.{ending}"
    if not path.exists():
        draft = path.with_name(f"draft-{path.name}")
        FORMATS[ending][0](frame, draft)
        draft.rename(path)
    return path


def repeated(data: Path, section: str) -> pd.DataFrame:
    name, copies = SECTIONS[section]
    texts, labels = corpus(data, name, "train")
    return pd.DataFrame({"label": labels * copies, "text": texts * copies})


def quick(options) -> None:
    rows = []
    for section in SECTIONS:
        paths = [saved(repeated(options.data, section), options.work, section, ending) for ending in ("jsonl", "csv")]
        train = (TEXTNB, "train", "--method", "multinomial", "-o", options.work / "formats.tnb")
        seconds = [run(*train, path, repeats=options.repeats).seconds for path in paths]
        rows.append([section, *seconds, seconds[1] / seconds[0]])
    table("Training from CSV", ["Documents", "JSON Lines, s", "CSV, s", "CSV over JSON Lines"], rows)


def first_use_ms(code: str) -> int:
    """Return the processor time that this takes in a new interpreter which has NumPy loaded."""
    timed = f"import numpy, time; t = time.process_time(); {code}; print(time.process_time() - t)"
    return round(1000 * min(float(run(*python(timed)).output) for _ in range(5)))


def ms_per_megabyte(parse, data: bytes) -> float:
    def once() -> float:
        started = time.process_time()
        parse(data)
        return time.process_time() - started

    return round(1e9 * min(once() for _ in range(7)) / len(data), 1)


def parsers(options) -> None:
    """Time each from a part's bytes to lists of labels and of texts in UTF-8."""
    import polars
    import pyarrow.csv

    def by_arrow(data):
        options = pyarrow.csv.ReadOptions(use_threads=False), pyarrow.csv.ParseOptions(newlines_in_values=True)
        labels, texts = pyarrow.csv.read_csv(pyarrow.BufferReader(data), *options).columns
        return labels.to_pylist(), texts.cast(pyarrow.binary()).to_pylist()

    def by_polars(data):
        labels, texts = polars.read_csv(data, infer_schema=False)
        return labels.to_list(), texts.cast(polars.Binary).to_list()

    def by_csv(data):
        labels, texts = zip(*csv.reader(io.StringIO(data.decode(), newline="")), strict=True)
        return labels, list(map(str.encode, texts))

    csv.field_size_limit(1 << 30)
    frames = repeated(options.data, "long")[:500], repeated(options.data, "short")[:4000]
    parts = [frame.to_csv(index=False).encode() for frame in frames]
    libraries = {"pyarrow.csv": by_arrow, "polars": by_polars, "csv": by_csv}
    rows = [
        [name, first_use_ms(f"import {name}"), *(ms_per_megabyte(parse, part) for part in parts)]
        for name, parse in libraries.items()
    ]
    table("CSV parsers", ["Library", "Import, ms", "Long, ms a MB", "Short, ms a MB"], rows)


def encodings(options) -> None:
    """Save runs of 60 real texts in their usual encodings, and count the files that are read back wrongly."""
    import chardetng_py
    import charset_normalizer

    files = []
    for name, legacy in {
        "sms_spam": "cp1252",
        "bbc_news": "cp1252",
        "zh_waimai": "gb18030",
        "ko_nsmc": "cp949",
    }.items():
        texts = corpus(options.data, name, "train")[0]
        for start in range(0, 1200, 60):
            text = "\n".join(texts[start : start + 60]).encode(legacy, "ignore").decode(legacy)
            files += [(encoding, text) for encoding in (legacy, "utf-8", "utf-16")]
    detectors = {
        "chardet": encoding_of,
        "charset_normalizer": lambda data: charset_normalizer.detect(data)["encoding"],
        "chardetng_py": lambda data: chardetng_py.detect(data, allow_utf8=True),
    }
    rows = []
    for name, detect in detectors.items():
        wrong = [encoding for encoding, text in files if not is_read_back(text, encoding, detect)]
        unicode = [wrong.count("utf-8"), wrong.count("utf-16")]
        start = first_use_ms(f"import {name}; {name}.detect(b'one line')")
        rows.append([name, start, *unicode, len(wrong) - sum(unicode)])
    header = ["Library", "First call, ms", "Wrong, UTF-8", "Wrong, UTF-16", "Wrong, code pages"]
    table(f"Encoding detectors, on {len(files) // 3} files of each kind", header, rows)


def is_read_back(text: str, encoding: str, detect) -> bool:
    data = text.encode(encoding)
    try:
        return data.decode(detect(data) or "utf-8") == text
    except (UnicodeError, LookupError):
        return False


def main() -> None:
    options = arguments(__doc__)
    others = {"quick": quick, "parsers": parsers, "encodings": encodings}
    for section in options.sections or SECTIONS:
        if section in others:
            others[section](options)
            continue
        name, copies = SECTIONS[section]
        frame = repeated(options.data, section)
        rows = []
        fitting = 0.0
        for ending, (_, load) in FORMATS.items():
            path = saved(frame, options.work, section, ending)
            train = (TEXTNB, "train", path, "--method", "multinomial", "-o", options.work / "formats.tnb")
            megabytes = round(peak_megabytes(*train))  # First, so that both sides find the files in the system's cache.
            ours = run(*train, repeats=options.repeats).seconds
            peer = run(*python(PEER.format(load=load, fit=not fitting), path))
            theirs = peer.seconds + fitting
            fitting = fitting or float(peer.output)
            rows.append([ending, ours, ours / (rows[0][1] if rows else ours), megabytes, theirs, theirs / ours])
        header = ["Format", "textnb, s", "Against JSON Lines", "textnb, MB", "pandas and scikit-learn, s", "Speed-up"]
        table(f"Training on {name}, {copies} times over", header, rows)


if __name__ == "__main__":
    main()
