"""Everything that a trained model is. This is what the model file holds."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from msgspec import field
from msgspec.structs import replace

from textnb.classifiers.base import Classifier
from textnb.data.labels import Labels, listed
from textnb.data.records import Columns, Label
from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.decide.policy import Decider, Policy
from textnb.decide.priors import log_priors
from textnb.errors import ModelError
from textnb.settings import Settings
from textnb.stats.tally import Tally
from textnb.util.value import Value


class Inputs(Value, frozen=True, tag="Inputs"):
    """What the model was trained on, and so needs to be given."""

    columns: Columns
    mail: bool = False
    vectors: bool = False


class State(Value, frozen=True, tag="State"):
    settings: Settings
    inputs: Inputs
    labels: tuple[Label, ...]  # sorted; a class's number is its position here
    class_counts: np.ndarray  # (classes,) records
    ledger: Tally  # copies of each learned record, by digest and class
    classifier: Classifier = field(name="scorer")
    held_out: HeldOut
    calibrated: bool
    calibration: Calibration
    learned: int = 0  # records since the settings were tuned
    forgotten: int = 0

    def __post_init__(self) -> None:
        sizes = {len(self.labels), len(self.class_counts), len(self.calibration.biases), self.held_out.values.shape[1]}
        if len(sizes) > 1:
            raise ValueError("its parts differ on the number of classes")

    @cached_property
    def names(self) -> Labels:
        return Labels(self.labels, self.settings.exact_labels)

    @cached_property
    def log_priors(self) -> np.ndarray:
        priors = self.settings.priors or ("uniform" if self.classifier.even_priors else None)
        return log_priors(priors, self.class_counts, self.names.position)

    @cached_property
    def default_decider(self) -> Decider:
        return self.decider(Policy())

    def decider(self, policy: Policy) -> Decider:
        if len(self.labels) < (1 if self.inputs.mail else 2):
            raise ModelError(f"the model knows too few labels to decide ({listed(self.labels) or 'none'}); learn more")
        parts = self.class_counts, self.log_priors, self.calibration, self.held_out
        return Decider(policy, self.names, *parts, mail=self.inputs.mail)

    def recalibrated(self) -> State:
        if not self.calibrated:
            return self
        return replace(self, calibration=Calibration.fit(self.held_out, self.class_counts))
