"""Train `knn` and `kernel`: store every row, then choose how many neighbours or how wide a kernel."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Fit
from textnb.classifiers.columns.base import ColumnClassifier
from textnb.classifiers.dense import FITTING, check_settings, fit_embedding
from textnb.classifiers.neighbours.classifier import NeighboursClassifier, scaled_rows
from textnb.classifiers.neighbours.tuning import TUNING_ROWS, HeldOutPoints
from textnb.classifiers.neighbours.votes import Points, standardizing
from textnb.data.digests import digests_of
from textnb.data.records import Part
from textnb.engine.folds import Holdout
from textnb.engine.job import Job
from textnb.engine.sampling import Budget
from textnb.engine.summary import PassPlan, Summary, labelled
from textnb.errors import InputError
from textnb.features.embeddings.embedding import Embedding
from textnb.stats.tally import cells_of
from textnb.util.arrays import row_blocks

MOST_CELLS = 250_000_000  # rows times dimensions: a gigabyte
NEIGHBOURS = (1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 101)
_WIDTHS = 2 ** np.arange(-4, 1.1, 0.5)  # of the typical distance to a tenth neighbour
_HELD_OUT_PAIRS = 30_000_000


def train(job: Job) -> Fit:
    check_settings(job)
    is_table = job.data.columns.features and not job.data.columns.text
    budget = ColumnClassifier.budget if is_table else FITTING
    summary = job.summarize(None, budget, again=True, in_workers=not job.data.vectors)
    embedding = fit_embedding(job, summary.sample.batch, summary.copies, summary.sample.classes)
    rows, classes, cells = _read_all(job, summary, embedding)
    cells, firsts = np.unique(cells, return_index=True)
    scored = int(np.clip(_HELD_OUT_PAIRS // len(cells), TUNING_ROWS, 10_000))
    sample = summary.sample.within(Budget(rows=scored), len(summary.keys))
    holdout = Holdout.of(sample, summary.ledger.at(cells_of(sample.digests, sample.classes)))
    if sample.batch.texts is not None:  # A text is stored once, as its copies would be its nearest neighbours.
        holdout = holdout._replace(copies=np.ones_like(holdout.copies))
        rows = rows[firsts]
        classes = classes[firsts]
        firsts = np.arange(len(firsts))
    places = firsts[cells.searchsorted(cells_of(holdout.digests, holdout.classes))]
    classifier, points = _stored(job, embedding, rows, classes, len(summary.keys))
    held_out = HeldOutPoints(classifier, holdout, points[places], rows[places])
    given = job.settings.neighbours or job.settings.bandwidth
    choice, scores = held_out.best([given] if given else _choices(classifier))
    classifier = replace(classifier, **{"neighbours" if classifier.neighbours else "bandwidth": choice})
    all_vote = (job.settings.neighbours or 0) >= summary.class_counts.sum()
    notes = ["--neighbours takes in every record, so all will get the commonest label"] if all_vote else []
    return Fit(classifier, summary, scores, sample, not given, notes)


def _read_all(job: Job, summary: Summary, embedding: Embedding) -> list[np.ndarray]:
    """Return every record's row, class and ledger cell."""
    width = embedding.rows(summary.sample.batch.slice(slice(1))).shape[1]
    if summary.class_counts.sum() * width > MOST_CELLS or not width:
        raise InputError(
            f"--method {job.settings.method} keeps every row, and needs from 1 to {MOST_CELLS:,} numbers in all; these "
            f"are {summary.class_counts.sum():,.0f} rows of {width:,}. Try --method qda"
        )
    workers = job.workers if embedding.in_workers and embedding.text is None else job.workers.alone()
    read = chain.from_iterable(workers.map(partial(_read, embedding, summary.keys, summary.plan), job.data))
    return list(map(np.concatenate, zip(*read, strict=True)))


def _stored(
    job: Job, embedding: Embedding, rows: np.ndarray, classes: np.ndarray, count: int
) -> tuple[NeighboursClassifier, np.ndarray]:
    """Return an untuned classifier of these rows, and which of its points each became."""
    table = [c.numeric for c in embedding.schema.columns] if embedding.schema else []
    in_units = np.repeat([False] * embedding.given + table, np.diff(embedding.bounds)).astype(bool)
    centre, scale = standardizing(rows, np.pad(in_units, (rows.shape[1] - len(in_units), 0)))
    rows = np.concatenate([np.nan_to_num(scaled_rows(rows[block], centre, scale)) for block in row_blocks(rows)])
    points, own = Points.of(rows, classes)
    neighbours = 1 if job.settings.method == "knn" else None
    return NeighboursClassifier(embedding, centre, scale, points, count, neighbours), own


def _read(
    embedding: Embedding, keys: list[Hashable], plan: PassPlan, part: Part
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    read = []
    for batch, classes in labelled([part], keys, plan):
        rows = embedding.rows(embedding.schema.to_learn(batch) if embedding.schema else batch)
        read.append((rows, classes, cells_of(digests_of(batch), classes)))
    return read


def _choices(classifier: NeighboursClassifier) -> list[Any]:
    if classifier.neighbours:
        return [count for count in NEIGHBOURS if count <= max(classifier.points.copies.sum() / 3, 1)]
    return [float(f"{width:.2g}") for width in classifier.points.typical_distance(10) * _WIDTHS]
