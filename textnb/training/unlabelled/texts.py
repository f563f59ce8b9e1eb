"""Read the pool and the labelled records into one list of texts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from textnb.data.digests import digests_of
from textnb.data.labels import Labels
from textnb.data.records import Batch, Dataset, Label, remarks
from textnb.engine.sampling import Budget, Sample, pooled_sample
from textnb.engine.summary import PassPlan, Summary, summarize
from textnb.engine.workers import Workers
from textnb.errors import InputError

UNKNOWN = -1  # the class of a text that has no label
POOL = Budget(rows=30_000, characters=30_000_000)  # Of a larger pool, a sample is used.


class Texts(NamedTuple):
    """The labelled records, then the pool, then the descriptions. Each part is in an order that its content decides."""

    texts: list[str]
    classes: np.ndarray  # UNKNOWN in the pool
    copies: np.ndarray  # how often each was given; 1 in the pool
    labelled: int  # how many of the rows are labelled records
    descriptions: int  # how many are descriptions

    @classmethod
    def of(cls, labelled: Summary | None, pool: Sample, describe: Mapping[Label, str], names: Labels) -> Texts:
        described = sorted((names.find(label), text) for label, text in describe.items())
        texts: list[str] = []
        classes = copies = np.zeros(0, dtype=np.intp)
        if labelled:
            texts = list(labelled.sample.batch.texts or ())
            classes = names.positions(labelled.labels)[labelled.sample.classes]
            copies = labelled.copies
            pool = pool.take(np.flatnonzero(~labelled.ledger.has(pool.digests)))
        return cls(
            [*texts, *(pool.batch.texts or ()), *(text for _, text in described)],
            np.concatenate([classes, np.full(len(pool.digests), UNKNOWN), [k for k, _ in described]]).astype(np.intp),
            np.concatenate([copies, np.ones(len(pool.digests) + len(described), dtype=np.intp)]),
            len(texts),
            len(described),
        )

    @property
    def records(self) -> int:
        """How many of the rows are not descriptions."""
        return len(self.texts) - self.descriptions

    @property
    def pool_size(self) -> int:
        return self.records - self.labelled

    def digests(self) -> np.ndarray:
        return digests_of(Batch(count=len(self.texts), texts=self.texts))


def read_pool(sources: Sequence[Dataset], workers: Workers) -> tuple[Sample, list[str]]:
    """Return the distinct texts, or a sample of them that does not depend on their order, and notes for the user."""
    summaries = [_summary(data, workers) for data in sources]
    pool, _ = pooled_sample([summary.sample for summary in summaries], POOL, 1)
    notes = [note for summary in summaries for note in remarks(summary.reading.remarks)]
    distinct = len(np.unique(np.concatenate([summary.ledger.cells for summary in summaries])))
    if distinct > len(pool.digests):
        notes.append(f"used a sample of {len(pool.digests):,} of the {distinct:,} different unlabelled texts")
    return pool, notes


def _summary(data: Dataset, workers: Workers) -> Summary:
    plan = PassPlan(None, POOL, exact_labels=True, label_source=data.name)
    summary = workers.map_reduce(partial(summarize, plan), data.changed(_as_one_class)).in_order()
    if not summary.keys:
        raise InputError(f"{data.name} has no texts")
    return summary


def _as_one_class(batch: Batch) -> Batch:
    """Drop all but the texts. A blank one gets no label, and so is skipped."""
    texts = batch.texts or [""] * len(batch)
    labels = ["pool" if text.strip() else None for text in texts]
    return Batch(count=len(batch), texts=texts, labels=labels, remarks=batch.remarks)
