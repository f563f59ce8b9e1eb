"""The scikit-learn scripts that textnb is timed against, and the large corpora that they all run on."""

import csv
import json
import re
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
CJK_PATTERN = r"[\u3040-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af!?%$]|[a-z0-9_]+"
LARGE = {"long": ("20newsgroups", 5), "short": ("ag_news", 20), "korean": ("ko_nsmc", 25)}


def large(data: Path, work: Path, name: str, suffix: str, times: int = 1) -> Path:
    """Return about 100 MB of a corpus repeated, as jsonl or csv, or already tokenized as "ft" or "vw"."""
    path = work / f"{name}{times}.{suffix}"
    if not path.exists():
        source, repeats = LARGE[name]
        texts, labels = corpus(data, source, "train")
        with path.with_suffix(".part").open("w", encoding="utf-8", newline="") as file:
            if suffix == "csv":
                csv.writer(file).writerows([("label", "text"), *[*zip(labels, texts, strict=True)] * repeats * times])
            else:
                file.writelines(_lines(texts, labels, suffix) * repeats * times)
        path.with_suffix(".part").rename(path)
    return path


def _lines(texts: list[str], labels: list[str], suffix: str) -> list[str]:
    pairs = zip(texts, labels, strict=True)
    numbers = {label: n for n, label in enumerate(sorted(set(labels)), 1)}
    if suffix == "jsonl":
        return [json.dumps({"label": label, "text": text}, ensure_ascii=False) + "\n" for text, label in pairs]
    start = "__label__{} " if suffix == "ft" else "{} | "
    return [start.format(numbers[label]) + " ".join(re.findall(r"\w+", text.lower())) + "\n" for text, label in pairs]
