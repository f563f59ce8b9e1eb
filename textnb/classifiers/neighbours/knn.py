"""`knn` and `kernel`: classifiers that assume no shape, and keep their training rows instead."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Classifier, Fit
from textnb.classifiers.columns.base import ColumnClassifier
from textnb.classifiers.dense import FITTING, check_settings, fit_embedding, score_embedded
from textnb.classifiers.dense_explain import contributions
from textnb.classifiers.neighbours.votes import Points, standardizing, vote_scores
from textnb.data.digests import digests_of
from textnb.data.records import Batch, Label, Part
from textnb.decide.scores import Contributions, Scores, softmax
from textnb.engine.job import Job
from textnb.engine.sampling import Budget, pooled_sample
from textnb.engine.summary import PassPlan, Summary, labelled
from textnb.errors import InputError
from textnb.features.embeddings.embedding import Embedding
from textnb.stats.tally import cells_of
from textnb.util.arrays import row_blocks
from textnb.util.value import Value

MOST_CELLS = 250_000_000  # rows times dimensions: a gigabyte
NEIGHBOURS = (1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 101)
_WIDTHS = 2 ** np.arange(-4, 1.1, 0.5)  # of the typical distance to a tenth neighbour
_HELD_OUT_PAIRS = 30_000_000
_TUNING_ROWS = 1_000
_BLOCK_VOTES = 2_000_000


class NeighboursClassifier(Value, Classifier, frozen=True, tag="neighbours"):
    embedding: Embedding
    centre: np.ndarray  # (dimensions,)
    scale: np.ndarray  # (dimensions,)
    points: Points
    classes: int
    neighbours: int | None = None  # None for a kernel density
    bandwidth: float = 1.0

    def __post_init__(self) -> None:
        if not self.centre.shape == self.scale.shape == self.points.rows.shape[1:]:
            raise ValueError("the stored rows do not match their scales")

    @property
    def in_workers(self) -> bool:
        return False  # The search has threads of its own, which share the stored rows.

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return self.points.class_sizes(self.classes)

    def score(self, batch: Batch) -> Scores:
        return score_embedded(self.embedding, batch, self._scores)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        step = max(1, _BLOCK_VOTES // (self.neighbours or 1))
        blocks = (_scaled(rows[at : at + step], self.centre, self.scale) for at in range(0, max(len(rows), 1), step))
        return np.concatenate([self.trying([self.neighbours or self.bandwidth], block)[0] for block in blocks])

    def trying(self, choices: Sequence[Any], rows: np.ndarray, own: np.ndarray | None = None) -> np.ndarray:
        """Score scaled rows with each number of neighbours, or each bandwidth."""
        if self.neighbours is None:
            return self.points.log_densities(rows, choices, self.classes, own).clip(-1e30)
        return vote_scores(self.points.votes(rows, choices, self.classes, own), self.class_sizes)

    def explain(self, batch: Batch) -> Iterator[Contributions]:
        return contributions(self.embedding, batch, self._soft_votes if self.neighbours else self._scores, self.centre)

    def _soft_votes(self, rows: np.ndarray) -> np.ndarray:
        """Share the votes out by a kernel. Counted, they jump, and a small step would seem to do nothing or all."""
        sizes = self.class_sizes
        scaled = _scaled(rows, self.centre, self.scale)
        densities = self.points.log_densities(scaled, [self._reach], self.classes)[0]
        return vote_scores((self.neighbours or 1) * softmax(densities + np.log(np.maximum(sizes, 1))), sizes)

    @cached_property
    def _reach(self) -> float:
        """The bandwidth of a kernel about as wide as a neighbourhood. Few data spread in over sixty directions."""
        return self.points.typical_distance(self.neighbours or 1) / np.sqrt(min(len(self.centre), 60) + 2)

    def headline(self) -> str:
        rule = f"Parzen densities of bandwidth {self.bandwidth:g} on"
        if self.neighbours is not None:
            rule = f"the {self.neighbours:,} nearest of"
        return f"{rule} {self.points.copies.sum():,} rows, by {self.embedding}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        choice = {"bandwidth": self.bandwidth} if self.neighbours is None else {"neighbours": self.neighbours}
        return {"dimensions": len(self.centre), "stored_rows": len(self.points.rows), **choice}


def _scaled(rows: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    scaled = rows - centre
    scaled /= scale
    return scaled.clip(-1e15, 1e15, out=scaled).astype(np.float32)  # Squares must fit in a float32.


def train(job: Job) -> Fit:
    check_settings(job)
    is_table = job.data.columns.features and not job.data.columns.text
    budget = ColumnClassifier.budget if is_table else FITTING
    summary = job.summarize(None, budget, again=True, in_workers=not job.data.vectors)
    classifier, cells, own = _stored(job, summary, fit_embedding(job, summary.sample.batch, summary.copies))
    budget = Budget(rows=int(np.clip(_HELD_OUT_PAIRS // len(classifier.points.rows), _TUNING_ROWS, 10_000)))
    sample, _ = pooled_sample([summary.sample], budget, classifier.classes)
    wanted = cells_of(sample.digests, sample.classes)
    own = own[cells.searchsorted(wanted)]
    given = job.settings.neighbours or job.settings.bandwidth
    choice, scores = _tuned(classifier, [given] if given else _choices(classifier), own, summary.ledger.at(wanted))
    classifier = replace(classifier, **{"neighbours" if classifier.neighbours else "bandwidth": choice})
    all_vote = (job.settings.neighbours or 0) >= summary.class_counts.sum()
    notes = ["--neighbours takes in every record, so all will get the commonest label"] if all_vote else []
    return Fit(classifier, summary, Scores(scores, np.ones(len(own), dtype=bool)), sample, not given, notes)


def _tuned(
    classifier: NeighboursClassifier, choices: list[Any], own: np.ndarray, copies: np.ndarray
) -> tuple[Any, np.ndarray]:
    """Return the best choice for these stored points, each left out in turn, and their scores under it."""
    points = classifier.points
    centre = classifier.centre
    scale = classifier.scale
    queries = _scaled(classifier.embedding.as_if_new(points.rows[own] * scale + centre), centre, scale)
    # One search serves every number of neighbours, but each bandwidth costs a pass over all pairs.
    step = 1 if classifier.neighbours or len(choices) == 1 else max(len(own) // _TUNING_ROWS, 1)
    judged = own[::step]
    log_priors = np.log(classifier.class_sizes)
    scores = classifier.trying(choices, queries[::step], judged)
    best = np.argmin([squared_errors(values + log_priors, points.labels[judged]) @ copies[::step] for values in scores])
    return choices[best], scores[best] if step == 1 else classifier.trying([choices[best]], queries, own)[0]


def _stored(job: Job, summary: Summary, embedding: Embedding) -> tuple[NeighboursClassifier, np.ndarray, np.ndarray]:
    """Return an untuned classifier of all the rows; their distinct ledger cells, ascending; and the point of each."""
    width = embedding.rows(summary.sample.batch.slice(slice(1))).shape[1]
    if summary.class_counts.sum() * width > MOST_CELLS or not width:
        raise InputError(
            f"--method {job.settings.method} keeps every row, and needs from 1 to {MOST_CELLS:,} numbers in all; these "
            f"are {summary.class_counts.sum():,.0f} rows of {width:,}. Try --method qda"
        )
    workers = job.workers if embedding.in_workers and embedding.text is None else job.workers.alone()
    read = chain.from_iterable(workers.map(partial(_read, embedding, summary.keys, summary.plan), job.data))
    rows, classes, cells = map(np.concatenate, zip(*read, strict=True))
    cells, firsts = np.unique(cells, return_index=True)
    if summary.sample.batch.texts is not None:  # Copies of a text would be its nearest neighbours.
        rows = rows[firsts]
        classes = classes[firsts]
        firsts = np.arange(len(firsts))
    table = [c.numeric for c in embedding.schema.columns] if embedding.schema else []
    in_units = np.repeat([False] * embedding.given + table, np.diff(embedding.bounds)).astype(bool)
    centre, scale = standardizing(rows, np.pad(in_units, (width - len(in_units), 0)))
    rows = np.concatenate([np.nan_to_num(_scaled(rows[block], centre, scale)) for block in row_blocks(rows)])
    points, own = Points.of(rows, classes)
    neighbours = 1 if job.settings.method == "knn" else None
    return NeighboursClassifier(embedding, centre, scale, points, len(summary.keys), neighbours), cells, own[firsts]


def _read(embedding: Embedding, keys: list[Hashable], plan: PassPlan, part: Part) -> list[tuple[np.ndarray, ...]]:
    batches = labelled([part], keys, plan)
    return [(embedding.rows(batch), classes, cells_of(digests_of(batch), classes)) for batch, classes in batches]


def _choices(classifier: NeighboursClassifier) -> list[Any]:
    if classifier.neighbours:
        return [count for count in NEIGHBOURS if count <= max(classifier.points.copies.sum() / 3, 1)]
    return [float(f"{width:.2g}") for width in classifier.points.typical_distance(10) * _WIDTHS]


def squared_errors(log_posteriors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return each row's Brier score, whose mean is steadier than the error rate."""
    chances = softmax(log_posteriors)
    return (chances**2).sum(axis=1) - 2 * chances[np.arange(len(classes)), classes] + 1
