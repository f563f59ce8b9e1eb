"""Everything that a trained multi-label model is. This is what its file holds."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from textnb.decide.held_out import HeldOut
from textnb.decide.policy import Policy
from textnb.decide.scores import Scores
from textnb.decide.tag_calibration import HeldOutTags, TagCalibration
from textnb.decide.tag_decisions import TagDecider
from textnb.errors import ModelError
from textnb.labels import Labels
from textnb.methods.base import Scorer
from textnb.methods.tag_sets import EVERY, by_label, tag_matrix
from textnb.records import Label
from textnb.settings import Settings
from textnb.state import Inputs, State
from textnb.value import Value


class TagState(Value, frozen=True, tag="TagState"):
    settings: Settings
    spread: State  # of the records spread over their labels, and over the class EVERY; see methods/tag_sets.py
    calibration: TagCalibration

    def __post_init__(self) -> None:
        fitted = self.calibration
        arrays = fitted.own, fitted.biases, fitted.log_prior_odds, fitted.thresholds
        if {array.shape for array in arrays} != {(len(self.labels),)}:
            raise ValueError("its parts differ on the number of labels")

    @classmethod
    def calibrated(cls, settings: Settings, spread: State) -> TagState:
        having, records = spread.class_counts[EVERY + 1 :], spread.class_counts[: EVERY + 1]
        log_prior_odds = np.log((having + 0.5) / (records - having + 0.5))
        return cls(settings, spread, TagCalibration.fit(_as_tags(spread, spread.held_out), log_prior_odds))

    @property
    def inputs(self) -> Inputs:
        return self.spread.inputs

    @property
    def scorer(self) -> Scorer:
        return self.spread.scorer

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
    def held_out(self) -> HeldOutTags:
        """Only the records that were scored by a model of about today's size."""
        counts = self.spread.class_counts
        # The class of every record speaks for all the others.
        return _as_tags(self.spread, self.spread.held_out.current((np.arange(len(counts)) == EVERY) * counts.sum()))

    @cached_property
    def default_decider(self) -> TagDecider:
        return self.decider(Policy())

    def decider(self, policy: Policy) -> TagDecider:
        if not self.labels:
            raise ModelError("the model knows no labels; learn some")
        return TagDecider(policy, self.names, self.calibration)


def _as_tags(spread: State, rows: HeldOut) -> HeldOutTags:
    rows = rows.take(rows.classes == EVERY)
    truth = tag_matrix(spread.ledger, rows.digests, len(spread.labels))
    scores = Scores(by_label(rows.scores.values), rows.evidence)
    return HeldOutTags(rows.digests, truth, scores, rows.weights(spread.class_counts))
