"""Cross-validation: every record is judged by a model that saw neither it nor its copies, not even to tune itself."""

import statistics
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from textnb.decide.metrics import differ, wilson_interval
from textnb.engine.workers import Workers
from textnb.report import Results
from textnb.report.measure.examples import MOST_MISTAKES
from textnb.report.measure.performance import performance
from textnb.report.measure.suspects import suspects
from textnb.report.measure.trials import ABLATION, SHARES, Bench, Options, Outcome, run_trials
from textnb.report.measure.verdicts import Verdicts

_LEAST_AUC = 0.6  # A model that can hardly tell the classes apart is no judge of labels.
_COMPARED = ("accuracy", "accuracy_interval", "macro_f1", "micro_f1", "auc", "calibration_error", "cost")


def cross_validate(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Callable[[], Sequence[str]], workers: Workers
) -> Results:
    """Test the model with these `settings`, the `rivals` on the same folds, and the model without the `giveaways`."""
    outcomes = run_trials(bench, settings, rivals, giveaways, workers)
    main = outcomes[settings["method"]]
    verdicts = _in_order(bench, outcomes[settings["method"]])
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
        **_learning(bench, [*(outcomes[share] for share in SHARES[::-1] if share in outcomes), main]),
        "without_giveaways": _ablation(bench, main, outcomes.get(ABLATION), giveaways()),
        "comparison": _comparison(bench, {rival["method"]: outcomes[rival["method"]] for rival in rivals}),
    }


def _in_order(bench: Bench, outcomes: Sequence[Outcome]) -> Verdicts:
    joined = Verdicts.join([outcome.verdicts for outcome in outcomes])
    return joined.take(bench.folds.of_record.argsort(kind="stable").argsort())


def _probed_hits(bench: Bench, outcomes: Sequence[Outcome]) -> np.ndarray:
    """Say which records of the probed folds get their label as the likeliest, whatever the policy."""
    hits = []
    for fold, outcome in enumerate(outcomes[: bench.folds.probed]):
        truth = bench.truth.values[bench.folds.test(fold)]
        verdicts = outcome.verdicts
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


def _ablation(
    bench: Bench, main: Sequence[Outcome], without: Sequence[Outcome] | None, terms: Sequence[str]
) -> Results | None:
    if not without:
        return None
    return {"terms": terms, "accuracy_change": _probed_hits(bench, without).mean() - _probed_hits(bench, main).mean()}


def _comparison(bench: Bench, methods: dict[str, list[Outcome]]) -> list[Results]:
    rows = []
    hits = []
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
