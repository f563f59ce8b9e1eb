"""`tan`: Naive Bayes in which each variable may also depend on one other, along a tree learned from the data."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Fit
from textnb.classifiers.columns.kinds import naive_layout
from textnb.classifiers.columns.layout import Layout
from textnb.classifiers.columns.network import BeliefNetwork
from textnb.classifiers.columns.passes import counting_pass, sampling_pass
from textnb.classifiers.columns.term_presence import TermPresence
from textnb.classifiers.columns.tree import conditional_information, heaviest_tree
from textnb.decide.scores import Scores
from textnb.engine.folds import Holdout, in_proportion
from textnb.engine.job import Job
from textnb.engine.sampling import Sample
from textnb.errors import InputError
from textnb.features.table.variables import Variable
from textnb.features.text.tokenizer import analyzer_for
from textnb.features.text.vocabulary import spelled
from textnb.stats.column_counts import ColumnCounts
from textnb.stats.term_counter import Counting

TERMS = 500
MOST_VALUES = 5_000  # of all the variables in the tree together; the work grows with the square
_WIDEST = 64  # A variable with more values seems to tell about every other, so it stays out of the tree.
_FOLDS = 5
_ENOUGH_TEXTS = 1_500  # to hold out; a tree over terms is costly to learn again
_TREE_ROWS = 50_000


def train(job: Job) -> Fit:
    if job.data.vectors:
        raise InputError("--method tan is for text or named columns; on vectors use --method qda")
    summary = sampling_pass(job)
    columns = naive_layout(summary, job.settings, discrete=True)
    classes = len(summary.keys)
    layout = _structure(job, columns, summary.sample, summary.copies, classes)
    summary = counting_pass(job, layout)
    sample = summary.sample
    classifier = _network(job, layout, summary.statistic)
    holdout = Holdout.of(sample, summary.copies)
    scored = []
    scores = []
    for fold in holdout.folds(_FOLDS):
        copies = summary.copies.astype(np.int64)
        copies[fold.scored] -= holdout.copies[fold.scored]
        scored.append(fold.scored)
        scores.append(_scores_under_own_tree(job, columns, sample, copies, classes, fold.scored))
        if layout.terms and sum(map(len, scored)) >= _ENOUGH_TEXTS:
            break
    order = np.concatenate(scored).argsort()
    rows = np.concatenate(scored)[order]
    held_out = Scores.join(scores).take(order)
    held_out = held_out._replace(evidence=held_out.evidence & holdout.has_peers(summary.class_counts)[rows])
    return Fit(classifier, summary, held_out, sample.take(rows), calibrate=layout.terms is not None)


def _scores_under_own_tree(
    job: Job, columns: Layout, sample: Sample, copies: np.ndarray, classes: int, rows: np.ndarray
) -> Scores:
    """Score some rows by a model of the `copies` that are left. Its terms and its tree are chosen afresh too."""
    rest = sample.take(copies.nonzero()[0])
    copies = copies[copies > 0]
    layout = _structure(job, columns, rest, copies, classes)
    classifier = _network(job, layout, layout.count(layout.read(rest.batch), rest.classes, classes, copies))
    return classifier.likelihoods(layout.read(sample.batch.take(rows)), len(rows))


def _network(job: Job, layout: Layout, counts: ColumnCounts) -> BeliefNetwork:
    alpha = job.settings.alpha
    children = tuple(range(len(layout.variables)))
    name = job.data.columns.label or "label"
    return BeliefNetwork(layout, counts, 1.0 if alpha is None else alpha, name, children, augmented=True)


def _structure(job: Job, columns: Layout, sample: Sample, copies: np.ndarray, classes: int) -> Layout:
    layout = columns if sample.batch.texts is None else _with_terms(job, columns, sample, copies, classes)
    observed = layout.read(sample.batch)
    rows = in_proportion(copies, _TREE_ROWS)
    nodes = [at for at, column in enumerate(observed) if len(column.values) <= _WIDEST]
    sizes = np.array([len(observed[at].values) for at in nodes], np.intp)
    if sizes.sum() > MOST_VALUES:
        raise InputError(
            f"the variables have {sizes.sum():,} values in all, past tan's limit of {MOST_VALUES:,}; "
            "use fewer --features, --bins or --max-features"
        )
    if len(nodes) < 2:
        return layout
    codes = np.stack([observed[at].codes({v: i for i, v in enumerate(observed[at].values)})[rows] for at in nodes])
    # Rounding lets ties be broken alike, in whatever order the sums were taken.
    tree = heaviest_tree(conditional_information(codes, sizes, sample.classes[rows]).round(10))
    parents = {at: (nodes[parent],) for at, parent in zip(nodes, tree.tolist(), strict=True) if parent >= 0}
    return replace(layout, parents=tuple(parents.get(at, ()) for at in range(len(observed))))


def _with_terms(job: Job, columns: Layout, sample: Sample, copies: np.ndarray, classes: int) -> Layout:
    settings = job.settings
    counting = Counting(analyzer_for(settings), "presence", fields=job.data.mail)
    counter = counting()
    counter.add(sample.batch, sample.classes, copies)
    counts = counter.result(classes)
    terms = TermPresence.of(counting, counts, settings.min_count, settings.max_features or TERMS)
    variables = (*columns.variables, *(Variable(f"has:{term}") for term in spelled(counts.vocabulary, terms.keys)))
    return Layout(columns.schema, variables, ((),) * len(variables), terms)
