"""The two passes over the data: one for a sample to choose the layout from, and one to count."""

from __future__ import annotations

import copy

from msgspec.structs import replace

from textnb.classifiers.columns.base import ColumnClassifier
from textnb.classifiers.columns.layout import Layout
from textnb.data.digests import DIGEST_RULE, digests_of, identified
from textnb.data.records import HeldPart
from textnb.engine.job import Job
from textnb.engine.summary import Summary
from textnb.errors import SettingError
from textnb.settings import METHODS, flag

_HELD_BYTES = 12_000_000
_HELD_CELLS = 2_500_000


def sampling_pass(job: Job) -> Summary:
    if job.data.columns.features and not job.data.columns.text:
        for name in job.settings.given().keys() & (METHODS["multinomial"] - {"alpha"}):
            raise SettingError(f"{flag(name)} is for text, and these records have only columns")
        hold_if_small(job)
    return job.summarize(None, ColumnClassifier.budget, again=True, held_out=False)


def counting_pass(job: Job, layout: Layout) -> Summary:
    """Count what the layout says, and keep the ledger by its reading of the cells. So will the job's later passes."""
    job.data = identified(job.data, DIGEST_RULE, layout.schema)
    return job.summarize(layout.counter, ColumnClassifier.budget)


def hold_if_small(job: Job) -> None:
    """Parse and digest a small table once. Two passes by workers would take longer than that."""
    if job.data.size is None or job.data.size >= _HELD_BYTES:
        return
    parts = []
    cells = 0
    for part in job.data.parts():
        batch = part.read()
        parts.append(HeldPart(replace(batch, digests=digests_of(batch)), part.size))
        cells += len(batch) * len(batch.features)
        if cells > _HELD_CELLS:  # It was compressed, and is not small after all.
            return
    job.data = copy.copy(job.data)
    job.workers = job.workers.alone()
    job.data.parts = parts.copy
