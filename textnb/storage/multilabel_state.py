"""The variant of a model that gives each record any number of labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import asdict

from textnb.data.labels import Counted
from textnb.data.records import Dataset
from textnb.decide.held_out import HeldOut
from textnb.decide.multilabel.calibration import MultiLabelCalibration, MultiLabelHeldOut
from textnb.decide.multilabel.decider import MultiLabelDecider
from textnb.decide.policy import Policy
from textnb.decide.scores import Scores
from textnb.engine.multilabel import EVERY, by_label, label_set, spread, tag_matrix
from textnb.errors import ModelError
from textnb.settings import Settings
from textnb.stats.tally import Tally
from textnb.storage.state import ClassSet, State
from textnb.util.value import Value

if TYPE_CHECKING:
    from textnb.decide.quality import Quality


class MultiLabelState(State, frozen=True, tag="MultiLabelState"):
    """Its first class counts every record, and each of the others the records that have one label."""

    calibration: MultiLabelCalibration  # type: ignore[assignment]

    @classmethod
    def fitted(cls, classes: Sequence[Any], **fields: Any) -> Self:
        counts = fields["class_counts"]
        having = counts[EVERY + 1 :]
        log_prior_odds = np.log((having + 0.5) / (counts[: EVERY + 1] - having + 0.5))
        rows = _by_record(fields["held_out"], fields["ledger"], counts)
        calibration = MultiLabelCalibration.fit(rows, log_prior_odds)
        state = cls(labels=tuple(classes[EVERY + 1 :]), calibration=calibration, **{**fields, "calibrated": True})
        return state.with_familiarity_scale(state.held_out.take(state.held_out.classes == EVERY))

    @staticmethod
    def by_class(data: Dataset, settings: Settings) -> Dataset:
        return spread(data, settings.exact_labels)

    @property
    def classes(self) -> tuple[Any, ...]:
        return (Counted.EVERY_RECORD, *self.labels) if len(self.class_counts) else ()

    @property
    def label_counts(self) -> np.ndarray:
        return self.class_counts[EVERY + 1 :]

    @staticmethod
    def records_in(class_counts: np.ndarray) -> int:
        return int(class_counts[: EVERY + 1].sum())

    @property
    def headline(self) -> str:
        return f"multi-label {super().headline}"

    @property
    def thresholds(self) -> np.ndarray:
        return self.calibration.thresholds

    def current_held_out(self) -> MultiLabelHeldOut:
        """Return unrelated records that were scored by a model of about today's size."""
        counts = self.class_counts
        # The class of every record speaks for all the others.
        rows = self.held_out.current((np.arange(len(counts)) == EVERY) * counts.sum())
        return _by_record(rows.take(rows.classes == EVERY).independent(), self.ledger, counts)

    def decider(self, policy: Policy) -> MultiLabelDecider:
        if not self.labels:
            raise ModelError("the model knows no labels; learn some")
        return MultiLabelDecider(policy, self.names, self.calibration, self.familiarity_scale, self.current_held_out)

    def quality(self) -> Quality:
        from textnb.decide.quality import f1_of

        rows = self.current_held_out()
        return f1_of(rows.truth, self.calibration.chosen(rows.scores, self.thresholds))

    def shares(self) -> np.ndarray:
        return self.label_counts / max(self.records, 1)

    def classes_of(self, label: Any) -> ClassSet:
        labels = list(label_set(label, exact=True).values())
        return frozenset([EVERY, *self.class_names.positions(labels).tolist()])

    def label_of(self, classes: ClassSet) -> tuple[Any, ...]:
        return tuple(self.classes[number] for number in sorted(classes - {EVERY}))

    def class_sets(self, copies: Counter[int]) -> Counter[ClassSet]:
        """The ledger does not say which copy had which labels, so the first copies are taken to have the most."""
        steps = pairwise(sorted({0, *copies.values()}))
        return Counter({frozenset(n for n in copies if copies[n] >= high): high - low for low, high in steps})


def _by_record(rows: HeldOut, ledger: Tally, class_counts: np.ndarray) -> MultiLabelHeldOut:
    rows = rows.take(rows.classes == EVERY)
    truth = tag_matrix(ledger, rows.digests, len(class_counts))
    scores = Scores(by_label(rows.scores.values), rows.evidence, rows.familiarity)
    return MultiLabelHeldOut(rows.digests, truth, scores, rows.weights(class_counts))


class Format1MultiLabelState(Value, frozen=True, tag="TagState"):
    """Format 1 wrapped a single-label state, whose first label stood for every record."""

    settings: Settings
    spread: State
    calibration: MultiLabelCalibration

    def migrated(self) -> MultiLabelState:
        own = {"settings": self.settings, "calibration": self.calibration, "calibrated": True}
        return MultiLabelState(**{**asdict(self.spread), **own, "labels": self.spread.labels[EVERY + 1 :]})
