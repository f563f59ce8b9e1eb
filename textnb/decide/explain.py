"""Why a record got its label: the prior, the evidence and a remainder, which add up to its log odds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

from textnb.decide.calibration import Calibration
from textnb.decide.predictions import SingleLabelPredictions
from textnb.decide.scores import Contributions, Scores, log_sum_exp, softmax, without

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

    def _repr_html_(self) -> str:
        caption = f"{self.label}, probability {self.probability:.4f}; the runner-up is {self.against}"
        return evidence_html(caption, self.prior, self.evidence, self.remainder)

    def rows(self) -> list[tuple[Any, str, float]]:
        """Return the label, the name and the share of each part."""
        return [(self.label, *part) for part in parts_of(self.prior, self.evidence, self.remainder)]

    def lines(self) -> list[str]:
        rows = [(self.prior, "(prior)" + _by_label(self.bayes_rule.prior if self.bayes_rule else None))]
        rows += [(item.share, item.term + _by_label(item.likelihood)) for item in self.evidence]
        rows += [(self.remainder, "(remainder)"), (self.log_odds, f"= log odds; the runner-up is {self.against}")]
        lines = [f"{share:+9.3f}  {name}" for share, name in rows]
        if rule := self.bayes_rule:
            lines.append(f"{'':11}joint{_by_label(rule.joint)}; evidence {rule.evidence:.5g}")
            lines.append(f"{'':11}posterior{_by_label(rule.posterior)}")
        return lines


def parts_of(prior: float, evidence: list[Share], remainder: float) -> list[tuple[str, float]]:
    return [("(prior)", prior), *((item.term, item.share) for item in evidence), ("(remainder)", remainder)]


def evidence_html(caption: str, prior: float, evidence: list[Share], remainder: float) -> str:
    from textnb.util.html_table import Bar, html_table

    parts = parts_of(prior, evidence, remainder)
    largest = max(abs(share) for _, share in parts) or 1
    rows = [(name, share, Bar(share / largest)) for name, share in parts]
    total = f"These add up to the log odds, {sum(share for _, share in parts):.3f}; a negative share speaks against."
    return html_table(caption, ["term", "share", ""], rows, total)


def _by_label(probabilities: dict[str, float] | None) -> str:
    if not probabilities or len(probabilities) > 4:
        return ""
    return "  [" + ", ".join(f"{label} {value:.5g}" for label, value in probabilities.items()) + "]"


def explanations(
    contributions: Iterable[Contributions],
    exact_likelihoods: bool,
    scores: Scores,
    predictions: SingleLabelPredictions,
    calibration: Calibration,
    log_priors: np.ndarray,
    top: int | None,
) -> Iterator[Explanation]:
    labels = predictions.decisions[: len(log_priors)]
    contrasts, runners_up = _contrasts(predictions)
    scaled = contrasts * calibration.multipliers(scores.values)
    raw = exact_likelihoods and calibration.is_none
    are_plain = (scores.evidence & (scores.values.max(axis=1) > _SMALLEST_LOG) & raw).tolist()
    figures = (
        predictions.classes,
        predictions.probability,
        predictions.log_odds,
        runners_up,
        contrasts @ log_priors,
    )
    rows = zip(contributions, *(column.tolist() for column in figures), strict=True)
    for row, (parts, label, probability, log_odds, against, prior) in enumerate(rows):
        plain = are_plain[row]
        evidence = _evidence(parts, scaled[row], top, labels if plain else None) if scores.evidence[row] else []
        remainder = log_odds - prior - sum([item.share for item in evidence])
        rule = _bayes_rule(labels, log_priors, scores.values[row]) if plain else None
        yield Explanation(labels[label], probability, log_odds, labels[against], prior, evidence, remainder, rule)


def columns(explanations: list[Explanation], exact_likelihoods: bool, flat: bool) -> dict[str, Any]:
    """Return what `classify --explain` prints."""
    names = ["against", "prior", "evidence", "remainder", *["bayes_rule"] * exact_likelihoods]
    result = {name: [getattr(why, name) for why in explanations] for name in names}
    result["against"] = list(map(str, result["against"]))
    if flat:
        result["evidence"] = list(map(in_one_cell, result["evidence"]))
    return result


def in_one_cell(evidence: list[Share]) -> str:
    return "; ".join(f"{item.term} {item.share:+.3f}" for item in evidence)


def _contrasts(predictions: SingleLabelPredictions) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight of each class's score in each record's log odds, and the runners-up.

    The log odds are the label's score less the others', each weighted by its share of the doubt.
    """
    scores = predictions.log_posteriors
    classes = predictions.classes
    rivals = softmax(without(scores, classes)) if scores.shape[1] > 1 else np.ones(scores.shape)
    contrasts = -rivals
    contrasts[np.arange(len(scores)), classes] += 1
    return contrasts, rivals.argmax(axis=1)


def heaviest(shares: np.ndarray, top: int | None) -> list[int]:
    """Return the positions of the shares that weigh most, either way."""
    return (-np.abs(shares)).argsort(kind="stable")[:top].tolist()


def _evidence(parts: Contributions, contrast: np.ndarray, top: int | None, labels: list[Any] | None) -> list[Share]:
    """With `labels`, the parts are log probabilities to be shown."""
    shares = parts.values @ contrast
    places = heaviest(shares, top)
    names = map(parts.names.__getitem__, places)
    sizes = shares[places].tolist()
    if labels is None:
        return list(map(Share, names, sizes))
    return list(map(Share, names, sizes, _named(labels, parts.values[places])))


def _bayes_rule(labels: list[Any], log_priors: np.ndarray, log_likelihoods: np.ndarray) -> BayesRule:
    joint = log_priors + log_likelihoods
    evidence = log_sum_exp(joint[None])[0]
    prior, likelihood, both, posterior = _named(
        labels, np.array([log_priors, log_likelihoods, joint, joint - evidence])
    )
    return BayesRule(prior, likelihood, both, float(np.exp(min(evidence, -_SMALLEST_LOG))), posterior)


def _named(labels: list[Any], logs: np.ndarray) -> list[dict[str, float]]:
    """Return each row of log probabilities as probabilities by label."""
    names = list(map(str, labels))
    return [dict(zip(names, row, strict=True)) for row in np.exp(np.minimum(logs, -_SMALLEST_LOG)).tolist()]
