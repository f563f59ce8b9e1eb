"""Cross-validation: every record is judged by a model that saw neither it nor its copies, not even to tune itself."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from textnb.decide.metrics import differ, wilson_interval
from textnb.methodnames import METHODS
from textnb.records import Dataset
from textnb.report import Results
from textnb.report.examples import MOST_MISTAKES
from textnb.report.performance import performance
from textnb.report.suspects import suspects
from textnb.report.trials import Bench, Options, Outcome, Trial
from textnb.report.verdicts import Verdicts
from textnb.workers import BYTES_PER_WORKER, Workers

_SHARES = (1 / 2, 1 / 4, 1 / 8, 1 / 16)
_PROBED_RECORDS = 2_000  # The side questions use only as many folds as it takes to test this many.
_FEWEST_PER_CLASS = 3  # on average, for a point of the learning curve
_LEAST_AUC = 0.6  # A model that can hardly tell the classes apart is no judge of labels.
_WORTH_SHARING = 1_000  # records
_COMPARED = ("accuracy", "accuracy_interval", "macro_f1", "micro_f1", "auc", "calibration_error", "cost")


def cross_validate(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Sequence[str], workers: Workers
) -> Results:
    """Test the model with these `settings`, the `rivals` on the same folds, and the model without the `giveaways`."""
    outcomes = _run_all(bench, _plan(bench, settings, rivals, giveaways), workers)
    main, verdicts = outcomes[settings["method"]], _in_order(bench, outcomes[settings["method"]])
    mistakes = sorted(chain.from_iterable(outcome.mistakes for outcome in main), key=lambda row: -row["log_odds"])
    measures = performance(bench.truth, verdicts, bench.policy, bench.folds.independent)
    return {
        "method": settings["method"],
        "model": next((outcome.headline for outcome in main if outcome.headline), None),
        "folds": bench.folds.count,
        **measures,
        "templated": bench.folds.templated,
        "untestable_labels": bench.folds.lonely(bench.truth),
        "mistakes": mistakes[:MOST_MISTAKES],
        "suspect_labels": suspects(bench.batch, bench.truth, verdicts) if measures["auc"] >= _LEAST_AUC else [],
        "picture": main[0].picture,
        **_learning(bench, [*(outcomes[share] for share in _SHARES[::-1] if share in outcomes), main]),
        "without_giveaways": _ablation(bench, main, outcomes["ablation"], giveaways)
        if "ablation" in outcomes
        else None,
        "comparison": _comparison(bench, {rival["method"]: outcomes[rival["method"]] for rival in rivals}),
    }


def _plan(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Sequence[str]
) -> dict[str | float, list[Trial]]:
    """Return the trials for each question, the longest first."""
    folds = range(bench.folds.count)
    plan: dict[str | float, list[Trial]] = {
        chosen["method"]: [
            Trial(chosen, fold, shown=chosen == settings, weighed=chosen in rivals and fold == 0) for fold in folds
        ]
        for chosen in (settings, *rivals)
    }
    probed = folds[: _probed_folds(bench)]
    reads_terms = "stop_words" in METHODS[settings["method"]].settings and settings.get("embed", "lsa") == "lsa"
    if giveaways and reads_terms and not bench.data.vectors:
        without = {**settings, "stop_words": [*settings.get("stop_words", ()), *giveaways]}
        plan["ablation"] = [Trial(without, fold) for fold in probed]
    for share in _SHARES:
        if share * bench.folds.independent * (1 - 1 / len(folds)) >= _FEWEST_PER_CLASS * len(bench.truth.labels):
            plan[share] = [Trial(settings, fold, share) for fold in probed]
    return plan


def _probed_folds(bench: Bench) -> int:
    return min(math.ceil(_PROBED_RECORDS * bench.folds.count / len(bench.truth)), bench.folds.count)


class _Task(NamedTuple):
    """A trial, in the guise of a part of the input, which is what workers take."""

    trial: Trial
    size: int


def _run_all(bench: Bench, plan: dict[str | float, list[Trial]], workers: Workers) -> dict[str | float, list[Outcome]]:
    size = BYTES_PER_WORKER if len(bench.truth) >= _WORTH_SHARING else 1
    tasks: list[Any] = [_Task(trial, size) for trials in plan.values() for trial in trials]
    run = partial(_run, bench, max(workers.threads // len(tasks), 1) if bench.working["jobs"] == 1 else None)
    outcomes = iter(list(workers.map(run, Dataset(tasks.copy, size=size * len(tasks)))))
    return {question: [next(outcomes) for _ in trials] for question, trials in plan.items()}


def _run(bench: Bench, threads: int | None, task: Any) -> Outcome:
    # BLAS threads wait by spinning, so more of them than cores slow every trial down.
    with threadpool_limits(threads):
        return bench.run(task.trial)


def _in_order(bench: Bench, outcomes: Sequence[Outcome]) -> Verdicts:
    joined = Verdicts.join([outcome.verdicts for outcome in outcomes])
    return joined.take(bench.folds.of_record.argsort(kind="stable").argsort())


def _probed_hits(bench: Bench, outcomes: Sequence[Outcome]) -> np.ndarray:
    """Say which records of the probed folds get their label as the likeliest, whatever the policy."""
    hits = []
    for fold, outcome in enumerate(outcomes[: _probed_folds(bench)]):
        truth, verdicts = bench.truth.values[bench.folds.test(fold)], outcome.verdicts
        hits.append(verdicts.right(truth) if bench.truth.multi else verdicts.odds.argmax(axis=1) == truth)
    return np.concatenate(hits)


def _learning(bench: Bench, steps: Sequence[Sequence[Outcome]]) -> Results:
    if len(steps) < 2:
        return {"learning_curve": [], "more_labels_would_help": None}
    hits = [_probed_hits(bench, outcomes) for outcomes in steps]
    curve = [
        {
            "documents": round(statistics.mean(outcome.trained_on for outcome in outcomes)),
            "tested": len(right),
            "accuracy": right.mean(),
            "accuracy_interval": wilson_interval(right.mean(), len(right)),
        }
        for outcomes, right in zip(steps, hits, strict=True)
    ]
    # One doubling's gain can hide in the noise, so a gain that goes on from a clear one over two counts too.
    gains = [hits[-1].mean() - earlier.mean() for earlier in hits[-3:-1]]
    climbing = gains[-1] > max(gains[0] / 4, 0) and any(differ(hits[-1], earlier) for earlier in hits[-3:-1])
    # Rising towards the baseline is only learning which label is the commonest.
    baseline = 0 if bench.truth.multi else bench.truth.counts.max() / len(bench.truth)
    learned = wilson_interval(hits[-1].mean(), len(hits[-1]))[0] > baseline
    return {"learning_curve": curve, "more_labels_would_help": bool(climbing and learned and gains[0] > 0)}


def _ablation(bench: Bench, main: Sequence[Outcome], without: Sequence[Outcome], terms: Sequence[str]) -> Results:
    return {"terms": terms, "accuracy_change": _probed_hits(bench, without).mean() - _probed_hits(bench, main).mean()}


def _comparison(bench: Bench, methods: dict[str, list[Outcome]]) -> list[Results]:
    rows, hits = [], []
    for method, outcomes in methods.items():
        verdicts = _in_order(bench, outcomes)
        measures = performance(bench.truth, verdicts, bench.policy, bench.folds.independent)
        hits.append(verdicts.right(bench.truth.values))
        rows.append({
            "method": method,
            **{name: measures[name] for name in _COMPARED},
            # A median, as a process's first trial also pays for imports.
            "train_seconds": statistics.median(outcome.train_seconds for outcome in outcomes),
            "classify_seconds": statistics.median(outcome.classify_seconds for outcome in outcomes),
            "model_bytes": outcomes[0].model_bytes,
        })  # fmt: skip
    return [
        {**row, "clearly_worse": differ(max(hits, key=np.sum), right)} for row, right in zip(rows, hits, strict=True)
    ]
