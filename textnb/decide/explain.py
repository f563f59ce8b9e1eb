"""Why a record got its label: the prior, the evidence and a remainder, which add up to its log odds."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from textnb.decide.calibration import Calibration
from textnb.decide.contributions import Contributions, Explained
from textnb.decide.evidence import Share, by_owner, heaviest
from textnb.decide.predictions import SingleLabelPredictions
from textnb.decide.scores import Scores, log_sum_exp, softmax, without

_SMALLEST_LOG = -700  # A probability below this is 0 as a float.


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
    pieces: Explained,
    exact_likelihoods: bool,
    scores: Scores,
    predictions: SingleLabelPredictions,
    calibration: Calibration,
    log_priors: np.ndarray,
    top: int | None,
) -> Iterator[Explanation]:
    labels = predictions.decisions[: len(log_priors)]
    names = list(map(str, labels))
    contrasts, runners_up = _contrasts(predictions)
    scaled = contrasts * calibration.multipliers(scores.values)
    raw = exact_likelihoods and calibration.is_none
    are_plain = scores.evidence & (scores.values.max(axis=1) > _SMALLEST_LOG) & raw
    evidence: list[list[Share]] = []
    for rows, parts in pieces:
        evidence += _evidence(parts, scaled[rows], top, are_plain[rows], names)
    rules = _bayes_rules(names, log_priors, scores.values[are_plain])
    figures = predictions.classes, predictions.probability, predictions.log_odds, runners_up, contrasts @ log_priors
    columns = (column.tolist() for column in (*figures, scores.evidence, are_plain))
    for shares, label, probability, log_odds, against, prior, known, plain in zip(evidence, *columns, strict=True):
        shown = shares if known else []
        remainder = log_odds - prior - sum([item.share for item in shown])
        rule = next(rules) if plain else None
        yield Explanation(labels[label], probability, log_odds, labels[against], prior, shown, remainder, rule)


def columns(explanations: list[Explanation], exact_likelihoods: bool, flat: bool) -> dict[str, Any]:
    """Return what `classify --explain` prints."""
    result: dict[str, Any] = {
        "against": [str(why.against) for why in explanations],
        "prior": np.array([why.prior for why in explanations]),
        "evidence": [in_one_cell(why.evidence) if flat else why.evidence for why in explanations],
        "remainder": np.array([why.remainder for why in explanations]),
    }
    if exact_likelihoods:
        result["bayes_rule"] = [why.bayes_rule for why in explanations]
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


def _evidence(
    parts: Contributions, contrasts: np.ndarray, top: int | None, are_plain: np.ndarray, labels: list[str]
) -> list[list[Share]]:
    """The parts of the records that `are_plain` are log probabilities, which are shown too."""
    shares = np.einsum("pc,pc->p", parts.values, contrasts.take(parts.records, axis=0))
    places, sums, bounds = heaviest(parts.records, parts.keys, shares, len(contrasts), top)
    evidence = list(map(Share, parts.names(places), sums.tolist()))
    plain = are_plain.take(parts.records.take(places)).nonzero()[0]
    for at, likelihood in zip(plain.tolist(), _named(labels, parts.values[places[plain]]), strict=True):
        evidence[at].likelihood = likelihood
    return by_owner(evidence, bounds)


def _bayes_rules(labels: list[str], log_priors: np.ndarray, log_likelihoods: np.ndarray) -> Iterator[BayesRule]:
    joint = log_priors + log_likelihoods
    evidence = log_sum_exp(joint)
    tables = np.broadcast_to(log_priors, joint.shape), log_likelihoods, joint, joint - evidence[:, None]
    priors, likelihoods, joints, posteriors = (_named(labels, table) for table in tables)
    yield from map(BayesRule, priors, likelihoods, joints, _probabilities(evidence), posteriors)


def _named(labels: list[str], logs: np.ndarray) -> Iterator[dict[str, float]]:
    """Return each row of log probabilities as probabilities by label."""
    return map(dict, map(zip, repeat(labels), _probabilities(logs)))


def _probabilities(logs: np.ndarray) -> list[Any]:
    return np.exp(np.minimum(logs, -_SMALLEST_LOG)).tolist()
