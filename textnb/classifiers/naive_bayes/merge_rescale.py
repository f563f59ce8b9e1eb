"""How far an `auto` model's scores can be trusted, judged from its counts alone.

Merging has no texts to score. But scores are linear in the terms, so terms drawn from the counts show how large a
document's margin is, and how noisy. That says how the held-out scores of a part would differ under the whole.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textnb.classifiers.naive_bayes.tuned import TunedNaiveBayes
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import WHOLE

_MOST_DRAWS = 20_000
_MOST_WEIGHTS = 4_000_000
_FEWEST_DRAWS = 30
_LARGEST_CHANGE = 4.0


class Margin(NamedTuple):
    """Of a left-out document's score for its own class, less that for another."""

    mean: float
    variance: float  # if its terms were independent


def inflations(parts: Sequence[TunedNaiveBayes], whole: TunedNaiveBayes) -> list[float]:
    """Return how many times larger than each part's scores the whole's are, when both are as often right."""
    merged = _margin(whole)
    return [_inflation(_margin(part), merged) for part in parts]


def _margin(stack: TunedNaiveBayes) -> Margin | None:
    """Return None where the counts show too little."""
    tally = stack.statistic.tally
    documents = stack.statistic.documents
    if not len(tally.cells):
        return None
    root_length = tally.counts.sum() / (WHOLE * documents.sum())
    draws = min(_MOST_DRAWS, _MOST_WEIGHTS // len(documents))
    weights, classes = _left_out_weights(stack, draws, WHOLE / root_length)
    shares = np.bincount(classes, minlength=len(documents)) / max(len(classes), 1)
    if len(classes) < _FEWEST_DRAWS or shares.max() == 1:
        return None
    weights -= weights.mean(axis=0)  # A class's bias is no part of a margin.
    gaps = weights[np.arange(len(classes)), classes, None] - weights
    mean, square = (float((each @ shares).mean() / (1 - shares @ shares)) for each in (gaps, gaps**2))
    # A score is the sum of a document's known terms over the root of their number.
    return Margin(mean * root_length * (len(classes) / draws) ** 0.5, square - mean**2) if mean > 0 else None


def _inflation(part: Margin | None, whole: Margin | None) -> float:
    """Scores mean what they say when a margin's variance matches its mean, as a part's were tuned to.

    What independent terms leave of that variance comes from documents that differ as wholes, and so grows with the
    square of the mean.
    """
    if part is None or whole is None:
        return 1.0
    shared = max(part.mean - part.variance, 0)
    growth = whole.mean / part.mean
    ratio = (whole.variance + shared * growth**2) / (part.variance + shared) / growth
    return float(np.clip(ratio, 1 / _LARGEST_CHANGE, _LARGEST_CHANGE))


def _left_out_weights(stack: TunedNaiveBayes, draws: int, typical: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and classes of drawn occurrences whose term is known without their own document."""
    keys, cells, terms, drawn = _drawn(stack, draws)
    counts = cells.values[drawn]
    # A count does not say how many documents made it. Rounding down keeps a short one from vouching for itself.
    own = counts / np.maximum(1, np.round(counts / typical - 0.25))
    known = (own < counts) | (cells.sizes[terms] > 1)
    keys = keys[known]
    terms = terms[known]
    drawn = drawn[known]
    own = own[known]
    left_out = cells.of_terms(terms, cells.values)
    left_out.values[left_out.bounds[:-1] + drawn - cells.bounds[terms]] -= own
    linear = stack.estimate(keys, left_out)
    return linear.weights.of(np.arange(1, len(terms) + 1)), cells.classes[drawn]


def _drawn(stack: TunedNaiveBayes, draws: int) -> tuple[np.ndarray, SparseCounts, np.ndarray, np.ndarray]:
    """Draw occurrences evenly. Of those not pruned, return the keys, the cells, and each one's term and cell."""
    tally = stack.statistic.tally
    ends = tally.counts.cumsum(dtype=np.int64)
    drawn = tally.take(ends.searchsorted(np.linspace(0, ends[-1], 2 * draws + 1, dtype=np.int64)[1::2]))
    numbers, cells = stack.statistic.among(drawn.keys, stack.min_count, stack.max_features)
    sizes = np.diff(drawn.bounds)
    keys = drawn.keys.repeat(sizes)
    terms = numbers.repeat(sizes) - 1
    live = terms >= 0
    return keys[live], cells, terms[live], cells.find(terms[live], drawn.classes[live].astype(np.intp))
