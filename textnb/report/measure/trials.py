"""The trials of cross-validation, each of which trains on some records and judges others."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from textnb import api
from textnb.data.datasets import dataset_from_batch
from textnb.data.labels import Labels
from textnb.data.numbers import BadCellError
from textnb.data.records import Batch, Dataset
from textnb.decide.priors import parse_priors
from textnb.engine.scheduling import make_workers
from textnb.engine.workers import BYTES_PER_WORKER, Workers
from textnb.errors import InputError
from textnb.model import Model
from textnb.report import Results
from textnb.report.measure.examples import Mistakes
from textnb.report.measure.folds import Folds
from textnb.report.measure.performance import decisions_for
from textnb.report.measure.pictures import is_drawable, picture, sample_to_draw
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import Judge, Verdicts
from textnb.settings import METHODS

Options = dict[str, Any]

SHARES = (1 / 2, 1 / 4, 1 / 8, 1 / 16)  # of the training data, for the learning curve
ABLATION = "without giveaways"
_FEWEST_PER_CLASS = 3  # on average, for a point of the learning curve
_WORTH_SHARING = 1_000  # records


class Trial(NamedTuple):
    question: str | float  # that it helps to answer
    settings: Options
    fold: int
    share: float = 1  # of the training records
    shown: bool = False  # whether the report is about this model, and so wants its mistakes
    weighed: bool = False  # whether to measure the size of its file


class Outcome(NamedTuple):
    verdicts: Verdicts  # on the records of the fold
    trained_on: int
    train_seconds: float = 0
    classify_seconds: float = 0
    model_bytes: int = 0
    headline: str = ""
    mistakes: tuple[Results, ...] = ()
    picture: Results | None = None


class Bench(NamedTuple):
    """What all trials share."""

    data: Dataset  # only its description is used
    batch: Batch  # the labelled records, with their labels spelled as in `truth`
    truth: Truth
    folds: Folds
    policy: Options
    working: Options  # jobs and scheduler, for each training

    def run(self, trial: Trial) -> Outcome:
        training = self.folds.training(trial.fold, trial.share)
        rows = self.folds.test(trial.fold)
        values = self.truth.values[training]
        test = self.batch.take(rows)
        present = values.any(axis=0) if self.truth.multi else np.bincount(values, minlength=len(self.truth.labels)) > 0
        if present.sum() < 2:
            return Outcome(self._only_answer(present, len(rows)), len(training))
        started = time.perf_counter()
        data = dataset_from_batch(self.batch.take(training), like=self.data)
        model = api.train_model(
            data, {"exact_labels": True, **trial.settings}, make_workers(**self.working), fewest_classes=1
        )
        trained = time.perf_counter()
        # The learning curve is about the model alone, and a small share may be too little for --max-fpr.
        judge = Judge(model, self._policy_among(present) if trial.share == 1 else {})
        verdicts = _judged(judge, test)
        seconds = trained - started, time.perf_counter() - trained
        size = _file_size(model) if trial.weighed else 0
        outcome = Outcome(self._placed(verdicts, judge), len(training), *seconds, size, model.headline)
        if not trial.shown:
            return outcome
        mistakes = Mistakes.among(judge, test, verdicts)
        mistakes = mistakes._replace(rows=self.truth.kept[rows[mistakes.rows]])
        drawn = None
        with suppress(BadCellError):
            drawn = picture(judge, sample_to_draw(self.batch)) if trial.fold == 0 and is_drawable(model) else None
        return outcome._replace(mistakes=tuple(mistakes.explained(judge)), picture=drawn)

    def _placed(self, verdicts: Verdicts, judge: Judge) -> Verdicts:
        decisions = Labels(decisions_for(self.truth, self.policy), judge.model.state.settings.exact_labels)
        return verdicts.reindex_classes(judge.decisions, decisions, len(self.truth.labels))

    def _policy_among(self, present: np.ndarray) -> Options:
        """Leave out what is about a class so small that it lies wholly in the fold under test."""
        policy = dict(self.policy)
        find = self.truth.names.find
        if policy.get("positive") is not None and not present[find(policy["positive"])]:
            policy.update(positive=None, threshold=None, max_fpr=None, spam_cutoff=None, ham_cutoff=None)
        if policy.get("priors") not in (None, "uniform") and not present.all():
            priors: Any = parse_priors(policy["priors"])
            left = 1 - sum(share for label, share in priors.items() if not present[find(label)])
            policy["priors"] = {label: share / left for label, share in priors.items() if present[find(label)]}
        return policy

    def _only_answer(self, present: np.ndarray, count: int) -> Verdicts:
        """With one class to learn from, any model would say that one."""
        odds = np.tile(np.where(present, np.inf, -np.inf).astype(np.float32), (count, 1))
        choices = odds > 0 if self.truth.multi else odds.argmax(axis=1)
        return Verdicts(odds, choices, np.zeros(count, dtype=np.uint8), np.zeros(count))


def run_trials(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Callable[[], Sequence[str]], workers: Workers
) -> dict[str | float, list[Outcome]]:
    """Return the outcomes, by fold, for each question: a method's name, a share of the data, or ABLATION."""
    most = bench.folds.count * (len(rivals) + (settings not in rivals)) + bench.folds.probed * (len(SHARES) + 1)
    run = partial(_run, bench, max(workers.threads // most, 1) if bench.working["jobs"] == 1 else None)
    trials = Dataset(partial(_trials, bench, settings, rivals, giveaways), size=most * BYTES_PER_WORKER)
    outcomes = defaultdict[str | float, list[Any]](list)
    for question, outcome in (workers if len(bench.truth) >= _WORTH_SHARING else workers.alone()).map(run, trials):
        outcomes[question].append(outcome)
    return {question: found for question, found in outcomes.items() if None not in found}


def _trials(
    bench: Bench, settings: Options, rivals: Sequence[Options], giveaways: Callable[[], Sequence[str]]
) -> Iterator[Any]:
    """Yield trials in the place of parts, the longest first. The giveaways are sought while workers do those."""
    folds = range(bench.folds.count)
    probed = range(bench.folds.probed)
    for method, chosen in {chosen["method"]: chosen for chosen in (settings, *rivals)}.items():
        for fold in folds:
            yield Trial(method, chosen, fold, shown=chosen == settings, weighed=chosen in rivals and fold == 0)
    reads_terms = "stop_words" in METHODS[settings["method"]] and settings.get("embed", "lsa") == "lsa"
    if (terms := giveaways()) and reads_terms and not bench.data.vectors:
        without = {**settings, "stop_words": [*settings.get("stop_words", ()), *terms]}
        yield from (Trial(ABLATION, without, fold) for fold in probed)
    for share in SHARES:
        if share * bench.folds.independent * (1 - 1 / len(folds)) >= _FEWEST_PER_CLASS * len(bench.truth.labels):
            yield from (Trial(share, settings, fold, share) for fold in probed)


def _run(bench: Bench, threads: int | None, trial: Any) -> tuple[str | float, Outcome | None]:
    # BLAS threads wait by spinning, so more of them than cores slow every trial down.
    # A share of the data that training refuses is just left off the learning curve.
    with threadpool_limits(threads), suppress(*[InputError] * (trial.share < 1)):
        return trial.question, bench.run(trial)
    return trial.question, None


def _judged(judge: Judge, test: Batch) -> Verdicts:
    """A column's only word may lie in this fold. The model then took the column for numbers, so the cell is emptied."""
    while True:
        try:
            return judge(test)
        except BadCellError as bad:
            test.features[bad.column] = [None if str(cell) == bad.cell else cell for cell in test.features[bad.column]]


def _file_size(model: Model) -> int:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.tnb"))
        return path.stat().st_size
