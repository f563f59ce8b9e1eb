"""Whether new records differ from the training data, judged by what the model makes of both.

The training records' scores are their held-out ones, which are distributed much as those of new records are. A test
finds a change only if it is both significant and large, because with enough records any difference is significant.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from textnb.decide.metrics import excess_p_value, normal_tail
from textnb.report import Results
from textnb.report.measure.judge import Judge

LEVEL = 0.0025  # for each of the four tests, so that together they raise a false alarm on one batch in a hundred
_TAILS = (0.01, 0.05, 0.2, 0.5)  # the shares of training records that are least familiar, or least confident
LEAST_EXCESS = 0.05  # of the new records: how many more than usual must be in such a tail, or have a risen term
_LEAST_RATIO = 1.5  # for familiarity. An LSA has seen the held-out texts, so new ones are a little less familiar.
_LEAST_MOVED = 0.1  # Cohen's w between the two mixes of decisions, which is his "small" effect
_LEAST_EXPECTED = 5  # Decisions that fewer records are expected to get are pooled, as the chi-squared test needs.


class Scored(NamedTuple):
    """A model's predictions for some records."""

    predictions: Any
    weights: np.ndarray
    size: float  # how many independent records they are worth


def training_reference(judge: Judge) -> Scored | None:
    rows = judge.held_out()
    if not len(rows):
        return None
    weights = rows.weights(judge.state.class_counts)
    return Scored(judge.decider(rows.scores), weights, weights.sum() ** 2 / (weights @ weights))


def result(name: str, p_value: float, is_large: bool) -> Results:
    significant = bool(p_value < LEVEL)
    return {"test": name, "p_value": min(p_value, 1.0), "significant": significant, "changed": significant and is_large}


def score_tests(judge: Judge, predictions: Any, old: Scored | None) -> Iterator[Results]:
    """Take the predictions for independent new records."""
    if old is None:
        return
    new = Scored(predictions, np.ones(len(predictions)), len(predictions))
    familiarities = _familiarity(new.predictions), _familiarity(old.predictions)
    yield _tail_test("familiarity", [familiarities], new, old, _LEAST_RATIO)
    confidences = new.predictions.log_odds, old.predictions.log_odds
    # A text that is new to a model gets less confidence. A row of a table far from all classes may get more.
    higher = [(-confidences[0], -confidences[1])] if judge.state.inputs.columns.features else []
    yield _tail_test("confidence", [confidences, *higher], new, old)
    yield _mix_test(judge, new, old)


def _familiarity(predictions: Any) -> np.ndarray:
    """Without a measure of familiarity, a model can still tell the records in which it knows nothing."""
    known = np.zeros(len(predictions)) if predictions.familiarity is None else predictions.familiarity
    return np.where(predictions.evidence, known, -np.inf)


def _tail_test(
    name: str, measures: list[tuple[np.ndarray, np.ndarray]], new: Scored, old: Scored, least_ratio: float = 1
) -> Results:
    """Test whether more new records than training ones have a low measure. Each measure is (new, training)."""
    tails = []
    for now, before in measures:
        order = before.argsort()
        cutoffs = before[order][old.weights[order].cumsum().searchsorted(np.array(_TAILS) * old.weights.sum())]
        for cutoff in cutoffs:
            rate = np.mean(now < cutoff)
            usual = np.average(before < cutoff, weights=old.weights)
            is_large = rate >= max(usual + LEAST_EXCESS, usual * least_ratio)
            tails.append((excess_p_value(rate, new.size, usual, old.size), is_large))
    large = [tail for tail in tails if tail[1]]
    return result(name, min(large or tails)[0] * len(tails), bool(large))


def _mix_test(judge: Judge, new: Scored, old: Scored) -> Results:
    """Pearson's chi-squared test of whether both got the same mix of decisions."""
    now, before = (judge.decision_counts(each.predictions, each.weights) for each in (new, old))
    sizes = [each.size * counts.sum() / each.weights.sum() for each, counts in ((new, now), (old, before))]
    if not all(sizes):  # Only a multi-label model can give no label to any record.
        return result("mix", 1.0, False)
    shares = np.array([now / now.sum(), before / before.sum()])
    rare = np.average(shares, axis=0, weights=sizes) * min(sizes) < _LEAST_EXPECTED
    shares = np.column_stack([shares[:, ~rare], shares[:, rare].sum(axis=1)])
    shares = shares[:, shares.any(axis=0)]
    distance = ((shares[0] - shares[1]) ** 2 / np.average(shares, axis=0, weights=sizes)).sum()
    noise = 1 / sizes[0] + 1 / sizes[1]
    freedom = shares.shape[1] - 1
    p_value = _chi_squared_tail(distance / noise, freedom) if freedom else 1.0
    return result("mix", p_value, distance - freedom * noise >= _LEAST_MOVED**2)


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    """Wilson and Hilferty's approximation: the cube root of a chi-squared variable is nearly normal."""
    variance = 2 / (9 * freedom)
    return normal_tail(((statistic / freedom) ** (1 / 3) - 1 + variance) / math.sqrt(variance))
