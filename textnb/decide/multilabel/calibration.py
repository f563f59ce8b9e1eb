"""From each label's score to its own probability, and the thresholds to decide by."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.decide.multilabel.stacking import fit_tags
from textnb.decide.scores import Scores, sigmoid
from textnb.util.value import Value

# A label's F1 is taken as if it had this many more records, with this F1.
_DOUBT = 2.0
_USUAL_F1 = 0.7
_SHARE_OF_F1 = 0.4  # Under a half, as the best F1 of a few held-out records flatters a label.
_LOWEST_THRESHOLD = 0.15


class MultiLabelHeldOut(NamedTuple):
    """Distinct training records, scored by models that had not seen them."""

    digests: np.ndarray  # (rows,)
    truth: np.ndarray  # (rows, labels) bool
    scores: Scores
    weights: np.ndarray  # (rows,)


class MultiLabelCalibration(Value, frozen=True, tag="TagCalibration"):
    """A label's log odds are its own score, less some of the best other label's, plus its bias.

    Labels are not exclusive, but a record's best label is likelier than the same score in second place.
    """

    own: np.ndarray  # (labels,)
    rival: float
    biases: np.ndarray  # (labels,)
    log_prior_odds: np.ndarray  # (labels,)
    thresholds: np.ndarray  # (labels,) probabilities

    def __post_init__(self) -> None:
        if len({len(self.own), len(self.biases), len(self.log_prior_odds), len(self.thresholds)}) > 1:
            raise ValueError("its parts differ on the number of labels")

    @classmethod
    def fit(cls, held_out: MultiLabelHeldOut, log_prior_odds: np.ndarray) -> MultiLabelCalibration:
        known = held_out.scores.evidence
        values = held_out.scores.values[known]
        truth = held_out.truth[known]
        weights = held_out.weights[known]
        # A rare label's scores move less, as a penalty or smoothing holds them back more.
        rarity = log_prior_odds.mean() - log_prior_odds if len(log_prior_odds) else log_prior_odds
        members = np.stack([values, rivals(values), values * rarity], axis=2)
        (own, rival, by_rarity), biases = fit_tags(members, 1, truth, weights, log_prior_odds)
        if own <= 0:  # More evidence for a label must never count against it.
            own = 1e-3
            rival = 0.0
            by_rarity = 0.0
            biases = np.zeros(len(biases))
        unset = cls((own + by_rarity * rarity).clip(own / 10), float(rival), biases, log_prior_odds, biases * 0)
        return replace(unset, thresholds=f1_thresholds(sigmoid(unset.logits(held_out.scores)), held_out.truth))

    def logits(self, scores: Scores) -> np.ndarray:
        """Return each label's log odds. Without evidence they are the prior's."""
        shifts = self.own * scores.values + self.rival * rivals(scores.values) + self.biases
        return shifts * scores.evidence[:, None] + self.log_prior_odds

    def chosen(self, scores: Scores, thresholds: np.ndarray) -> np.ndarray:
        """Say which labels each record gets. A low threshold is no reason to label one of which nothing is known."""
        logits = self.logits(scores)
        return (sigmoid(logits) >= thresholds) & (scores.evidence[:, None] | (logits > 0))


def rivals(values: np.ndarray) -> np.ndarray:
    """Return, for each label of each row, the best score among the other labels."""
    if values.shape[1] < 2:
        return np.zeros_like(values)
    second, best = np.partition(values, -2, axis=1)[:, -2:].T
    return np.where(values == best[:, None], second[:, None], best[:, None])


def f1_thresholds(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For calibrated probabilities, the threshold of best F1 is half that F1.

    That is far steadier on a rare label than the threshold that happens to suit its few records.
    """
    hits = np.take_along_axis(truth, np.argsort(-probabilities, axis=0, kind="stable"), axis=0).cumsum(axis=0)
    hits = np.vstack([np.zeros(truth.shape[1]), hits])
    f1 = 2 * (hits + _DOUBT * _USUAL_F1) / (np.arange(len(hits))[:, None] + hits[-1] + 2 * _DOUBT)
    return (f1.max(axis=0) * _SHARE_OF_F1).clip(_LOWEST_THRESHOLD)
