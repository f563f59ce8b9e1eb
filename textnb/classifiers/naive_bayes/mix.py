"""How much each member of `auto` counts: a default, and a fit to held-out scores that moves as far as they justify."""

from typing import NamedTuple

import numpy as np

from textnb.classifiers.naive_bayes.member_scores import MemberScores
from textnb.classifiers.naive_bayes.members import KINDS, for_alphas
from textnb.decide.scores import Scores
from textnb.decide.stacking import Stacking
from textnb.engine.folds import Holdout
from textnb.features.text.tokenizer import Analyzer

# By kind, weighting and (each alpha, class size). `benchmarks/mix.py` derives it.
_DEFAULT = np.array(
    [
        [[0.0, 0.0, 0.1], [0.0, 1.75, 0.0], [0.28, 0.42, 0.0]],
        [[0.0, 0.18, 0.0], [0.12, 0.0, 0.0], [0.2, 0.0, 0.0]],
        [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.31, 0.0, 0.0]],
        [[0.0, 0.04, 0.11], [0.0, 0.43, 0.0], [0.09, 0.0, 0.0]],
    ]
)
SPREAD = 0.3  # Before any data, a member's part in the scores may move by about this share of the whole.
_SCALE_SPREAD = np.array([2.0])  # Among the benchmarks' corpora the scale runs from a half to four.
_LEAST_SCALE = 0.25
_MOST_GROWTH_LOST = 0.5
_MOST_SCORES = 200_000  # rows times classes
_LEAST_SIZE = 0.05
_SCORES_MEASURED = 20_000
# In smaller classes the mix moves less, because being one document short changes them so much.
_CLASS_SIZE_TO_TUNE = 50


def default_mix(alphas: tuple[float, ...], analyzer: Analyzer) -> np.ndarray:
    mix = for_alphas(_DEFAULT, alphas)
    mix[KINDS.index("edge terms")] *= analyzer.opening_words > 0
    return mix


class FittedMix(NamedTuple):
    default: np.ndarray  # scaled to suit the data
    tuned: np.ndarray
    held_out: Scores  # each row's, under the mix that was fitted without its group


def fit_mix(scores: MemberScores, default: np.ndarray, holdout: Holdout, class_counts: np.ndarray) -> FittedMix:
    """First scale the default as a whole, then let each weight move.

    The best scale depends on the kind of text but hardly on its amount, so it still holds when the model has grown.
    """
    rows = _rows_to_fit(scores.evidence(class_counts), holdout, len(class_counts))
    if not len(rows):
        return FittedMix(default, default, scores.mixed(default, class_counts))
    used = scores.sums.any(axis=(3, 4))
    members = scores.sums.take(rows, axis=3)[used] / scores.lengths[rows, None]
    validation = _ValidationSet(holdout, rows, class_counts)
    under_default = np.tensordot(default[used].astype(np.float32), members, 1)[None]
    scale = max(float(validation.fit(under_default, np.ones(1), _SCALE_SPREAD).mix[0]), _LEAST_SCALE)
    default = scale * default
    expected = default[used]
    freedom = min(1, class_counts @ class_counts / class_counts.sum() / _CLASS_SIZE_TO_TUNE)
    stacking = validation.fit(members, expected, SPREAD * freedom * scale * _sizes(under_default) / _sizes(members))
    step = _safe_step(expected, stacking.mix, scores.growth[used])
    tuned = default.copy()
    tuned[used] += step * (stacking.mix - expected)
    held_out = scores.mixed(tuned, class_counts)
    held_out.values[rows] += np.einsum("mrc,rm->rc", members, step * validation.left_out_changes(stacking))
    return FittedMix(default, tuned, held_out)


def _rows_to_fit(evidence: np.ndarray, holdout: Holdout, classes: int) -> np.ndarray:
    """With many classes, fewer rows are enough. Groups are taken whole, so that the rest are unrelated to them."""
    rows = evidence.nonzero()[0]
    groups = holdout.groups[rows]
    most = _MOST_SCORES // classes + 1
    return rows if len(rows) <= most else rows[groups <= np.sort(groups)[most]]


def _safe_step(expected: np.ndarray, fitted: np.ndarray, growth: np.ndarray) -> float:
    """Return how much of the way to the fitted mix to go, such that more documents still raise a class's score.

    A held-out row's class is short of the row's group. Where there is little else to learn, a fit finds that out, and
    favours the class that is short. It then looks skilful on pure noise.
    """
    loss = 1 - (fitted @ growth) / (expected @ growth) if expected @ growth > 0 else 1
    return 1.0 if loss <= _MOST_GROWTH_LOST else float(_MOST_GROWTH_LOST / loss)


class _ValidationSet:
    """The held-out rows that a mix is fitted to. Related rows count as one, and leave the fit together."""

    def __init__(self, holdout: Holdout, rows: np.ndarray, class_counts: np.ndarray) -> None:
        self._truth = holdout.classes[rows], holdout.weights(class_counts)[rows], np.log(class_counts)
        self._groups = np.unique(holdout.groups[rows], return_inverse=True)[1]

    def fit(self, members: np.ndarray, expected: np.ndarray, spreads: np.ndarray) -> Stacking:
        return Stacking(np.moveaxis(members, 0, 2), *self._truth, expected, spreads, self._groups.max() + 1)

    def left_out_changes(self, stacking: Stacking) -> np.ndarray:
        """Return how the mix would differ without each row's group, (rows, members)."""
        changes = (stacking.left_out_mixes() - stacking.mix).T
        return np.array([np.bincount(self._groups, each) for each in changes], np.float32).T[self._groups]


def _sizes(members: np.ndarray) -> np.ndarray:
    """Return how far each member's scores typically differ between classes. A large one needs only a small weight."""
    some = members[:, :: 1 + members[0].size // _SCORES_MEASURED]
    return np.maximum(np.sqrt(some.var(axis=2, dtype=np.float64).mean(axis=1)), _LEAST_SIZE)
