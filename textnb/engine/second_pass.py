"""Read the data again, once a first pass has shown what to count."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable
from functools import partial, reduce
from typing import Any

from textnb.data.records import Part
from textnb.engine.job import Job
from textnb.engine.summary import Counter, PassPlan, Summary, labelled


def count_again(job: Job, summary: Summary, make_counter: Callable[[], Counter]) -> Any:
    """Read the data again, now that it is known what to count."""
    return reduce(operator.add, job.workers.fold(partial(_count, make_counter, summary.keys, summary.plan), job.data))


def _count(
    make_counter: Callable[[], Counter], keys: list[Hashable], plan: PassPlan, parts: Iterable[tuple[int, Part]]
) -> list[Any]:
    counter = make_counter()
    any_rows = False
    for batch, classes in labelled((part for _, part in parts), keys, plan):
        counter.add(batch, classes)
        any_rows = True
    return [counter.result(len(keys))] if any_rows else []
