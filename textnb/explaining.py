"""Why a record got its label: the prior, the evidence and a remainder, which add up to its log odds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from textnb.decide.policy import Decider
from textnb.decide.predictions import Predictions
from textnb.decide.scores import Scores, log_sum_exp, softmax, without
from textnb.methods.base import Contributions, Scorer
from textnb.records import Batch

_SMALLEST_LOG = -700  # A probability below this is 0 as a float.


class Share(msgspec.Struct, omit_defaults=True):
    term: str
    share: float  # of the log odds; negative speaks against the label
    likelihood: dict[str, float] | None = None  # P(term | label), where the model has such a thing


class BayesRule(msgspec.Struct):
    """The plain probabilities, by label: posterior = prior * likelihood / evidence."""

    prior: dict[str, float]
    likelihood: dict[str, float]
    joint: dict[str, float]
    evidence: float
    posterior: dict[str, float]


class Explanation(msgspec.Struct, omit_defaults=True):
    """`prior` + the shares in `evidence` + `remainder` = `log_odds`."""

    label: Any
    probability: float
    log_odds: float
    against: Any  # the strongest other label
    prior: float
    evidence: list[Share]  # those that weighed most, either way
    remainder: float  # the other terms, and the model's biases
    bayes_rule: BayesRule | None = None

    def __str__(self) -> str:
        return "\n".join([f"{self.label}, probability {self.probability:.4f}", *self.lines()])

    def lines(self) -> list[str]:
        rows = [(self.prior, "(prior)" + _by_label(self.bayes_rule.prior if self.bayes_rule else None))]
        rows += [(item.share, item.term + _by_label(item.likelihood)) for item in self.evidence]
        rows += [(self.remainder, "(remainder)"), (self.log_odds, f"= log odds; the runner-up is {self.against}")]
        lines = [f"{share:+9.3f}  {name}" for share, name in rows]
        if rule := self.bayes_rule:
            lines.append(f"{'':11}joint{_by_label(rule.joint)}; evidence {rule.evidence:.5g}")
            lines.append(f"{'':11}posterior{_by_label(rule.posterior)}")
        return lines


def _by_label(probabilities: dict[str, float] | None) -> str:
    if not probabilities or len(probabilities) > 4:
        return ""
    return "  [" + ", ".join(f"{label} {value:.5g}" for label, value in probabilities.items()) + "]"


def explanations(
    scorer: Scorer, batch: Batch, scores: Scores, predictions: Predictions, decider: Decider, top: int | None
) -> Iterator[Explanation]:
    labels, calibration, classes = decider.labels.names, decider.calibration, predictions.classes
    rows = np.arange(len(batch))
    # The log odds are the label's score less the others', each weighted by its share of the doubt.
    rivals = softmax(without(predictions.log_posteriors, classes)) if len(labels) > 1 else np.ones((len(batch), 1))
    contrasts = -rivals
    contrasts[rows, classes] += 1
    scaled = contrasts * calibration.multipliers(scores.values)
    raw = scorer.exact_likelihoods and calibration.is_none
    for row, parts in zip(rows.tolist(), scorer.explain(batch), strict=True):
        if not scores.evidence[row]:
            parts = Contributions([], parts.values[:0])
        plain = raw and scores.evidence[row] and scores.values[row].max() > _SMALLEST_LOG
        shares = parts.values @ scaled[row]
        evidence = [
            Share(parts.names[at], float(shares[at]), _named(labels, parts.values[at]) if plain else None)
            for at in np.argsort(-np.abs(shares), kind="stable")[:top].tolist()
        ]
        prior, log_odds = float(decider.log_priors @ contrasts[row]), float(predictions.log_odds[row])
        yield Explanation(
            label=labels[classes[row]],
            probability=float(predictions.probability[row]),
            log_odds=log_odds,
            against=labels[rivals[row].argmax()],
            prior=prior,
            evidence=evidence,
            remainder=log_odds - prior - sum(item.share for item in evidence),
            bayes_rule=_bayes_rule(labels, decider.log_priors, scores.values[row]) if plain else None,
        )


def _bayes_rule(labels: list[Any], log_priors: np.ndarray, log_likelihoods: np.ndarray) -> BayesRule:
    joint = log_priors + log_likelihoods
    evidence = log_sum_exp(joint[None])[0]
    named = [_named(labels, logs) for logs in (log_priors, log_likelihoods, joint, joint - evidence)]
    return BayesRule(named[0], named[1], named[2], float(np.exp(min(evidence, -_SMALLEST_LOG))), named[3])


def _named(labels: list[Any], logs: np.ndarray) -> dict[str, float]:
    return dict(zip(map(str, labels), np.exp(logs.clip(max=-_SMALLEST_LOG)).tolist(), strict=True))
