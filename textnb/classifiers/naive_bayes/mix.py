"""How much each member of `auto` counts: a default, and a fit to held-out scores that moves as far as they justify."""

import numpy as np

from textnb.classifiers.naive_bayes.member_scores import MemberScores
from textnb.classifiers.naive_bayes.members import KINDS, for_alphas
from textnb.decide.scores import Scores
from textnb.decide.stacking import Stacking
from textnb.features.text.tokenizer import Analyzer

# By kind, weighting and (each alpha, class size). `benchmarks/mix.py` derives both.
_DEFAULT = np.array(
    [
        [[0.05, 0.1, 0.1], [0.2, 1.5, 0.0], [0, 0, 0]],
        [[0.15, 0.0, 0.0], [0.1, 0.9, 0.0], [0, 0, 0]],
        [[0.05, 0.0, 0.0], [0.1, 0.3, 0.0], [0, 0, 0]],
        [[0.05, 0.0, 0.0], [0.1, 0.3, 0.0], [0, 0, 0]],
    ]
)
_SPREAD = np.array([[0.3, 0.5, 0.3], [0.5, 1.0, 0.0], [0.5, 1.0, 0.0]])
# A left-out document's class is one short. In small classes that gives its label away, and a free mix would learn it.
_CLASS_SIZE_TO_TUNE = 50


def default_mix(alphas: tuple[float, ...], analyzer: Analyzer) -> np.ndarray:
    mix = for_alphas(_DEFAULT, alphas)
    mix[KINDS.index("opening terms")] *= analyzer.opening_words > 0
    return mix


def fit_mix(
    scores: MemberScores, default: np.ndarray, classes: np.ndarray, class_counts: np.ndarray
) -> tuple[np.ndarray, Scores]:
    """Return the mix, and each row's scores under the mix that the other rows chose."""
    freedom = min(1, class_counts @ class_counts / class_counts.sum() / _CLASS_SIZE_TO_TUNE)
    spread = freedom * _SPREAD[:, -default.shape[2] :] * scores.sums.any(axis=(3, 4))
    free = spread > 0
    rows = scores.evidence(class_counts).nonzero()[0]
    mix = default.copy()
    if not len(rows) or not free.any():
        return mix, scores.mixed(mix, class_counts)
    members = scores.sums[free][:, rows] / scores.lengths[rows, None]
    weights = (class_counts[classes] / np.bincount(classes)[classes])[rows]
    stacking = Stacking(
        np.moveaxis(members, 0, 2), classes[rows], weights, np.log(class_counts), mix[free], spread[free]
    )
    mix[free] = stacking.mix
    held_out = scores.mixed(mix, class_counts)
    held_out.values[rows] = np.einsum("mrc,rm->rc", members, stacking.left_out_mixes().astype(np.float32))
    return mix, held_out
