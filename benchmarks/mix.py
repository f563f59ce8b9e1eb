"""Derive the default mix of `auto` (naive_bayes/mix.py), and try the other constants of the text models.

Only training sets are read. Models are trained on some of their records, and judged on others.
"""

import numpy as np
from accuracy import with_typos
from harness import CORPORA, arguments, corpus, table
from scipy.optimize import minimize
from scipy.special import log_softmax

import textnb
from textnb.classifiers.linear import design_text
from textnb.classifiers.naive_bayes import mix
from textnb.data.records import Batch
from textnb.engine.folds import Holdout
from textnb.features.text import tfidf_model, tokenizer

SIZES = [5, 5, 5, 20, 20, 100, 1000]  # records a class, one entry for each draw
JUDGED = 800
RIDGE = 1e-4


def split(texts, labels, per_class, seed, judged=JUDGED):
    """Return some records of each class to train on, and others in their natural shares to judge by."""
    order = np.random.default_rng(seed).permutation(len(texts))
    judged = min(judged, len(texts) // 3)
    rest = order[judged:]
    chosen = np.concatenate([rest[labels[rest] == label][:per_class] for label in np.unique(labels)])
    return [([texts[row] for row in rows], labels[rows]) for rows in (chosen, order[:judged])]


def training_sets(data, names=CORPORA):
    for name in names:
        texts, labels = corpus(data, name, "train")
        yield texts, np.unique(labels, return_inverse=True)[1]


class Problem:
    """Each member's scores for new records, under a model of one size."""

    def __init__(self, training, judged):
        classifier = textnb.train(*training, jobs=1).state.classifier
        texts, self.classes = judged
        texts = [*texts[::2], *with_typos(texts[1::2])]  # Public corpora are far cleaner than what people type.
        self.classes = np.concatenate([self.classes[::2], self.classes[1::2]])
        rows = np.arange(len(texts))
        # With no copies to leave out, held-out scores are plain scores.
        unseen = Holdout(Batch(count=len(rows), texts=texts), rows, self.classes, rows, 0 * rows, 1 + 0 * rows)
        scores = classifier.member_scores(unseen)
        self.shape = scores.sums.shape[:3]
        self.members = (scores.sums / scores.lengths[:, None]).reshape(np.prod(self.shape), len(rows), -1)
        self.truth = np.eye(self.members.shape[2], dtype=np.float32)[self.classes]

    def loss(self, weights):
        """Return the log loss over that of guessing, and its gradient."""
        logs = log_softmax(np.tensordot(weights.astype(np.float32), self.members, 1), axis=1)
        guessing = len(logs) * np.log(logs.shape[1])
        gradient = np.tensordot(self.members, np.exp(logs) - self.truth, 2)
        return -(logs * self.truth).sum(dtype=np.float64) / guessing, gradient / guessing


def shared_mix(problems):
    """Find the mix that is best for all, when each may scale it as training does."""
    count = np.prod(problems[0].shape)

    def objective(parameters):
        weights, log_scales = np.split(parameters, [count])
        losses, gradients = zip(
            *(p.loss(weights * np.exp(s)) for p, s in zip(problems, log_scales, strict=True)), strict=True
        )
        gradients = np.array(gradients) * np.exp(log_scales)[:, None]
        value = sum(losses) + RIDGE * len(problems) * weights @ weights + log_scales.mean() ** 2
        by_weight = gradients.sum(axis=0) + 2 * RIDGE * len(problems) * weights
        return value, np.append(by_weight, gradients @ weights + 2 * log_scales.mean() / len(problems))

    start = np.append(np.full(count, 0.1), np.zeros(len(problems)))
    # With no negative weight, more of a term in a class is never held against it, at any size of data.
    bounds = [(0, None)] * count + [(None, None)] * len(problems)
    best = minimize(objective, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 400}).x
    # The last draw of each corpus is its largest. At their median scale, the mix is about calibrated as it is.
    return best[:count] * np.exp(np.median(best[count:][len(SIZES) - 1 :: len(SIZES)]))


def default(data):
    problems = [
        Problem(*split(texts, labels, size, seed))
        for texts, labels in training_sets(data)
        for seed, size in enumerate(SIZES)
    ]
    weights = shared_mix(problems).reshape(problems[0].shape)
    weights *= np.any([problem.members.any(axis=(1, 2)) for problem in problems], axis=0).reshape(weights.shape)
    print(np.array2string(weights, precision=2, separator=", ", suppress_small=True))


def sweep(data, title, module, name, values, sizes, names=CORPORA, **settings):
    """Print the mean accuracy with a constant at each value."""
    splits = [[split(*records, size, 9, 2000) for records in training_sets(data, names)] for size in sizes]
    original = getattr(module, name)
    rows = []
    for value in values:
        setattr(module, name, value)
        means = [np.mean([textnb.train(*a, jobs=1, **settings).score(*b) for a, b in each]) for each in splits]
        rows.append([value, *(f"{100 * mean:.2f}" for mean in means)])
    setattr(module, name, original)
    table(title, [name, *(f"Up to {size} a class, %" for size in sizes)], rows)


def spread(data):
    sweep(data, "How far the mix may move", mix, "SPREAD", [0.1, 0.3, 1], [20, 100, 1500])


def opening(data):
    sweep(data, "Words that make edge terms", tokenizer, "OPENING_WORDS", [0, 4, 6, 10], [3000])


def linear(data):
    short = ["ag_news", "banking77", "mr", "reuters_r8", "sms_spam", "trec_questions"]
    sweep(data, "Pieces beside words", design_text, "PIECE_SCALE", [0.5, 1, 1.5], [1500], short, method="logistic")
    sweep(data, "N-grams beside words", tfidf_model, "NGRAM_SCALE", [0.4, 0.6, 0.8], [1500], short, method="logistic")


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (default, spread, opening, linear):
        if section.__name__ in (options.sections or [section.__name__]):
            section(options.data)
