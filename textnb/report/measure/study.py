"""The report without a model: describe the data, and cross-validate one on it."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from msgspec.structs import replace

from textnb.data.datasets import dataset_from_batch
from textnb.data.digests import digests_of
from textnb.data.records import Batch, Dataset, remarks
from textnb.decide.policy import Policy
from textnb.engine.duplicates import Duplicates, Sketches, sketch
from textnb.engine.job import Job
from textnb.engine.scheduling import make_workers
from textnb.engine.workers import Progress, Workers
from textnb.errors import InputError, SettingError
from textnb.features.table.cells import locating_bad_cells
from textnb.report import Results
from textnb.report.measure import corpus
from textnb.report.measure.folds import Folds
from textnb.report.measure.plain import heading
from textnb.report.measure.testing import with_costs_read
from textnb.report.measure.trials import Bench, Options
from textnb.report.measure.truth import Truth
from textnb.report.measure.validation import cross_validate
from textnb.report.render.findings import with_findings
from textnb.settings import METHODS, Settings
from textnb.training.options import parse_settings
from textnb.training.train import read_all

_UNTESTED = ("method", "model", "folds", "accuracy", "macro_f1", "auc", "calibration_error", "confusion")
_WORTH_A_TRIAL = 0.02
_BY_SOME_METHODS = set().union(*METHODS.values())


def study(
    data: Dataset,
    options: Options,
    policy: Options,
    *,
    compare: Sequence[str] = (),
    folds: int = 5,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: tuple[Progress | None, Progress | None] = (None, None),
) -> Results:
    """`options` are training settings. `progress` is for the reading and for the trials."""
    settings, *rivals = _settings_by_method(options, compare)
    Policy(**(policy := with_costs_read(policy)))
    whole = read_all(data, make_workers(jobs, scheduler, progress[0]))
    workers = make_workers(jobs)
    if not len(whole):
        raise InputError(f"{data.name} has no records")
    truth, batch = _labelled(data, whole, parse_settings(settings))
    sketches = _sketches(batch, workers)
    copies = Duplicates(digests_of(batch), sketches, are_observations=bool(batch.features) and batch.texts is None)
    describe = partial(corpus.describe, batch, truth, copies, sketches)
    with locating_bad_cells(data):
        if truth and len(truth.labels) > 1 and (division := Folds(truth, copies, folds)).count > 1:
            # An encoder or a cluster keeps every core busy with one trial.
            singly = scheduler is not None or any(one.get("embed", "lsa") != "lsa" for one in (settings, *rivals))
            working = {"jobs": jobs if singly else 1, "scheduler": scheduler}
            bench = Bench(dataset_from_batch(Batch(count=0), like=data), batch, truth, division, policy, working)
            described = cache(partial(describe, workers.alone()))
            trying = make_workers(1 if singly else jobs, None, progress[1])
            tested = cross_validate(bench, settings, rivals, lambda: _leaks(described()), trying)
            results = described() | tested
        else:
            results = describe(workers) | dict.fromkeys(_UNTESTED) | {"suspect_labels": []}
    notes = [*remarks(whole.remarks), *(truth.notes() if truth else ())]
    return with_findings(heading(data, notes, policy) | results)


def _settings_by_method(options: Options, compare: Sequence[str]) -> list[Options]:
    """Return the settings of the report's own model, then of each one compared. Each takes those that apply to it."""
    methods = [options.get("method") or ("auto" if "auto" in compare or not compare else compare[0])]
    methods += dict.fromkeys(compare)
    if unknown := [method for method in methods if method not in METHODS]:
        raise SettingError(f"there is no method {unknown[0]!r} to compare; there are {', '.join(METHODS)}")
    # One that applies to none stays, so that it is refused; and no method may ignore that records have many labels.
    optional = _BY_SOME_METHODS.intersection(name for m in methods for name in METHODS[m]) - {"multi_label"}
    chosen = []
    for method in methods:
        own = {name: value for name, value in options.items() if name not in optional - METHODS[method]}
        chosen.append({**parse_settings({**own, "method": method}).given(), "method": method})
    return [{"exact_labels": False, **settings} for settings in chosen]


def _labelled(data: Dataset, whole: Batch, settings: Settings) -> tuple[Truth | None, Batch]:
    """Return the truth, and the records that have a label, spelled one way; with no labels, all the records."""
    if not data.labelled or whole.labels is None:
        return None, whole
    column = data.columns.label
    source = data.name if column is None else f'{data.name}: the column "{column}"'
    truth = Truth(whole.labels, settings.exact_labels, settings.multi_label, source)
    if not truth.labels:
        return None, whole
    batch = whole if len(truth) == len(whole) else whole.take(truth.kept)
    if truth.multi:
        return truth, replace(batch, labels=[tuple(truth.named(value)) for value in truth.values])
    batch = replace(batch, labels=np.array(truth.labels, dtype=object)[truth.values].tolist())
    if len(truth.labels) > len(truth) / 2 > 1:  # Training knows when so many labels are really ids.
        Job(dataset_from_batch(batch, like=data), settings, make_workers(1)).summarize()
    return truth, batch


def _leaks(results: Results) -> list[str]:
    """Return the terms that all but settle a label, if their classes are enough of the data to sway the score."""
    decisive = [row for row in results["giveaways"] if row["decisive"]]
    affected = sum(results["classes"][label]["documents"] for label in {row["label"] for row in decisive})
    return sorted({row["term"] for row in decisive}) if affected >= _WORTH_A_TRIAL * results["documents"] else []


def _sketches(batch: Batch, workers: Workers) -> Sketches | None:
    if batch.texts is None:
        return None
    texts = dataset_from_batch(Batch(count=len(batch), texts=batch.texts), like=Dataset(list))
    return Sketches(*map(np.concatenate, zip(*workers.map(sketch, texts), strict=True)))
