"""How much each member of a blend counts. `members` are held-out scores, (records, classes, members)."""

from __future__ import annotations

import numpy as np

from textnb.decide.multilabel.calibration import rivals
from textnb.decide.multilabel.stacking import fit_tags
from textnb.decide.stacking import BIAS_SPREAD, fit_stack
from textnb.engine.multilabel import by_label

_TYPICAL_MARGIN = 4.0  # between the two best classes of a calibrated model
_WIDEST_GAP = 100.0  # A class this far behind is out of the running, and must not set the mix for the rest.
_DOUBT = 0.7  # Before any data the members count alike, give or take this share.
_ENOUGH_FOR_A_BIAS = 20  # groups for each class. With fewer, a bias is mostly noise, and can swamp the scores.
_MAIL_BAYES = 0.35
_MAIL_SVM = 2.4
_MAIL_EMBEDDED_MARGIN = 0.5


def for_classes(
    members: np.ndarray, classes: np.ndarray, weights: np.ndarray, class_counts: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the members' weights, none negative, and the classes' biases. The rows are of so many `groups`."""
    count = members.shape[2]
    if not len(members):
        return np.full(count, 1 / count), np.zeros(len(class_counts))
    units = _TYPICAL_MARGIN / _margins(members)
    gaps = ((members - members.max(axis=1, keepdims=True)) * units).clip(-_WIDEST_GAP)
    weights = weights * class_counts[classes] / np.bincount(classes, weights)[classes]
    bias_spread = BIAS_SPREAD * min(groups / len(class_counts) / _ENOUGH_FOR_A_BIAS, 1.0)
    truth = classes, weights, np.log(class_counts)
    kept = np.arange(count)
    while True:
        even = np.full(len(kept), 1 / len(kept))
        mix, biases = fit_stack(gaps[:, :, kept], *truth, even, even * _DOUBT, groups, bias_spread)
        if mix.min() > 0 or len(kept) == 1:
            return np.bincount(kept, mix.clip(1e-3), count) * units, biases
        kept = np.delete(kept, mix.argmin())


def for_tags(members: np.ndarray, truth: np.ndarray, log_prior_odds: np.ndarray) -> np.ndarray:
    """Return the weights of the members' own scores, fitted beside their rivals as calibration will have them."""
    scores = [by_label(member) for member in np.moveaxis(members, 2, 0)]
    features = np.stack([*scores, *map(rivals, scores)], axis=2)
    mix, _ = fit_tags(features, len(scores), truth, np.ones(len(truth)), log_prior_odds)
    own = mix[: len(scores)].clip(0)
    return own if own.any() else np.ones(len(scores))


def for_mail(members: np.ndarray) -> np.ndarray:
    """Return fixed weights for Naive Bayes, any models of an embedding, and the SVM.

    Next month's mail is less like the training mail than held-out messages are, so fitted weights would be too sure.
    """
    return np.array([_MAIL_BAYES, *(_MAIL_EMBEDDED_MARGIN / _margins(members)[1:-1]), _MAIL_SVM])


def _margins(members: np.ndarray) -> np.ndarray:
    """Return each member's typical gap between its two best classes; at least 1, as few records may all be ties."""
    if not len(members):
        return np.ones(members.shape[2])
    second, best = np.moveaxis(np.partition(members, -2, axis=1)[:, -2:], 1, 0)
    return np.median(best - second, axis=0).clip(1)
