"""Everything that a trained model is. This is what the model file holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec import field
from msgspec.structs import replace

from textnb.classifiers.base import Classifier
from textnb.data.labels import Labels, class_key, listed
from textnb.data.records import Columns, Dataset, Label
from textnb.decide.calibration import Calibration
from textnb.decide.decider import Decider
from textnb.decide.familiarity import FamiliarityScale, signals_of
from textnb.decide.guesses import Guesses
from textnb.decide.held_out import HeldOut
from textnb.decide.policy import Policy
from textnb.decide.priors import log_priors
from textnb.decide.single_label import SingleLabelDecider, Trained
from textnb.errors import ModelError
from textnb.settings import Settings
from textnb.stats.tally import Tally
from textnb.util.value import Value

if TYPE_CHECKING:
    from textnb.decide.quality import Quality

ClassSet = frozenset[int]  # the classes that one record is counted in; -1 stands for any that the model lacks


class Inputs(Value, frozen=True, tag="Inputs"):
    """What the model was trained on, and so needs to be given."""

    columns: Columns
    mail: bool = False
    vectors: bool = False
    reading_rules: int = 1  # the version of the rules that gave its records their texts and digests


class State(Value, frozen=True, tag="State"):
    """A model that gives each record one label. `MultiLabelState` is the variant that gives any number.

    A label is what the user calls a record. A class is what the record is counted under. Here they are the same.
    """

    settings: Settings
    inputs: Inputs
    labels: tuple[Label, ...]  # sorted
    class_counts: np.ndarray  # (classes,) records
    ledger: Tally  # copies of each learned record, by digest and class
    classifier: Classifier = field(name="scorer")
    held_out: HeldOut
    calibrated: bool
    calibration: Calibration
    learned: int = 0  # records since the settings were tuned
    forgotten: int = 0
    familiarity_scale: FamiliarityScale | None = None  # None: no record is called unfamiliar
    guesses: Guesses | None = None  # of unlabelled texts. They are in `class_counts`, but not `ledger` or `held_out`.

    def __post_init__(self) -> None:
        by_class = {len(self.classes), len(self.class_counts), self.held_out.values.shape[1]}
        if len(by_class) > 1 or len(self.calibration.biases) != len(self.labels):
            raise ValueError("its parts differ on the number of classes")

    @classmethod
    def fitted(cls, classes: Sequence[Any], **fields: Any) -> Self:
        """Return the state with these classes and other fields, calibrated on its held-out scores."""
        state = cls(labels=tuple(classes), calibration=Calibration.none(len(classes)), **fields)
        if state.calibrated:
            fit = state.guesses.calibration if state.guesses else Calibration.fit
            calibration = fit(state.held_out, state.class_counts)
            state = replace(state, calibration=calibration.for_given_priors() if state.settings.priors else calibration)
        return state.with_familiarity_scale(state.held_out)

    def with_familiarity_scale(self, rows: HeldOut) -> Self:
        """Fit the scale to these rows. Mail has cutoffs of its own, and an unusual table row is just a row."""
        is_table = self.inputs.columns.features and not self.inputs.columns.text
        rows = rows.take(rows.evidence)
        if self.inputs.mail or is_table or rows.familiarity is None or not len(rows) or len(self.classes) < 2:
            return self
        gains = np.ones(len(rows)) if rows.gains is None else rows.gains  # Rows may date from before an edit.
        scores = rows.scores._replace(values=rows.scores.values * gains[:, None])
        own = self.classifier.familiarity_after(rows.familiarity, gains)
        signals = signals_of(own, self.default_decider(scores).confidence, len(rows))
        return replace(self, familiarity_scale=FamiliarityScale.fit(signals, rows.weights(self.class_counts)))

    @staticmethod
    def by_class(data: Dataset, settings: Settings) -> Dataset:
        """Return the data with one class for each row, as classifiers count it."""
        return data

    @property
    def classes(self) -> tuple[Any, ...]:
        """A class's number is its position here."""
        return self.labels

    @property
    def label_counts(self) -> np.ndarray:
        return self.class_counts

    @property
    def records(self) -> int:
        return self.records_in(self.class_counts)

    @staticmethod
    def records_in(class_counts: np.ndarray) -> int:
        return int(class_counts.sum())

    @property
    def headline(self) -> str:
        is_tested = self.guesses is None or len(self.held_out)
        return self.classifier.headline() + (", calibrated" if self.calibrated and is_tested else "")

    @property
    def guessed(self) -> int:
        """How many of its records are unlabelled texts whose labels it guessed."""
        return int(self.guesses.counts(len(self.labels)).sum()) if self.guesses else 0

    @property
    def thresholds(self) -> np.ndarray | None:
        return None

    @cached_property
    def names(self) -> Labels:
        """Finds a label's position in `labels`."""
        return Labels(self.labels, self.settings.exact_labels)

    @cached_property
    def class_names(self) -> Labels:
        """Finds a class's number."""
        return Labels(self.classes, self.settings.exact_labels)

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
        trained = Trained(
            class_counts=self.class_counts,
            log_priors=self.log_priors,
            calibration=self.calibration,
            held_out=self.held_out,
            familiarity_scale=self.familiarity_scale,
            mail=self.inputs.mail,
            reading_rules=self.inputs.reading_rules,
        )
        return SingleLabelDecider(policy, self.names, trained)

    def quality(self) -> Quality:
        """Say how well it did on records that it had not seen."""
        from textnb.decide.quality import accuracy_of

        return accuracy_of(
            self.held_out, self.class_counts, self.calibration, self.log_priors, with_baseline=not self.guesses
        )

    def shares(self) -> np.ndarray:
        """Return the prior probability of each label."""
        return np.exp(self.log_priors)

    # How one record's label stands in the ledger.

    def classes_of(self, label: Any) -> ClassSet | None:
        """Return the classes that a record with this label is counted in; None if the label is missing."""
        if class_key(label, exact=True) is None:
            return None
        return frozenset(self.class_names.positions([label]).tolist())

    def label_of(self, classes: ClassSet) -> Any:
        (number,) = classes
        return self.classes[number]

    def class_sets(self, copies: Counter[int]) -> Counter[ClassSet]:
        """From a record's copies in each class, return its copies under each labelling."""
        return Counter({frozenset([number]): count for number, count in copies.items() if count})
