"""The scripts that textnb is timed against, and the large corpora that they all run on."""

import csv
import json
from pathlib import Path

from harness import corpus

_READ = """
import csv, gzip, json, pickle, sys
def read(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8", newline="") as file:
        records = csv.DictReader(file) if path.endswith(".csv") else map(json.loads, file)
        return zip(*((record["text"], record["label"]) for record in records))
csv.field_size_limit(2**30)
"""
# Arguments: the data, the model to write, and perhaps a token pattern.
SKLEARN_TRAIN = (
    _READ
    + """
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
vectorizer = CountVectorizer(token_pattern=sys.argv[3]) if sys.argv[3:] else CountVectorizer()
pickle.dump(make_pipeline(vectorizer, MultinomialNB()).fit(*read(sys.argv[1])), open(sys.argv[2], "wb"))
"""
)
# Arguments: the model, and the data unless it is lines of standard input.
SKLEARN_CLASSIFY = (
    _READ
    + """
model = pickle.load(open(sys.argv[1], "rb"))
probabilities = model.predict_proba(next(read(sys.argv[2])) if sys.argv[2:] else sys.stdin.readlines())
csv.writer(sys.stdout).writerows(zip(model.classes_[probabilities.argmax(1)].tolist(), probabilities.max(1).tolist()))
"""
)
# The quickest way found from JSON Lines to what Vowpal Wabbit and fastText read.
# Arguments: the data, the file to write, how a line starts, and the labels.
POLARS_CONVERT = r"""
import sys, polars as pl
source, output, start, *labels = sys.argv[1:]
label = pl.col("label").replace_strict({label: start.format(n) for n, label in enumerate(labels, 1)})
separators = [chr(code) for code in range(128) if not chr(code).isalnum() and chr(code) not in " _"]
words = pl.col("text").str.to_lowercase().str.replace_many(separators, [" "] * len(separators))
pl.scan_ndjson(source).select(label + words).sink_csv(output, include_header=False, quote_style="never")
"""
# The package's own entry point, without the imports of its Python wrappers.
VOWPAL_WABBIT = """
import sys, pylibvw
vw = pylibvw.vw(sys.argv[1:])
vw.run_parser()
vw.finish()
"""
# Arguments: the data, the model to write, and the longest n-gram.
FASTTEXT_TRAIN = """
import sys, fasttext
model = fasttext.train_supervised(sys.argv[1], epoch=1, dim=10, thread=2, wordNgrams=int(sys.argv[3]), verbose=0)
model.save_model(sys.argv[2])
"""
# Arguments: the model, and the data.
FASTTEXT_CLASSIFY = r"""
import sys, fasttext
model = fasttext.load_model(sys.argv[1])
with open(sys.argv[2], encoding="utf-8") as file:
    while lines := file.readlines(1_000_000):
        labels, probabilities = model.predict([line.rstrip("\n") for line in lines])
        sys.stdout.writelines(f"{label[0]} {chance[0]}\n" for label, chance in zip(labels, probabilities))
"""
CJK_PATTERN = r"[\u3040-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af!?%$]|[a-z0-9_]+"
LARGE = {"long": ("20newsgroups", 5), "short": ("ag_news", 20), "korean": ("ko_nsmc", 25)}


def large(data: Path, work: Path, name: str, suffix: str, times: int = 1) -> Path:
    """Return about 100 MB of a corpus repeated, as jsonl or csv."""
    path = work / f"{name}{times}.{suffix}"
    if not path.exists():
        source, repeats = LARGE[name]
        texts, labels = corpus(data, source, "train")
        with path.with_suffix(".part").open("w", encoding="utf-8", newline="") as file:
            if suffix == "csv":
                csv.writer(file).writerows([("label", "text"), *[*zip(labels, texts, strict=True)] * repeats * times])
            else:
                records = ({"label": label, "text": text} for text, label in zip(texts, labels, strict=True))
                file.writelines([json.dumps(record, ensure_ascii=False) + "\n" for record in records] * repeats * times)
        path.with_suffix(".part").rename(path)
    return path
