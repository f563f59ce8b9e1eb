"""The trials of cross-validation, each of which trains on some records and judges others."""

import math
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textnb import api
from textnb.data.datasets import dataset_from_batch
from textnb.data.records import Batch, Dataset
from textnb.decide.priors import parse_priors
from textnb.engine.partition import Partition
from textnb.engine.scheduling import make_workers
from textnb.errors import BadCellError
from textnb.model import Model
from textnb.report import Results
from textnb.report.measure import pictures
from textnb.report.measure.judge import Judge
from textnb.report.measure.measured import about_model
from textnb.report.measure.mistakes import explained, worst_mistakes
from textnb.report.measure.multilabel_judge import judge_of
from textnb.report.measure.performance import among_all_classes
from textnb.report.measure.scan import pieces, random_sample
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import ModelVerdicts

Options = dict[str, Any]

_PROBED_RECORDS = 2_000


class Trial(NamedTuple):
    question: str | float  # that it helps to answer
    settings: Options
    fold: int
    share: float = 1  # of the training records
    shown: bool = False  # whether the report is about this model, and so wants its mistakes
    weighed: bool = False  # whether to measure the size of its file


class TrialResult(NamedTuple):
    verdicts: ModelVerdicts  # on the records of the fold
    trained_on: int
    train_seconds: float = 0
    classify_seconds: float = 0
    model_bytes: int = 0
    about: Results | None = None  # the model and its rule
    mistakes: tuple[Results, ...] = ()
    picture: Results | None = None


class Experiment(NamedTuple):
    """What all trials share."""

    data: Dataset  # only its description is used
    batch: Batch  # the labelled records, with their labels spelled as in `truth`
    truth: Truth
    groups: np.ndarray  # a number for each record, which related ones share
    folds: Partition
    policy: Options
    working: Options  # jobs and scheduler, for each training

    @property
    def probed(self) -> int:
        """How many folds the learning curve and the ablation use: enough to test a few thousand records."""
        return min(math.ceil(_PROBED_RECORDS * self.folds.count / len(self.folds.tested)), self.folds.count)

    def run(self, trial: Trial) -> TrialResult:
        training = self.folds.training(trial.fold, trial.share)
        rows = self.folds.test(trial.fold)
        present = self.truth.tally(self.truth.values[training]) > 0
        if present.sum() < 2:
            return TrialResult(self.truth.constant_verdicts(present, rows), len(training))
        started = time.perf_counter()
        data = dataset_from_batch(self.batch.take(training), like=self.data)
        model = api.train_model(data, trial.settings, make_workers(**self.working), fewest_classes=1)
        trained = time.perf_counter()
        # The learning curve is about the model alone, and a small share may be too little for --max-fpr.
        judge = judge_of(model, self._policy_among(present) if trial.share == 1 else {}, trial.settings["method"])
        test = self.batch.take(rows)
        if judge.decider.policy.estimates_priors:
            judge.adapt(dataset_from_batch(test, like=self.data), make_workers(1))
        judged = [(piece, _judged(judge, piece)) for piece in pieces(test, len(present))]
        seconds = trained - started, time.perf_counter() - trained
        parts = [verdicts for _, verdicts in judged]
        verdicts = among_all_classes(type(parts[0]).join(parts), judge, self.truth, self.policy)
        outcome = TrialResult(verdicts, len(training), *seconds, _file_size(model) if trial.weighed else 0)
        if not trial.shown:
            return outcome
        first, *others = (worst_mistakes(judge, *pair) for pair in judged)
        mistakes = tuple(explained(judge, sum(others, first)))
        drawn = self._picture(judge) if trial.fold == 0 else None
        return outcome._replace(about=about_model(judge), mistakes=mistakes, picture=drawn)

    def _picture(self, judge: Judge) -> Results | None:
        if pictures.is_drawable(judge.model):
            with suppress(BadCellError):
                return pictures.picture(judge, random_sample(self.batch, pictures.BUDGET))
        return None

    def _policy_among(self, present: np.ndarray) -> Options:
        """Leave out what is about a class so small that it lies wholly in the fold under test."""
        policy = dict(self.policy)
        find = self.truth.names.find
        if policy.get("positive") is not None and not present[find(policy["positive"])]:
            policy.update(positive=None, threshold=None, max_fpr=None, spam_cutoff=None, ham_cutoff=None)
        if policy.get("priors") not in (None, "uniform", "estimate") and not present.all():
            priors: Any = parse_priors(policy["priors"])
            left = 1 - sum(share for label, share in priors.items() if not present[find(label)])
            policy["priors"] = {label: share / left for label, share in priors.items() if present[find(label)]}
        return policy


def _judged(judge: Judge, test: Batch) -> ModelVerdicts:
    """Blank a word in a column that the model took for numbers, which happens if its only words lie in this fold."""
    while True:
        try:
            return judge(test)[1]
        except BadCellError as bad:
            test.features[bad.column] = [None if str(cell) == bad.cell else cell for cell in test.features[bad.column]]


def _file_size(model: Model) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.tnb")
        model.save(path)
        return path.stat().st_size
