"""Which trials cross-validation needs, and running them on every core."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from textnb.methodnames import METHODS
from textnb.records import Dataset
from textnb.report.trials import Bench, Options, Outcome, Trial
from textnb.workers import BYTES_PER_WORKER, Workers

SHARES = (1 / 2, 1 / 4, 1 / 8, 1 / 16)  # of the training data, for the learning curve
ABLATION = "without giveaways"
_FEWEST_PER_CLASS = 3  # on average, for a point of the learning curve
_WORTH_SHARING = 1_000  # records


def run_trials(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Callable[[], Sequence[str]], workers: Workers
) -> dict[str | float, list[Outcome]]:
    """Return the outcomes, by fold, for each question: a method's name, a share of the data, or ABLATION."""
    most = bench.folds.count * (len(rivals) + (settings not in rivals)) + bench.folds.probed * (len(SHARES) + 1)
    run = partial(_run, bench, max(workers.threads // most, 1) if bench.working["jobs"] == 1 else None)
    trials = Dataset(partial(_trials, bench, settings, rivals, giveaways), size=most * BYTES_PER_WORKER)
    outcomes = defaultdict(list)
    for question, outcome in (workers if len(bench.truth) >= _WORTH_SHARING else workers.alone()).map(run, trials):
        outcomes[question].append(outcome)
    return dict(outcomes)


def _trials(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Callable[[], Sequence[str]]
) -> Iterator[Any]:
    """Yield trials in the place of parts, the longest first. The giveaways are sought while workers do those."""
    folds, probed = range(bench.folds.count), range(bench.folds.probed)
    for method, chosen in {chosen["method"]: chosen for chosen in (settings, *rivals)}.items():
        for fold in folds:
            yield Trial(method, chosen, fold, shown=chosen == settings, weighed=chosen in rivals and fold == 0)
    reads_terms = "stop_words" in METHODS[settings["method"]].settings and settings.get("embed", "lsa") == "lsa"
    if (terms := giveaways()) and reads_terms and not bench.data.vectors:
        without = {**settings, "stop_words": [*settings.get("stop_words", ()), *terms]}
        yield from (Trial(ABLATION, without, fold) for fold in probed)
    for share in SHARES:
        if share * bench.folds.independent * (1 - 1 / len(folds)) >= _FEWEST_PER_CLASS * len(bench.truth.labels):
            yield from (Trial(share, settings, fold, share) for fold in probed)


def _run(bench: Bench, threads: int | None, trial: Any) -> tuple[str | float, Outcome]:
    # BLAS threads wait by spinning, so more of them than cores slow every trial down.
    with threadpool_limits(threads):
        return trial.question, bench.run(trial)
