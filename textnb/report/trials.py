"""One trial of cross-validation: train on some records, and judge others."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textnb import classifier
from textnb.decide.priors import parse_priors
from textnb.inputs import holding
from textnb.labels import Labels
from textnb.model import Model
from textnb.records import Batch, Dataset
from textnb.report import Results
from textnb.report.examples import Mistakes
from textnb.report.folds import Folds
from textnb.report.performance import decisions_for
from textnb.report.pictures import is_drawable, picture, sample_to_draw
from textnb.report.truth import Truth
from textnb.report.verdicts import Judge, Verdicts

Options = dict[str, Any]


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
        training, rows = self.folds.training(trial.fold, trial.share), self.folds.test(trial.fold)
        values, test = self.truth.values[training], self.batch.take(rows)
        present = values.any(axis=0) if self.truth.multi else np.bincount(values, minlength=len(self.truth.labels)) > 0
        if present.sum() < 2:
            return Outcome(self._only_answer(present, len(rows)), len(training))
        started, data = time.perf_counter(), holding(self.batch.take(training), like=self.data)
        model = classifier.train(data, fewest_classes=1, **self.working, **trial.settings)
        trained = time.perf_counter()
        # The learning curve is about the model alone, and a small share may be too little for --max-fpr.
        judge = Judge(model, self._policy_among(present) if trial.share == 1 else {})
        verdicts = judge(test)
        seconds = trained - started, time.perf_counter() - trained
        size = _file_size(model) if trial.weighed else 0
        outcome = Outcome(self._placed(verdicts, judge), len(training), *seconds, size, model.headline)
        if not trial.shown:
            return outcome
        mistakes = Mistakes.among(judge, test, verdicts)
        mistakes = mistakes._replace(rows=self.truth.kept[rows[mistakes.rows]])
        drawn = picture(judge, sample_to_draw(self.batch)) if trial.fold == 0 and is_drawable(model) else None
        return outcome._replace(mistakes=tuple(mistakes.explained(judge)), picture=drawn)

    def _placed(self, verdicts: Verdicts, judge: Judge) -> Verdicts:
        decisions = Labels(decisions_for(self.truth, self.policy), judge.model.state.settings.exact_labels)
        return verdicts.placed(judge.decisions, decisions, len(self.truth.labels))

    def _policy_among(self, present: np.ndarray) -> Options:
        """Leave out what is about a class so small that it lies wholly in the fold under test."""
        policy, find = dict(self.policy), self.truth.names.find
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


def _file_size(model: Model) -> int:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.tnb"))
        return path.stat().st_size
