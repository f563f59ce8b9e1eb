"""Cross-validation: every record is judged by a model that saw neither it nor its relatives, not even for tuning."""

import statistics
from collections.abc import Sequence
from itertools import chain

import numpy as np

from textnb.decide.metrics import SIGNIFICANCE, paired_p_value, wilson_interval
from textnb.engine.workers import Workers
from textnb.report import Results
from textnb.report.measure.comparison import comparison
from textnb.report.measure.mistakes import MOST_MISTAKES
from textnb.report.measure.performance import performance
from textnb.report.measure.schedule import ABLATION, SHARES, Giveaways, run_trials
from textnb.report.measure.slices import slices
from textnb.report.measure.suspects import LEAST_AUC, NOTHING_FLAGGED, Flagged, suspects
from textnb.report.measure.trials import Experiment, Options, TrialResult
from textnb.report.measure.verdicts import ModelVerdicts


def cross_validate(
    experiment: Experiment, settings: Options, rivals: Sequence[Options], giveaways: Giveaways, workers: Workers
) -> tuple[Results, Flagged]:
    """Test the model with these `settings`, the `rivals` on the same folds, and the model without the `giveaways`."""
    outcomes = run_trials(experiment, settings, rivals, giveaways, workers)
    folds = experiment.folds
    policy = experiment.policy
    truth = experiment.truth.take(folds.tested)
    batch = experiment.batch if len(truth) == len(experiment.batch) else experiment.batch.take(folds.tested)
    groups = experiment.groups[folds.tested]
    method = settings["method"]
    main = outcomes[method]
    verdicts = _in_order(experiment, main)
    measures = performance(truth, verdicts, policy, folds.independent)
    mistakes = sorted(chain.from_iterable(outcome.mistakes for outcome in main), key=lambda row: -row["log_odds"])
    flagged = suspects(batch, truth, verdicts) if measures["auc"] >= LEAST_AUC else NOTHING_FLAGGED
    compared = {rival["method"]: _in_order(experiment, outcomes[rival["method"]]) for rival in rivals}
    untrained = {"name": method, "method": method, "model": None, "rule": None}
    results = {
        **next((outcome.about for outcome in main if outcome.about), untrained),
        "folds": folds.count,
        "by_time": experiment.batch.times is not None,
        **measures,
        "untestable_labels": _untestable(experiment),
        "mistakes": mistakes[:MOST_MISTAKES],
        "suspect_labels": flagged.examples,
        "picture": main[0].picture,
        **_learning(experiment, [*(outcomes[share] for share in SHARES[::-1] if share in outcomes), main]),
        "without_giveaways": _ablation(experiment, main, outcomes.get(ABLATION), giveaways()),
        "comparison": [row | _expense(outcomes[row["method"]]) for row in comparison(truth, compared, policy, groups)],
        **slices(batch, truth, verdicts, policy, groups),
    }
    return results, flagged


def _in_order(experiment: Experiment, outcomes: Sequence[TrialResult]) -> ModelVerdicts:
    """Join the folds' verdicts, in the order of the records."""
    joined = type(outcomes[0].verdicts).join([outcome.verdicts for outcome in outcomes])
    return joined.take(np.concatenate(list(map(experiment.folds.test, range(len(outcomes))))).argsort())


def _untestable(experiment: Experiment) -> list[str]:
    """Return the labels that are absent from training whenever they are tested."""
    truth = experiment.truth
    folds = experiment.folds
    spans = (folds.of_record[truth.has(number)] for number in range(len(truth.labels)))
    return [label for label, span in zip(truth.labels, spans, strict=True) if span.min() == span.max() >= 0]


def _probed_hits(experiment: Experiment, outcomes: Sequence[TrialResult]) -> np.ndarray:
    """Say which records of the probed folds get their label as the likeliest, whatever the policy."""
    folds = experiment.folds
    probed = enumerate(outcomes[: experiment.probed])
    return np.concatenate([one.verdicts.likeliest_right(experiment.truth.values[folds.test(n)]) for n, one in probed])


def _learning(experiment: Experiment, steps: Sequence[Sequence[TrialResult]]) -> Results:
    if len(steps) < 2:
        return {"learning_curve": [], "more_labels_would_help": None}
    hits = [_probed_hits(experiment, outcomes) for outcomes in steps]
    curve = [
        {
            "documents": round(statistics.mean(one.trained_on for one in outcomes[: experiment.probed])),
            "tested": len(right),
            "accuracy": right.mean(),
            "accuracy_interval": wilson_interval(right.mean(), len(right)),
        }
        for outcomes, right in zip(steps, hits, strict=True)
    ]
    # The last doubling's gain can be lost in noise, so it also counts if it is a fair part of a clear gain over two.
    gains = [hits[-1].astype(float) - earlier for earlier in hits[-3:-1]]
    is_clear = any(paired_p_value(gain) < SIGNIFICANCE for gain in gains)
    climbing = is_clear and gains[-1].mean() > gains[0].mean() / 4 > 0
    # Rising towards the baseline is only learning which label is the commonest.
    learned = wilson_interval(hits[-1].mean(), len(hits[-1]))[0] > experiment.truth.baseline()["accuracy"]
    return {"learning_curve": curve, "more_labels_would_help": bool(climbing and learned)}


def _ablation(
    experiment: Experiment, main: Sequence[TrialResult], without: Sequence[TrialResult] | None, terms: Sequence[str]
) -> Results | None:
    if not without:
        return None
    change = _probed_hits(experiment, without).mean() - _probed_hits(experiment, main).mean()
    return {"terms": terms, "accuracy_change": change}


def _expense(outcomes: Sequence[TrialResult]) -> Results:
    """Times are medians over the folds, because a process's first trial also pays for imports."""
    return {
        "train_seconds": statistics.median(outcome.train_seconds for outcome in outcomes),
        "classify_seconds": statistics.median(outcome.classify_seconds for outcome in outcomes),
        "model_bytes": outcomes[0].model_bytes,
    }
