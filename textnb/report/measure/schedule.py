"""Which trials cross-validation needs, and running them on the workers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from textnb.data.records import Dataset
from textnb.engine.workers import BYTES_PER_WORKER, Workers
from textnb.errors import InputError
from textnb.report.measure.trials import Experiment, Options, Trial, TrialResult
from textnb.settings import METHODS

SHARES = (1 / 2, 1 / 4, 1 / 8, 1 / 16)  # of the training data, for the learning curve
ABLATION = "without giveaways"
_FEWEST_PER_CLASS = 3  # on average, for a point of the learning curve
_WORTH_SHARING = 1_000  # records

Giveaways = Callable[[], Sequence[str]]  # finds the terms that give labels away


def run_trials(
    experiment: Experiment, settings: Options, rivals: Sequence[Options], giveaways: Giveaways, workers: Workers
) -> dict[str | float, list[TrialResult]]:
    """Return the outcomes, by fold, for each question: a method's name, a share of the data, or ABLATION."""
    folds = experiment.folds
    most = folds.count * (len(rivals) + (settings not in rivals)) + experiment.probed * (len(SHARES) + 1)
    threads = max(workers.threads // most, 1) if experiment.working["jobs"] == 1 else None
    trials = Dataset(partial(_trials, experiment, settings, rivals, giveaways), size=most * BYTES_PER_WORKER)
    workers = workers if len(experiment.truth) >= _WORTH_SHARING else workers.alone()
    outcomes = defaultdict[str | float, list[Any]](list)
    for question, outcome in workers.map(partial(_run, experiment, threads), trials):
        outcomes[question].append(outcome)
    return {question: found for question, found in outcomes.items() if None not in found}


def _trials(
    experiment: Experiment, settings: Options, rivals: Sequence[Options], giveaways: Giveaways
) -> Iterator[Any]:
    """Yield trials as if they were the parts of a data set, the longest first.

    While the workers run those, this process looks for the giveaways.
    """
    folds = experiment.folds
    for method, chosen in {chosen["method"]: chosen for chosen in (settings, *rivals)}.items():
        for fold in range(folds.count):
            yield Trial(method, chosen, fold, shown=chosen == settings, weighed=chosen in rivals and fold == 0)
    reads_terms = "stop_words" in METHODS[settings["method"]] and settings.get("embed", "lsa") == "lsa"
    if (terms := giveaways()) and reads_terms and not experiment.data.vectors:
        without = {**settings, "stop_words": [*settings.get("stop_words", ()), *terms]}
        yield from (Trial(ABLATION, without, fold) for fold in range(experiment.probed))
    for share in SHARES:
        if share * folds.independent * (1 - 1 / folds.count) >= _FEWEST_PER_CLASS * len(experiment.truth.labels):
            yield from (Trial(share, settings, fold, share) for fold in range(experiment.probed))


def _run(experiment: Experiment, threads: int | None, trial: Any) -> tuple[str | float, TrialResult | None]:
    try:
        with threadpool_limits(threads):  # BLAS threads wait by spinning, so more than the cores slow every trial.
            return trial.question, experiment.run(trial)
    except InputError:
        if trial.share == 1:
            raise
        return trial.question, None  # A share that is too small to train on is left off the learning curve.
