"""Whether new records differ from the training data, judged by what the model makes of both.

The training records' scores are their held-out ones, which are distributed much as those of new records are. A test
finds a change only if it is both significant and large, because with enough records any difference is significant.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from textnb.classifiers.ensemble.blend import Blend
from textnb.decide.metrics import excess_p_value
from textnb.features.embeddings.lsa import LSA
from textnb.report import Results
from textnb.report.measure.judge import Judge
from textnb.report.monitor.mix import mix_change

LEVEL = 0.0025  # for each of the four tests, so that together they raise a false alarm on one batch in a hundred
_TAILS = (0.01, 0.05, 0.2, 0.5)  # the shares of training records that are least familiar, or least confident
LEAST_EXCESS = 0.05  # of the new records: how many more than usual must be in such a tail, or have a risen term
_LEAST_RATIO_WITH_LSA = 1.5  # An LSA is fitted to the held-out texts too, so they seem a little easier than new ones.
_SINGLE_STEPS = 20  # A `FamiliarityScale` starts with a step for each record, which shows how many it rests on.
_ROUNDING = 1e-4  # Held-out scores are saved as float32, and equal records must fall on one side of a cutoff.


class Scored(NamedTuple):
    """A model's predictions for some records."""

    predictions: Any
    weights: np.ndarray
    size: float  # how many independent records they are worth


def training_reference(judge: Judge) -> Scored | None:
    rows = judge.held_out()
    if not len(rows) or judge.state.guesses:  # The few labelled records are no sample of the pool.
        return None
    weights = rows.weights(judge.state.class_counts)
    return Scored(judge.decider(rows.scores), weights, rows.effective_rows(weights))


def result(name: str, p_value: float, is_large: bool) -> Results:
    significant = bool(p_value < LEVEL)
    return {"test": name, "p_value": min(p_value, 1.0), "significant": significant, "changed": significant and is_large}


class _Tail(NamedTuple):
    """The share of records past some cutoff: among so many new ones, and among so many from training."""

    rate: float
    records: float
    usual: float
    usual_records: float


def score_tests(judge: Judge, predictions: Any, old: Scored | None) -> Iterator[Results]:
    """Take the predictions for independent new records."""
    new = Scored(predictions, np.ones(len(predictions)), len(predictions))
    least_ratio = _LEAST_RATIO_WITH_LSA if _uses_lsa(judge) else 1
    if tails := [*_no_evidence_tails(new, old), *_familiarity_tails(judge, predictions)]:
        yield _tail_test("familiarity", tails, least_ratio)
    if old is not None:
        # A text that is new to a model gets less confidence. A row of a table far from all classes may get more.
        signs = (1, -1) if judge.state.inputs.columns.features else (1,)
        yield _tail_test("confidence", [tail for s in signs for tail in _confidence_tails(new, old, s)], least_ratio)
        now, before = (judge.decision_counts(one.predictions, one.weights) / one.weights.sum() for one in (new, old))
        yield result("mix", *mix_change(now, new.size, before, old.size))


def _uses_lsa(judge: Judge) -> bool:
    classifier = judge.state.classifier
    members = classifier.members if isinstance(classifier, Blend) else [classifier]
    parts = (getattr(member, "columns", None) or member for member in members)  # A linear model's are one part of it.
    return any(isinstance(getattr(getattr(part, "embedding", None), "text", None), LSA) for part in parts)


def _no_evidence_tails(new: Scored, old: Scored | None) -> Iterator[_Tail]:
    if old is not None:
        usual = np.average(~old.predictions.evidence, weights=old.weights)
        yield _Tail(np.mean(~new.predictions.evidence), new.size, usual, old.size)


def _familiarity_tails(judge: Judge, predictions: Any) -> Iterator[_Tail]:
    """The model keeps the distribution of familiarity even when it has no held-out scores."""
    scale = judge.state.familiarity_scale
    if scale is None or not predictions.evidence.any():
        return
    known = predictions.familiarity[predictions.evidence]
    first = scale.rates[:_SINGLE_STEPS]
    for step in np.unique(scale.rates.searchsorted(_TAILS).clip(max=len(scale.rates) - 1)):
        rate = np.mean(known < scale.levels[step] - _ROUNDING)
        yield _Tail(rate, len(known), float(scale.rates[step]), len(first) / float(first[-1]))


def _confidence_tails(new: Scored, old: Scored, sign: int) -> Iterator[_Tail]:
    """Yield the low tails or, with a sign of -1, the high ones."""
    now, before = (sign * each.predictions.log_odds for each in (new, old))
    order = before.argsort()
    for cutoff in before[order][old.weights[order].cumsum().searchsorted(np.array(_TAILS) * old.weights.sum())]:
        usual = np.average(before < cutoff - _ROUNDING, weights=old.weights)
        yield _Tail(np.mean(now < cutoff - _ROUNDING), new.size, usual, old.size)


def _tail_test(name: str, tails: list[_Tail], least_ratio: float) -> Results:
    """Test whether any tail has grown, allowing for how many are tried."""
    large = [tail for tail in tails if tail.rate >= max(tail.usual + LEAST_EXCESS, tail.usual * least_ratio)]
    return result(name, min(excess_p_value(*tail) for tail in large or tails) * len(tails), bool(large))
