"""What a model made of some records, reduced to what the report needs. It holds no text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textnb.data.labels import Labels
from textnb.data.records import Batch
from textnb.decide.calibration import Calibration
from textnb.decide.curves import log_odds_of_each
from textnb.decide.scores import softmax
from textnb.model import Model
from textnb.report.measure.truth import tags_of

STATUSES = ("ok", "unsure", "no-evidence")


class Verdicts(NamedTuple):
    odds: np.ndarray  # (records, classes) float32: each class's log odds against the rest
    choices: np.ndarray  # (records,) into the decisions; for multi-label models (records, classes) bool
    status: np.ndarray  # (records,) into STATUSES
    doubt: np.ndarray  # (records,) the calibrated probability that the likeliest class is wrong

    @classmethod
    def join(cls, parts: Sequence[Verdicts]) -> Verdicts:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> Verdicts:
        return Verdicts(*(column[rows] for column in self))

    def reindex_classes(self, own_decisions: Sequence[Any], decisions: Labels, classes: int) -> Verdicts:
        """Renumber for a report whose classes, which come first in its `decisions`, include the model's."""
        positions = np.array([decisions.find(name) for name in own_decisions])
        columns = positions[: self.odds.shape[1]]

        def widened(table: np.ndarray, absent: Any) -> np.ndarray:
            result = np.full((len(table), classes), absent, dtype=table.dtype)
            result[:, columns] = table
            return result

        choices = positions[self.choices] if self.choices.ndim == 1 else widened(self.choices, False)
        return self._replace(odds=widened(self.odds, -np.inf), choices=choices)

    def right(self, truth: np.ndarray) -> np.ndarray:
        """Say which decisions are right; with many labels, right in all."""
        return (self.choices == truth).reshape(len(truth), -1).all(axis=1)


class Judge:
    """A model under a policy. It travels to worker processes."""

    def __init__(self, model: Model, policy: dict[str, Any]) -> None:
        self.model = model
        self.predictor = model.predictor(**policy)
        self.decider: Any = self.predictor.decider
        state = model.state
        self.multi = state.settings.multi_label
        self.decisions = model.labels if self.multi else list(self.decider.decisions)
        # Raw posteriors would put the Bayes error near zero for any Naive Bayes.
        is_raw = not (state.calibrated or self.multi)
        self._calibration = Calibration.fit(state.held_out, state.class_counts) if is_raw else None

    def __call__(self, batch: Batch) -> Verdicts:
        scores = self.predictor.scores(batch)
        predictions: Any = self.decider(scores)
        status = np.fromiter(map(STATUSES.index, predictions.status), dtype=np.uint8, count=len(batch))
        if self.multi:
            return Verdicts(predictions.logits.astype(np.float32), predictions.chosen, status, np.zeros(len(batch)))
        logs = predictions.log_posteriors
        calibrated = self._calibration.log_posteriors(scores, self.decider.log_priors) if self._calibration else logs
        # Scores that differ only by rounding errors are ties.
        odds = log_odds_of_each(logs).clip(-1e30, 1e30).round(10).astype(np.float32)
        return Verdicts(odds, predictions.choices, status, 1 - softmax(calibrated).max(axis=1))

    def has_learned(self, digests: np.ndarray) -> np.ndarray:
        return self.model.state.ledger.has(digests)

    def wrongness(self, verdicts: Verdicts, labels: Sequence[Any]) -> np.ndarray:
        """Return the log odds that were staked on a wrong label, or -inf where there is no such mistake."""
        if self.multi:
            return np.where(verdicts.choices & ~self._table_of(labels), verdicts.odds, -np.inf).max(axis=1)
        numbers = {label: self.model.state.names.position(label) for label in set(labels)}
        truth = np.array(list(map(numbers.__getitem__, labels)), dtype=float)  # NaN for a label that the model lacks
        wrong = ((verdicts.choices != truth) & ~np.isnan(truth) & (verdicts.choices < len(self.model.labels))).nonzero()
        stakes = np.full(len(labels), -np.inf)
        stakes[wrong] = verdicts.odds[wrong[0], verdicts.choices[wrong]]
        return stakes

    def _table_of(self, labels: Sequence[Any]) -> np.ndarray:
        table = np.zeros((len(labels), len(self.decisions)), dtype=bool)
        names = self.model.state.names
        for row, tags in enumerate(labels):
            table[row, [at for tag in tags_of(tags) if (at := names.position(tag)) is not None]] = True
        return table
