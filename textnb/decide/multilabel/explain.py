"""Why a record got each of its labels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from textnb.decide.contributions import Contributions, Explained
from textnb.decide.evidence import Share, by_owner, heaviest
from textnb.decide.explain import evidence_html, in_one_cell, parts_of
from textnb.decide.multilabel.calibration import MultiLabelCalibration
from textnb.decide.multilabel.predictions import MultiLabelPredictions
from textnb.engine.multilabel import by_label
from textnb.util.arrays import offsets, ranges, run_numbers, run_offsets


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
    pieces: Explained,
    predictions: MultiLabelPredictions,
    calibration: MultiLabelCalibration,
    thresholds: np.ndarray,
    top: int | None,
) -> Iterator[MultiLabelExplanation]:
    def reason(row: int, label: int, evidence: list[Share]) -> Reason:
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

    for rows, parts in pieces:
        records, labels = _to_explain(predictions.chosen[rows], predictions.logits[rows])
        evidence = _evidence(parts, records, labels, predictions.evidence[rows], calibration.own, top)
        reasons = list(map(reason, (records + rows.start).tolist(), labels.tolist(), evidence))
        yield from map(MultiLabelExplanation, predictions.labels[rows], by_owner(reasons, run_offsets(records)))


def _to_explain(chosen: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return pairs of a record and a label: each that it was given, likeliest first, or else just its likeliest."""
    shown = chosen.copy()
    shown[np.arange(len(shown)), logits.argmax(axis=1)] |= ~chosen.any(axis=1)
    records, labels = shown.nonzero()
    return records, labels[np.lexsort((-logits[records, labels], records))]


def _evidence(
    parts: Contributions,
    records: np.ndarray,
    labels: np.ndarray,
    known: np.ndarray,
    slopes: np.ndarray,
    top: int | None,
) -> list[list[Share]]:
    """Return the evidence for each pair of a record and a label. A record that is not `known` has none."""
    counts = np.bincount(parts.records, minlength=len(known))
    sizes = (counts * known)[records]
    own = parts.records.argsort(kind="stable")[ranges(offsets(counts)[records], sizes)]
    pairs = run_numbers(sizes)
    shares = slopes[labels][pairs] * by_label(parts.values)[own, labels[pairs]]
    places, sums, bounds = heaviest(pairs, parts.keys[own], shares, len(records), top)
    return by_owner(list(map(Share, parts.names(own[places]), sums.tolist())), bounds)
