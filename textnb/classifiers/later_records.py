"""With `--time`, a model is judged as it will be used: on later records than it learned from."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.cross_validation import with_absent_classes_last
from textnb.data.records import Batch
from textnb.engine.folds import Holdout
from textnb.engine.job import Job
from textnb.engine.partition import NOTHING_NEW, TESTED_LATER, group_starts, period_starts
from textnb.errors import InputError

LATER = 0.2  # of the records
_UNUSED = "--time could not be used for the accuracy, as the latest records all have relatives among earlier ones"


def on_later_records(job: Job, fit: Fit, train: Callable[[Job], Fit]) -> Fit:
    """Return the fit with the scores that its latest records get from a model that `train` makes of the others."""
    sample = fit.summary.sample
    if sample.batch.times is None:
        return fit
    holdout = Holdout.of(sample, fit.summary.copies)
    assert holdout.batch.times is not None
    starts = group_starts(holdout.groups, holdout.batch.times)[: holdout.scored]
    for share in (LATER, TESTED_LATER):  # The report goes back that far, and what it can test must not be refused.
        (start,) = period_starts(sample.batch.times, 1, share)
        if (is_new := starts >= start).any():
            break
    else:
        if job.fewest_classes > 1:
            raise InputError(NOTHING_NEW)
        return fit._replace(notes=[*fit.notes, _UNUSED])  # These are only a fold, or records to add to a model.
    earlier = train(Job(job.data.changed(partial(_before, start)), job.settings, job.workers, fewest_classes=1))
    later = sample.take(is_new.nonzero()[0])
    scores = earlier.classifier.score(later.batch)
    values = np.full((len(later.classes), len(fit.summary.keys)), -np.inf)
    values[:, [fit.summary.keys.index(key) for key in earlier.summary.keys]] = scores.values
    return fit._replace(held_out=scores._replace(values=with_absent_classes_last(values)), sample=later)


def _before(start: float, batch: Batch) -> Batch:
    return batch if batch.times is None else batch.take((~(batch.times >= start)).nonzero()[0])
