"""Weigh several held-out scores into the log odds of each label of multi-label data."""

import numpy as np

from textnb.decide.scores import sigmoid

# the standard deviations of the priors: on a label's own scores, and on all else
_OWN_SPREAD = 3.0
_SPREAD = 1.0
_LEAST_UNIT = 0.5  # Few rows may all score about 0; that must not magnify the scores of others.
_MOST_STEPS = 50
_CLOSE_ENOUGH = 0.05


def fit_tags(
    members: np.ndarray, own: int, truth: np.ndarray, weights: np.ndarray, log_prior_odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mix and label biases under which `members @ mix + biases + log_prior_odds` are the best log odds.

    `members` is (rows, labels, members). The first `own` are expected to count, and the others are corrections that
    few rows cannot justify. Biases lean toward a line in the prior odds, which is all that rare labels have to go on.
    """
    rows, labels, count = members.shape
    is_own = np.arange(count + 2) < own
    if not rows * labels:
        return is_own[:count] / own, np.zeros(labels)
    units = members.reshape(-1, count).std(axis=0).clip(_LEAST_UNIT) * 2
    line = np.column_stack([np.ones(labels), log_prior_odds - log_prior_odds.mean()])
    features = np.concatenate([members / units, np.broadcast_to(line, (rows, labels, 2))], axis=2)
    prior = is_own * _OWN_SPREAD / own, np.where(is_own, _OWN_SPREAD, _SPREAD) ** -2
    mix, biases = _newton(features, truth, (weights / weights.mean())[:, None], log_prior_odds, prior)
    return mix[:count] / units, biases + line @ mix[count:]


def _newton(
    features: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    prior: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    expected, precision = prior
    flat = features.reshape(-1, len(expected))
    signs = np.where(truth, -1.0, 1.0)

    def loss(mix: np.ndarray, biases: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (flat @ mix).reshape(truth.shape) + (biases + offsets)
        surprise = precision @ (mix - expected) ** 2 + biases @ biases / _SPREAD**2
        return surprise / 2 - (weights * np.log(sigmoid(-signs * logits))).sum(), sigmoid(logits)

    mix = expected * 0
    biases = np.zeros(len(offsets))
    least, chances = loss(mix, biases)
    for _ in range(_MOST_STEPS):
        errors = (chances - truth) * weights
        second = chances * (1 - chances) * weights
        pulled = features * second[:, :, None]
        # The biases meet only the mix in the Hessian, so they are eliminated first.
        cross = pulled.sum(axis=0)
        diagonal = second.sum(axis=0) + _SPREAD**-2
        alone = (errors.sum(axis=0) + biases / _SPREAD**2) / diagonal
        hessian = pulled.reshape(flat.shape).T @ flat + np.diag(precision) - cross.T / diagonal @ cross
        step = np.linalg.solve(hessian, errors.ravel() @ flat + (mix - expected) * precision - alone @ cross)
        bias_step = alone - cross @ step / diagonal
        size = 1.0
        while (trial := loss(mix - size * step, biases - size * bias_step))[0] > least and size > 1e-6:
            size /= 2
        mix = mix - size * step
        biases = biases - size * bias_step
        gain = least - trial[0]
        (least, chances) = trial
        if gain < _CLOSE_ENOUGH:
            break
    return mix, biases
