"""Time and memory as the corpus, its vocabulary and the number of classes grow. Sections: 200, 2000 (MB), classes."""

import json
import time

import numpy as np
from harness import TEXTNB, arguments, corpus, peak_megabytes, table


def write_growing(path, texts, labels, megabytes):
    """Repeat a corpus, replacing a word in fifty by one from a Zipf distribution with no last word."""
    random = np.random.default_rng(0)
    documents = [text.split() for text in texts]
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 1e6:
            for label, original in zip(labels, documents, strict=True):
                words = original.copy()
                count = len(original) // 50 + 1
                places = random.integers(len(words), size=count)
                ranks = random.zipf(1.1, count)
                for place, rank in zip(places.tolist(), ranks.tolist(), strict=True):
                    words[place] = f"x{rank:x}"
                file.write(json.dumps({"label": label, "text": " ".join(words)}) + "\n")


def measured(*command):
    started = time.perf_counter()
    megabytes = peak_megabytes(TEXTNB, *command)
    return [f"{time.perf_counter() - started:.1f}", round(megabytes)]


def row(title, path, *flags):
    model = options.work / "scale.tnb"
    training = measured("train", path, "-o", model, *flags)
    classifying = measured("classify", path, "-m", model, "-o", options.work / "out.csv")
    return [title, round(path.stat().st_size / 1e6), *training, round(model.stat().st_size / 1e6), *classifying]


def section_rows(section, texts, labels):
    path = options.work / f"growing-{section}.jsonl"
    if section == "classes":
        labels = [f"{label} {number % 50}" for number, label in enumerate(labels)]
    if not path.exists():
        write_growing(path, texts, labels, 100 if section == "classes" else int(section))
    if section == "classes":
        return [row("`auto`, 1,000 classes", path)]
    return [
        row("`auto`", path),
        row("`auto --hash-bits 22`", path, "--hash-bits", 22),
        row("`multinomial`", path, "--method", "multinomial"),
    ]


def main():
    texts, labels = corpus(options.data, "20newsgroups", "train")
    sections = options.sections or ("200", "2000", "classes")
    rows = [each for section in sections for each in section_rows(section, texts, labels)]
    header = ["", "Text, MB", "Train, s", "Peak MB", "Model, MB", "Classify, s", "Peak MB"]
    table("A vocabulary that keeps growing", header, rows)


if __name__ == "__main__":
    options = arguments(__doc__)
    main()
