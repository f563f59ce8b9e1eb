"""Everything that a trained multi-label model is. This is what its file holds."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.classifiers.base import Classifier
from textnb.data.labels import Labels
from textnb.data.records import Label
from textnb.decide.held_out import HeldOut
from textnb.decide.multilabel.calibration import MultiLabelCalibration, MultiLabelHeldOut
from textnb.decide.multilabel.policy import MultiLabelDecider
from textnb.decide.policy import Policy
from textnb.decide.scores import Scores
from textnb.engine.multilabel import EVERY, by_label, tag_matrix
from textnb.errors import ModelError
from textnb.settings import Settings
from textnb.storage.state import Inputs, State
from textnb.util.value import Value


class MultiLabelState(Value, frozen=True, tag="TagState"):
    settings: Settings
    spread: State  # of the records spread over their labels, and over the class EVERY; see methods/tag_sets.py
    calibration: MultiLabelCalibration

    def __post_init__(self) -> None:
        fitted = self.calibration
        arrays = fitted.own, fitted.biases, fitted.log_prior_odds, fitted.thresholds
        if {array.shape for array in arrays} != {(len(self.labels),)}:
            raise ValueError("its parts differ on the number of labels")

    @classmethod
    def calibrated(cls, settings: Settings, spread: State) -> MultiLabelState:
        having = spread.class_counts[EVERY + 1 :]
        records = spread.class_counts[: EVERY + 1]
        log_prior_odds = np.log((having + 0.5) / (records - having + 0.5))
        return cls(settings, spread, MultiLabelCalibration.fit(_as_tags(spread, spread.held_out), log_prior_odds))

    @property
    def inputs(self) -> Inputs:
        return self.spread.inputs

    @property
    def classifier(self) -> Classifier:
        return self.spread.classifier

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.spread.labels[EVERY + 1 :]

    @property
    def class_counts(self) -> np.ndarray:
        return self.spread.class_counts[EVERY + 1 :]

    @cached_property
    def names(self) -> Labels:
        return Labels(self.labels, self.settings.exact_labels)

    @cached_property
    def held_out(self) -> MultiLabelHeldOut:
        """Only the records that were scored by a model of about today's size."""
        counts = self.spread.class_counts
        # The class of every record speaks for all the others.
        return _as_tags(self.spread, self.spread.held_out.current((np.arange(len(counts)) == EVERY) * counts.sum()))

    @cached_property
    def default_decider(self) -> MultiLabelDecider:
        return self.decider(Policy())

    def decider(self, policy: Policy) -> MultiLabelDecider:
        if not self.labels:
            raise ModelError("the model knows no labels; learn some")
        return MultiLabelDecider(policy, self.names, self.calibration)


def _as_tags(spread: State, rows: HeldOut) -> MultiLabelHeldOut:
    rows = rows.take(rows.classes == EVERY)
    truth = tag_matrix(spread.ledger, rows.digests, len(spread.labels))
    scores = Scores(by_label(rows.scores.values), rows.evidence)
    return MultiLabelHeldOut(rows.digests, truth, scores, rows.weights(spread.class_counts))
