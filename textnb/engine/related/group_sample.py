"""Put a sample's records in groups, with their relatives in the rest of the data.

Those must leave the model too, but finding them takes a second pass. It is made only if the user named groups, or if
the sample itself shows that enough records have relatives to sway the figures.
"""

from __future__ import annotations

import numpy as np

from textnb.data.records import Dataset
from textnb.engine.related.near_texts import NEAR_COPY, Links
from textnb.engine.related.relations import Relations, grouped
from textnb.engine.related.sample_groups import Grouping, Relatives
from textnb.engine.related.second_pass import Found, RelativeSearch
from textnb.engine.sampling import Sample, is_among
from textnb.engine.summary import Summary
from textnb.engine.workers import Workers
from textnb.util.arrays import locate

_COMMON = 0.1  # of the records. If fewer have a relative, they hide at most a tenth of the errors.
_CHEAP = 0.06  # If the sample is less of the data than this, a second pass is made only for near copies,
_VERY_COMMON = 0.2  # and only if this many have one.
_MANY = 0.35  # of the records, for a note
NOTE = (
    "many records are near copies of others or quote them. Those that could be found were held out together, but "
    "the accuracy may still be too high for new records; --group COL (a thread or an author) or --time COL would show"
)


def with_groups(summary: Summary, data: Dataset | None, workers: Workers) -> tuple[Sample, list[str]]:
    """Return the summary's sample with its grouping, and notes for the user. `data` is None if it cannot be reread."""
    sample = summary.sample
    relations = Relations(sample.batch, sample.digests, sample.classes, summary.copies)
    sampled = len(sample.digests) / len(summary.ledger.cells)
    is_named = sample.batch.groups is not None
    related = _share_related(relations, 0, sampled)
    is_cheap = len(sample.digests) >= _CHEAP * summary.class_counts.sum()
    is_needed = related >= _COMMON if is_cheap else _share_related(relations, NEAR_COPY, sampled) >= _VERY_COMMON
    # Even a sample of every distinct row does not show which of the user's groups have each copy of one.
    if data is not None and ((is_named or is_needed) if sampled < 1 else (is_named and relations.separate.any())):
        sample = _with_relatives(summary, relations, data, workers, thorough=is_cheap)
    else:
        sample = sample._replace(found=_grouping(sample, summary.copies, relations, Found.nothing()))
    return sample, [NOTE] if related >= _MANY and not is_named and sample.batch.times is None else []


def _with_relatives(summary: Summary, relations: Relations, data: Dataset, workers: Workers, thorough: bool) -> Sample:
    """Search the data. Sampled records whose relatives were too many to keep are dropped."""
    sample = summary.sample
    distinct = len(summary.ledger.cells)
    search = RelativeSearch(summary, relations, thorough)
    # The search ends once it has met every distinct record. Among many copies, each worker would meet them all.
    is_repeated = sample.batch.groups is None and summary.class_counts.sum() >= 2 * distinct
    found = (workers.alone() if is_repeated else workers).map_reduce(search, data)
    sample = sample._replace(found=_grouping(sample, summary.copies, relations, found))
    complete = search.priorities <= found.ceiling
    return sample if complete.all() or len(complete) == distinct else sample.take(complete.nonzero()[0])


def grouped_alone(sample: Sample, copies: np.ndarray) -> Sample:
    """Return the sample with the grouping that it shows by itself, for when the rest of the data is gone."""
    relations = Relations(sample.batch, sample.digests, sample.classes, copies)
    return sample._replace(found=_grouping(sample, copies, relations, Found.nothing()))


def _share_related(relations: Relations, likeness: float, sampled: float) -> float:
    """Estimate the share of all records that have a relative. In the sample, both of a pair had to be drawn."""
    links = relations.record_links
    links = links.take((links.likeness >= likeness) & (relations.groups[links.first] == relations.groups[links.second]))
    linked = np.count_nonzero(np.bincount(np.concatenate(links[:2])))
    return (linked - 2) / len(relations.groups) / sampled  # One pair may be chance.


def _grouping(sample: Sample, copies: np.ndarray, relations: Relations, found: Found) -> Grouping:
    count = len(sample.digests)
    leaving = relations.separate.astype(np.int64)
    named = np.zeros(count, np.uint64) if sample.batch.groups is None else sample.batch.groups
    own = Relatives(sample.batch, sample.digests, sample.classes, named, copies)
    # Of a row that recurs by chance, only the copies in its own group leave with it.
    places, in_group = locate(found.records.keys, own.keys)
    leaving[in_group] *= found.records.copies[places[in_group]]
    own = own._replace(copies=np.where(leaving > 0, leaving, own.copies))
    others, separate = _outside(found.records, own, relations.separate)
    pool = Relatives.join([own, others])
    if len(others.digests):
        links = Links.join([relations.record_links, found.links(others, relations, first=count)])
        groups = grouped(pool.digests, pool.classes, pool.groups, np.append(relations.separate, separate), links)
    else:
        groups = relations.groups
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    relatives = pool._replace(groups=groups).take((sizes[numbers] > 1).nonzero()[0])
    sketches = relations.likeness.sketches()
    observations = np.maximum(copies // own.copies, 1)
    return Grouping(
        groups[:count], observations, leaving, relatives, None if sketches is None else sketches[relations.exact]
    )


def _outside(found: Relatives, own: Relatives, separate: np.ndarray) -> tuple[Relatives, np.ndarray]:
    """Return the found records that do not leave as copies of a sampled one, and which of them recur by chance."""
    places, is_sampled = locate(own.cells, found.cells)
    are_separate = np.where(is_sampled, separate.take(places, mode="clip"), separate.mean() > 0.5)
    rows = (~is_sampled | (are_separate & ~is_among(found.keys, own.keys))).nonzero()[0]
    return found.take(rows), are_separate[rows]
