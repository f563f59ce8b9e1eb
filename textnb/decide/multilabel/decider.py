"""The decision stage of multi-label models: a yes or no for each label."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from textnb.data.labels import Labels
from textnb.decide.contributions import Explained
from textnb.decide.decider import Decider
from textnb.decide.familiarity import FamiliarityScale
from textnb.decide.multilabel.calibration import MultiLabelCalibration, MultiLabelHeldOut
from textnb.decide.multilabel.predictions import MultiLabelPredictions
from textnb.decide.policy import Policy
from textnb.decide.predictions import Predictions
from textnb.decide.scores import Scores
from textnb.engine.multilabel import by_label
from textnb.errors import SettingError
from textnb.settings import flag

_FOR_ONE_LABEL = ("costs", "max_fpr", "priors", "spam_cutoff", "ham_cutoff")


class MultiLabelDecider(Decider):
    def __init__(
        self,
        policy: Policy,
        labels: Labels,
        calibration: MultiLabelCalibration,
        familiarity_scale: FamiliarityScale | None,
        held_out: Callable[[], MultiLabelHeldOut],
    ) -> None:
        for name in (name for name in _FOR_ONE_LABEL if getattr(policy, name) is not None):
            raise SettingError(
                f"{flag(name)} is for models that choose one label; a multi-label model takes "
                "--threshold P, for all labels or for a --positive LABEL"
            )
        super().__init__(policy, labels, familiarity_scale)
        self._held_out = held_out
        self.calibration = calibration
        self.thresholds = calibration.thresholds.copy()
        which = slice(None) if policy.positive is None else labels.find(policy.positive)
        if policy.threshold is not None:
            self.thresholds[which] = policy.threshold
        self.meet_target_accuracy()

    def trial(self) -> tuple[Predictions, np.ndarray]:
        """A record is right if it gets just its labels."""
        rows = self._held_out()
        predictions = self._of_labels(rows.scores)
        return predictions, (predictions.chosen == rows.truth).all(axis=1)

    def predictions(self, scores: Scores) -> MultiLabelPredictions:
        return self._of_labels(scores._replace(values=by_label(scores.values)))

    def _of_labels(self, scores: Scores) -> MultiLabelPredictions:
        chosen = self.calibration.chosen(scores, self.thresholds)
        return MultiLabelPredictions(self, scores, self.calibration.logits(scores), chosen)

    def explain(
        self, pieces: Explained, exact: bool, scores: Scores, predictions: Any, top: int | None
    ) -> Iterator[Any]:
        from textnb.decide.multilabel.explain import explanations

        return explanations(pieces, predictions, self.calibration, self.thresholds, top)

    def explanation_columns(self, explanations: list[Any], exact: bool, flat: bool) -> dict[str, Any]:
        return {"evidence": [why.cell(flat) for why in explanations]}
