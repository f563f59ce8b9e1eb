"""Why a record got each of its labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from textnb.decide.explain import Share, evidence_html, heaviest, in_one_cell, parts_of
from textnb.decide.multilabel.calibration import MultiLabelCalibration
from textnb.decide.multilabel.predictions import MultiLabelPredictions
from textnb.decide.scores import Contributions
from textnb.engine.multilabel import by_label


class Reason(msgspec.Struct):
    """`prior` + the shares in `evidence` + `remainder` = `log_odds`."""

    label: Any
    chosen: bool
    probability: float
    threshold: float
    log_odds: float
    prior: float
    evidence: list[Share]
    remainder: float  # the other terms, the label's bias and the pull of the best other label

    @property
    def verdict(self) -> str:
        answer = "yes" if self.chosen else "no"
        return f"{self.label}: {answer}, probability {self.probability:.4f} against a threshold of {self.threshold:.2f}"

    def lines(self) -> list[str]:
        parts = [*parts_of(self.prior, self.evidence, self.remainder), ("= log odds", self.log_odds)]
        return [f"  {self.verdict}", *(f"{share:+9.3f}  {name}" for name, share in parts)]


class MultiLabelExplanation(msgspec.Struct):
    label: list[Any]
    reasons: list[Reason]  # one for each label given or, if there is none, for the likeliest

    def __str__(self) -> str:
        return "\n".join([", ".join(map(str, self.label)) or "no label", *self.lines()])

    def lines(self) -> list[str]:
        return [line for reason in self.reasons for line in reason.lines()]

    def _repr_html_(self) -> str:
        return "".join(evidence_html(why.verdict, why.prior, why.evidence, why.remainder) for why in self.reasons)

    def rows(self) -> list[tuple[Any, str, float]]:
        """Return the label, the name and the share of each part of each reason."""
        return [(why.label, *part) for why in self.reasons for part in parts_of(why.prior, why.evidence, why.remainder)]

    @property
    def evidence(self) -> list[Reason]:
        """The reasons as JSON gives them, with each label as text."""
        return [replace(reason, label=str(reason.label)) for reason in self.reasons]

    def cell(self, flat: bool) -> str | list[Reason]:
        """Return what `classify` prints as "evidence"."""
        if flat:
            return " | ".join(f"{reason.label}: {in_one_cell(reason.evidence)}" for reason in self.reasons)
        return self.evidence


def explanations(
    contributions: Iterable[Contributions],
    predictions: MultiLabelPredictions,
    calibration: MultiLabelCalibration,
    thresholds: np.ndarray,
    top: int | None,
) -> Iterator[MultiLabelExplanation]:
    def reason(row: int, label: int, names: Sequence[str], shares: np.ndarray) -> Reason:
        evidence = [Share(names[at], float(shares[at])) for at in heaviest(shares, top)]
        log_odds = float(predictions.logits[row, label])
        prior = float(calibration.log_prior_odds[label])
        return Reason(
            label=predictions.decisions[label],
            chosen=bool(predictions.chosen[row, label]),
            probability=float(predictions.probabilities[row, label]),
            threshold=float(thresholds[label]),
            log_odds=log_odds,
            prior=prior,
            evidence=evidence,
            remainder=log_odds - prior - sum(item.share for item in evidence),
        )

    for row, parts in enumerate(contributions):
        names = parts.names if predictions.evidence[row] else []
        shares = calibration.own * by_label(parts.values[: len(names)])
        ranked = np.argsort(-predictions.logits[row], kind="stable")
        shown = ranked[predictions.chosen[row, ranked]].tolist() or ranked[:1].tolist()
        reasons = [reason(row, label, names, shares[:, label]) for label in shown]
        yield MultiLabelExplanation(predictions.labels[row], reasons)
