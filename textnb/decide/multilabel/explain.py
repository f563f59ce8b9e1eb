"""Why a record got each of its labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from textnb.decide.explain import Share
from textnb.decide.multilabel.policy import MultiLabelDecider, MultiLabelPredictions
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

    def lines(self) -> list[str]:
        verdict = f"{self.label}: {'yes' if self.chosen else 'no'}"
        rows = [(self.prior, "(prior)"), *((item.share, item.term) for item in self.evidence)]
        rows += [(self.remainder, "(remainder)"), (self.log_odds, "= log odds")]
        title = f"  {verdict}, probability {self.probability:.4f} against a threshold of {self.threshold:.2f}"
        return [title, *(f"{share:+9.3f}  {name}" for share, name in rows)]


class MultiLabelExplanation(msgspec.Struct):
    label: list[Any]
    reasons: list[Reason]  # one for each label given or, if there is none, for the likeliest

    def __str__(self) -> str:
        return "\n".join([", ".join(map(str, self.label)) or "no label", *self.lines()])

    def lines(self) -> list[str]:
        return [line for reason in self.reasons for line in reason.lines()]

    def cell(self, style: str) -> str | list[Reason]:
        """Return what `classify` prints as "evidence" in this format."""
        if style != "csv":
            return [replace(reason, label=str(reason.label)) for reason in self.reasons]
        terms = ("; ".join(f"{item.term} {item.share:+.3f}" for item in reason.evidence) for reason in self.reasons)
        return " | ".join(f"{reason.label}: {listed}" for reason, listed in zip(self.reasons, terms, strict=True))


def explanations(
    contributions: Iterable[Contributions],
    predictions: MultiLabelPredictions,
    decider: MultiLabelDecider,
    top: int | None,
) -> Iterator[MultiLabelExplanation]:
    for row, parts in enumerate(contributions):
        names = parts.names if predictions.evidence[row] else []
        shares = decider.calibration.own * by_label(parts.values[: len(names)])
        ranked = np.argsort(-predictions.logits[row], kind="stable")
        shown = ranked[predictions.chosen[row, ranked]].tolist() or ranked[:1].tolist()
        reasons = [_reason(predictions, decider, row, at, _heaviest(names, shares[:, at], top)) for at in shown]
        yield MultiLabelExplanation(predictions.labels[row], reasons)


def _heaviest(names: Sequence[str], shares: np.ndarray, top: int | None) -> list[Share]:
    return [Share(names[at], float(shares[at])) for at in np.argsort(-np.abs(shares), kind="stable")[:top].tolist()]


def _reason(
    predictions: MultiLabelPredictions, decider: MultiLabelDecider, row: int, label: int, evidence: list[Share]
) -> Reason:
    log_odds = float(predictions.logits[row, label])
    prior = float(decider.calibration.log_prior_odds[label])
    return Reason(
        label=decider.decisions[label],
        chosen=bool(predictions.chosen[row, label]),
        probability=float(predictions.probabilities[row, label]),
        threshold=float(decider.thresholds[label]),
        log_odds=log_odds,
        prior=prior,
        evidence=evidence,
        remainder=log_odds - prior - sum(item.share for item in evidence),
    )
