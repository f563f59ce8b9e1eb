"""How much each member of `auto` counts: a default, and a fit to held-out scores that moves as far as they justify."""

from typing import NamedTuple

import numpy as np

from textnb.classifiers.naive_bayes.member_scores import MemberScores
from textnb.classifiers.naive_bayes.members import KINDS, for_alphas
from textnb.decide.scores import Scores
from textnb.decide.stacking import Stacking
from textnb.features.text.tokenizer import Analyzer

# By kind, weighting and (each alpha, class size). `benchmarks/mix.py` derives it.
_DEFAULT = np.array([[[0.0, 0.0, 0.1], [0.0, 1.83, 0.0], [0.26, 0.48, 0.0]], [[0.0, 0.16, 0.0], [0.11, 0.0, 0.0], [0.27, 0.0, 0.0]], [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.27, 0.0, 0.0]], [[0.0, 0.05, 0.11], [0.0, 0.47, 0.0], [0.08, 0.0, 0.0]],])
SPREAD = 0.3  # Before any data, a member's part in the scores may move by about this share of the whole.
_SCALE_SPREAD = np.array([2.0])  # Among the benchmarks' corpora the scale runs from a half to four.
_LEAST_SCALE = 0.25
_LEAST_SIZE = 0.05
_SCORES_MEASURED = 20_000
# A left-out document's class is one short. In small classes that gives its label away, and a free mix would learn it.
_CLASS_SIZE_TO_TUNE = 50


def default_mix(alphas: tuple[float, ...], analyzer: Analyzer) -> np.ndarray:
    mix = for_alphas(_DEFAULT, alphas)
    mix[KINDS.index("opening terms")] *= analyzer.opening_words > 0
    return mix


class FittedMix(NamedTuple):
    default: np.ndarray  # scaled to suit the data
    tuned: np.ndarray
    held_out: Scores  # each row's, under the mix that the other rows chose


def fit_mix(scores: MemberScores, default: np.ndarray, classes: np.ndarray, class_counts: np.ndarray) -> FittedMix:
    """First scale the default as a whole, then let each weight move.

    The best scale depends on the kind of text but hardly on its amount, so it still holds when the model has grown.
    """
    rows = scores.evidence(class_counts).nonzero()[0]
    if not len(rows):
        return FittedMix(default, default, scores.mixed(default, class_counts))
    free = scores.sums.any(axis=(3, 4))
    members = scores.sums[free].take(rows, axis=1)
    members /= scores.lengths[rows, None]
    truth = classes[rows], (class_counts[classes] / np.bincount(classes)[classes])[rows], np.log(class_counts)
    under_default = np.tensordot(default[free].astype(np.float32), members, 1)
    scale = max(float(Stacking(under_default[:, :, None], *truth, np.ones(1), _SCALE_SPREAD).mix[0]), _LEAST_SCALE)
    default = scale * default
    freedom = min(1, class_counts @ class_counts / class_counts.sum() / _CLASS_SIZE_TO_TUNE)
    spreads = SPREAD * freedom * scale * _sizes(under_default[None]) / _sizes(members)
    stacking = Stacking(np.moveaxis(members, 0, 2), *truth, default[free], spreads)
    tuned = default.copy()
    tuned[free] = stacking.mix
    held_out = scores.mixed(tuned, class_counts)
    held_out.values[rows] = np.einsum("mrc,rm->rc", members, stacking.left_out_mixes().astype(np.float32))
    return FittedMix(default, tuned, held_out)


def _sizes(members: np.ndarray) -> np.ndarray:
    """Return how far each member's scores typically differ between classes. A large one needs only a small weight."""
    some = members[:, :: 1 + members[0].size // _SCORES_MEASURED]
    return np.maximum(np.sqrt(some.var(axis=2, dtype=np.float64).mean(axis=1)), _LEAST_SIZE)
