"""Cross-validation: every record is judged by a model that saw neither it nor its copies, not even to tune itself."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from textnb.decide.metrics import differ, wilson_interval
from textnb.methodnames import METHODS
from textnb.records import Dataset, Part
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
_WORTH_SHARING = 1_000  # records
_COMPARED = ("accuracy", "accuracy_interval", "macro_f1", "micro_f1", "auc", "calibration_error", "cost")


def cross_validate(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Sequence[str], workers: Workers
) -> Results:
    """Test the model with these `settings`, the `rivals` on the same folds, and the model without the `giveaways`."""
    outcomes = _run_all(bench, _plan(bench, settings, rivals, giveaways), workers)
    main, verdicts = outcomes[settings["method"]], _in_order(bench, outcomes[settings["method"]])
    mistakes = sorted(chain.from_iterable(outcome.mistakes for outcome in main), key=lambda row: -row["log_odds"])
    return {
        "method": settings["method"],
        "model": next((outcome.headline for outcome in main if outcome.headline), None),
        "folds": bench.folds.count,
        **performance(bench.truth, verdicts, bench.policy, bench.folds.independent),
        "templated": bench.folds.templated,
        "untestable_labels": bench.folds.lonely(bench.truth),
        "mistakes": mistakes[:MOST_MISTAKES],
        "suspect_labels": suspects(bench.batch, bench.truth, verdicts),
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
    tasks = [_Task(trial, size) for trials in plan.values() for trial in trials]
    parts: Callable[[], list[Part]] = tasks.copy  # type: ignore[assignment]
    outcomes = iter(list(workers.map(lambda task: bench.run(task.trial), Dataset(parts, size=size * len(tasks)))))  # type: ignore[attr-defined]
    return {question: [next(outcomes) for _ in trials] for question, trials in plan.items()}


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
            "accuracy": right.mean(),
            "accuracy_interval": wilson_interval(right.mean(), len(right)),
        }
        for outcomes, right in zip(steps, hits, strict=True)
    ]
    return {"learning_curve": curve, "more_labels_would_help": hits[-1].sum() > hits[-2].sum() and differ(*hits[-2:])}


def _ablation(bench: Bench, main: Sequence[Outcome], without: Sequence[Outcome], terms: Sequence[str]) -> Results:
    accuracy, accuracy_with = _probed_hits(bench, without).mean(), _probed_hits(bench, main).mean()
    return {"terms": terms, "accuracy": accuracy, "accuracy_with": accuracy_with}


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
