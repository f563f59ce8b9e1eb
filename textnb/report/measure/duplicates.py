"""The records that are copies or near copies of each other."""

from typing import Any

import numpy as np

from textnb.data.records import Batch
from textnb.engine.related.relations import Relations
from textnb.report import Results
from textnb.report.measure.excerpts import excerpt
from textnb.report.measure.places import id_of, reference
from textnb.report.measure.truth import Truth

_RECORDS_NAMED = 3


def duplicates(batch: Batch, truth: Truth | None, copies: Relations) -> Results:
    """Count the records that repeat another. Groups whose labels disagree come first, then the largest."""
    groups = [_group(batch, truth, copies, rows) for rows in copies.copy_sets]
    groups.sort(key=lambda group: (len(group["labels"]) < 2, -len(group["ids"])))
    return {
        "duplicates": len(batch) - len(copies.firsts),
        "near_duplicates": len(copies.firsts) - np.count_nonzero(np.bincount(copies.near)),
        "conflicting_duplicates": sum(len(group["labels"]) > 1 for group in groups),
        "templated": copies.templated,
        "duplicate_groups": groups,
    }


def _group(batch: Batch, truth: Truth | None, copies: Relations, rows: np.ndarray) -> Results:
    """Put one record of each label first, so that the first few show any disagreement."""
    labels = {row: batch.labels[row] if truth and batch.labels else None for row in rows.tolist()}
    first_of: dict[Any, int] = {}
    for row, label in labels.items():
        first_of.setdefault(label, row)
    members = list(dict.fromkeys([*first_of.values(), *labels]))
    named = members[: max(len(first_of), _RECORDS_NAMED)][: 2 * _RECORDS_NAMED]
    return {
        "ids": [id_of(batch, row) for row in members],
        "labels": sorted(first_of) if truth else [],
        "examples": [{**reference(batch, row), "label": labels[row]} for row in named],
        "exact": len(set(copies.exact[rows].tolist())) == 1,
        "text": excerpt(batch, members[0]),
    }
