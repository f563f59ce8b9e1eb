"""The report without a model: describe the data, and cross-validate one on it."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.data.datasets import dataset_from_batch
from textnb.data.records import Batch, Dataset, remarks
from textnb.engine.job import Job
from textnb.engine.partition import Partition
from textnb.engine.related.relations import Relations
from textnb.engine.scheduling import make_workers
from textnb.engine.workers import Progress
from textnb.errors import InputError, SettingError
from textnb.features.table.cells import locating_bad_cells
from textnb.report import Results
from textnb.report.measure import corpus
from textnb.report.measure.measured import Measured
from textnb.report.measure.multilabel import truth_of
from textnb.report.measure.places import addressed
from textnb.report.measure.suspects import NOTHING_FLAGGED
from textnb.report.measure.trials import Experiment, Options
from textnb.report.measure.truth import Truth
from textnb.report.measure.validation import cross_validate
from textnb.settings import METHODS, Settings
from textnb.training.options import parse_settings
from textnb.training.train import read_all

_UNTESTED: Results = {
    **dict.fromkeys(["name", "method", "model", "rule", "folds"]),
    **dict.fromkeys(["accuracy", "macro_f1", "auc", "calibration_error", "confusion"]),
    "suspect_labels": [],
}
_WORTH_A_TRIAL = 0.02  # of the records
_BY_SOME_METHODS = set().union(*METHODS.values())


def study(
    data: Dataset,
    options: Options,
    policy: Options,
    *,
    compare: Sequence[str],
    folds: int,
    jobs: int | None,
    scheduler: Any,
    progress: tuple[Progress | None, Progress | None],
) -> Measured:
    """`options` are training settings. `progress` is for the reading and for the trials."""
    options = {"multi_label": True, **options} if data.multi_label else options
    settings, *rivals = _settings_by_method(options, compare)
    whole = read_all(data, make_workers(jobs, scheduler, progress[0]))
    if not len(whole):
        raise InputError(f"{data.name} has no records")
    truth, batch = _labelled(data, addressed(whole), parse_settings({**settings, "embed": None}))
    notes = [*remarks(whole.remarks), *(truth.notes() if truth else ())]
    workers = make_workers(jobs)
    with locating_bad_cells(data):
        relations = Relations.of(batch, truth.strata if truth else None)
        describe = partial(corpus.describe, batch, truth, relations)
        if not truth or (partition := _partition(batch, truth, relations, folds)) is None:
            return Measured(describe(workers) | _UNTESTED, notes, {0: len(whole)}, NOTHING_FLAGGED)
        # An encoder or a cluster keeps every core busy with one trial.
        one_at_a_time = scheduler is not None or any(one.get("embed", "lsa") != "lsa" for one in (settings, *rivals))
        working = {"jobs": jobs if one_at_a_time else 1, "scheduler": scheduler}
        groups = np.unique(relations.groups, return_inverse=True)[1]
        experiment = Experiment(_without_records(data), batch, truth, groups, partition, policy, working)
        described = cache(partial(describe, workers.alone()))
        trial_workers = make_workers(1 if one_at_a_time else jobs, None, progress[1])
        tested, flagged = cross_validate(experiment, settings, rivals, lambda: _leaks(described()), trial_workers)
    return Measured(described() | tested, notes, {0: len(whole)}, flagged)


def _without_records(data: Dataset) -> Dataset:
    """Return only the description, which can go to a worker process."""
    empty = dataset_from_batch(Batch(count=0), like=data)
    empty.places = None
    return empty


def _partition(batch: Batch, truth: Truth, relations: Relations, folds: int) -> Partition | None:
    """Return None if there is nothing to learn, or nothing to test it on."""
    if len(truth.labels) < 2:
        return None
    partition = Partition(relations.groups, truth.strata, folds, batch.times)
    return partition if partition.count > 1 or batch.times is not None else None


def _settings_by_method(options: Options, compare: Sequence[str]) -> list[Options]:
    """Return the settings of the report's own model, then of each one compared. Each takes those that apply to it."""
    methods = [options.get("method") or ("auto" if "auto" in compare or not compare else compare[0])]
    methods += dict.fromkeys(compare)
    if unknown := [method for method in methods if method not in METHODS]:
        raise SettingError(f"there is no method {unknown[0]!r} to compare; there are {', '.join(METHODS)}")
    # An option that no method here takes is kept, so that it is refused. So is multi_label, which none may ignore.
    optional = _BY_SOME_METHODS.intersection(name for m in methods for name in METHODS[m]) - {"multi_label"}
    chosen = []
    for method in methods:
        own = {name: value for name, value in options.items() if name not in optional - METHODS[method]}
        function = {"embed": own.pop("embed")} if callable(own.get("embed")) else {}
        chosen.append({**parse_settings({**own, "method": method}).given(), **function, "method": method})
    return [{"exact_labels": False, **settings} for settings in chosen]


def _labelled(data: Dataset, whole: Batch, settings: Settings) -> tuple[Truth | None, Batch]:
    """Return the truth, and the records that have a label, spelled one way; with no labels, all the records."""
    if not data.labelled or whole.labels is None:
        return None, whole
    column = data.columns.label
    source = data.name if column is None else f'{data.name}: the column "{column}"'
    truth = truth_of(whole.labels, settings, source)
    if not truth.labels:
        return None, whole
    batch = whole if len(truth) == len(whole) else whole.take(truth.kept)
    batch = replace(batch, labels=truth.spelled())
    may_be_ids = len(truth.labels) > len(truth) / 2 > 1
    is_confined = batch.groups is not None and len(np.unique(batch.groups)) <= len(truth.labels) > 1
    if (may_be_ids or is_confined) and not truth.multi:  # Training refuses ids, and groups that leave nothing to test.
        Job(dataset_from_batch(batch, like=data), settings, make_workers(1)).summarize()
    return truth, batch


def _leaks(results: Results) -> list[str]:
    """Return the terms that almost decide a label, if their classes are enough of the data to affect the score."""
    decisive = [row for row in results["giveaways"] if row["decisive"]]
    affected = sum(results["class_sizes"][label] for label in {row["label"] for row in decisive})
    return sorted({row["term"] for row in decisive}) if affected >= _WORTH_A_TRIAL * results["documents"] else []
