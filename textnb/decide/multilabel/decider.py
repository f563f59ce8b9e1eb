"""The decision stage of multi-label models: a yes or no for each label."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from textnb.data.labels import Labels
from textnb.decide.decider import Decider
from textnb.decide.multilabel.calibration import MultiLabelCalibration
from textnb.decide.multilabel.predictions import MultiLabelPredictions
from textnb.decide.policy import Policy
from textnb.decide.scores import Contributions, Scores
from textnb.engine.multilabel import by_label
from textnb.errors import SettingError

_FOR_ONE_LABEL = ("costs", "max_fpr", "priors", "spam_cutoff", "ham_cutoff")


class MultiLabelDecider(Decider):
    def __init__(self, policy: Policy, labels: Labels, calibration: MultiLabelCalibration) -> None:
        for name in (name for name in _FOR_ONE_LABEL if getattr(policy, name) is not None):
            raise SettingError(
                f"--{name.replace('_', '-')} is for models that choose one label; a multi-label model takes "
                "--threshold P, for all labels or for a --positive LABEL"
            )
        super().__init__(policy, labels)
        self.calibration = calibration
        self.thresholds = calibration.thresholds.copy()
        which = slice(None) if policy.positive is None else labels.find(policy.positive)
        if policy.threshold is not None:
            self.thresholds[which] = policy.threshold

    def predictions(self, scores: Scores) -> MultiLabelPredictions:
        label_scores = scores._replace(values=by_label(scores.values))
        logits = self.calibration.logits(label_scores)
        chosen = self.calibration.chosen(label_scores, self.thresholds)
        return MultiLabelPredictions(self, scores, logits, chosen)

    def explain(
        self, contributions: Iterable[Contributions], exact: bool, scores: Scores, predictions: Any, top: int | None
    ) -> Iterator[Any]:
        from textnb.decide.multilabel.explain import explanations

        return explanations(contributions, predictions, self.calibration, self.thresholds, top)

    def explanation_columns(self, explanations: list[Any], exact: bool, flat: bool) -> dict[str, Any]:
        return {"evidence": [why.cell(flat) for why in explanations]}
