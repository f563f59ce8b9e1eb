"""Accuracy, calibration and training time of the default method, beside scikit-learn's Naive Bayes."""

import pickle
import random
import re

import numpy as np
from harness import CORPORA, TEXTNB, arguments, corpus, python, run, table
from peers import SKLEARN_TRAIN

import textnb


def measures(probabilities, labels, truth):
    """Return the accuracy, and the calibration error of the top label over 15 bins."""
    right = np.array(labels)[probabilities.argmax(axis=1)] == np.array(truth)
    confidence = probabilities.max(axis=1)
    gaps = np.bincount(np.minimum(confidence * 15, 14).astype(int), confidence - right)
    return 100 * right.mean(), np.abs(gaps).sum() / len(truth)


def with_typos(texts, rate=0.3):
    """Drop, double or swap a letter in this share of the words of over three letters."""
    generator = random.Random(0)

    def slip(match):
        word = match[0]
        if generator.random() >= rate:
            return word
        at = generator.randrange(len(word) - 1)
        first, second = word[at : at + 2]
        return word[:at] + generator.choice([second, first + first + second, second + first]) + word[at + 2 :]

    return [re.sub(r"[A-Za-z]{4,}", slip, text) for text in texts]


def main():
    options = arguments(__doc__)
    rows = []
    model_path = options.work / "m.tnb"
    pipeline_path = options.work / "sk.pkl"
    for name in CORPORA:
        source = options.data / "text" / name / "train.jsonl.gz"
        (texts, truth) = corpus(options.data, name, "test")
        ours = run(TEXTNB, "train", source, "-o", model_path, repeats=options.repeats).seconds
        theirs = run(*python(SKLEARN_TRAIN, source, pipeline_path), repeats=options.repeats).seconds
        model = textnb.load(model_path)
        pipeline = pickle.loads(pipeline_path.read_bytes())
        accuracy, error = measures(model.predict_proba(texts), model.labels, truth)
        exported, _ = measures(model.frozen().predict_proba(texts), model.labels, truth)
        their_accuracy, their_error = measures(pipeline.predict_proba(texts), pipeline.classes_, truth)
        announced = 100 * model.inspect(top=0)["held_out_accuracy"]
        rows.append([accuracy, announced, exported, their_accuracy, error, their_error, ours, theirs])
    rows.append(np.mean(rows, axis=0))
    header = ["", "Accuracy, %", "Announced", "Exported", "scikit-learn", "Calibration error", "scikit-learn"]
    cells = [
        [f"{value:.{digits}f}" for value, digits in zip(row, (1, 1, 1, 1, 3, 3, 2, 2), strict=True)] for row in rows
    ]
    named = [[name, *row] for name, row in zip([*CORPORA, "**mean**"], cells, strict=True)]
    table("Test sets, no flags", [*header, "Train, s", "scikit-learn"], named)


if __name__ == "__main__":
    main()
