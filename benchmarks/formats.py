"""Train from every input format, beside scikit-learn fed by pandas. The sections are `long` and `short` documents.

The peer starts and loads each format. Its fitting does not depend on the format, so is timed once and added to each.
"""

import csv
import re
from pathlib import Path

import pandas as pd
from harness import TEXTNB, arguments, corpus, peak_megabytes, python, run, table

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


def main() -> None:
    options = arguments(__doc__)
    for section in options.sections or SECTIONS:
        name, copies = SECTIONS[section]
        texts, labels = corpus(options.data, name, "train")
        frame = pd.DataFrame({"label": labels * copies, "text": texts * copies})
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
