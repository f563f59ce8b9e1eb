"""Weigh several held-out scores into the log odds of each label of multi-label data."""

from typing import NamedTuple

import numpy as np

from textnb.decide.scores import sigmoid
from textnb.decide.stacking import best_parameters

# the standard deviations of the priors: on a label's own scores, and on all else
_OWN_SPREAD = 3.0
_SPREAD = 1.0
_LEAST_UNIT = 0.5  # Few rows may all score about 0; that must not magnify the scores of others.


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
    problem = _LabelStacking(features, truth, (weights / weights.mean())[:, None], log_prior_odds, *prior)
    mix, biases = problem.split(best_parameters(problem, np.zeros(count + 2 + labels)))
    return mix[:count] / units, biases + line @ mix[count:]


class _LabelStacking(NamedTuple):
    """The log loss of a yes or no for each label. The parameters are the mix, and then each label's bias."""

    features: np.ndarray  # (rows, labels, features)
    truth: np.ndarray  # (rows, labels)
    weights: np.ndarray  # (rows, 1)
    offsets: np.ndarray  # (labels,)
    expected: np.ndarray  # (features,) the mean of the mix's prior
    precision: np.ndarray  # (features,)

    def split(self, parameters: np.ndarray) -> list[np.ndarray]:
        return np.split(parameters, [len(self.expected)])

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        mix, biases = self.split(parameters)
        logits = (self._flat @ mix).reshape(self.truth.shape) + (biases + self.offsets)
        surprise = self.precision @ (mix - self.expected) ** 2 + biases @ biases / _SPREAD**2
        chances_of_truth = sigmoid(np.where(self.truth, logits, -logits))
        return surprise / 2 - (self.weights * np.log(chances_of_truth)).sum(), sigmoid(logits)

    def newton_step(self, parameters: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mix, biases = self.split(parameters)
        errors = (chances - self.truth) * self.weights
        mix_gradient = errors.ravel() @ self._flat + (mix - self.expected) * self.precision
        bias_gradient = errors.sum(axis=0) + biases / _SPREAD**2
        second = chances * (1 - chances) * self.weights
        pulled = self.features * second[:, :, None]
        # The biases meet only the mix in the Hessian, so they are eliminated first.
        cross = pulled.sum(axis=0)
        diagonal = second.sum(axis=0) + _SPREAD**-2
        hessian = pulled.reshape(self._flat.shape).T @ self._flat + np.diag(self.precision) - cross.T / diagonal @ cross
        mix_step = np.linalg.solve(hessian, mix_gradient - bias_gradient / diagonal @ cross)
        bias_step = (bias_gradient - cross @ mix_step) / diagonal
        return np.append(mix_gradient, bias_gradient), np.append(mix_step, bias_step)

    @property
    def _flat(self) -> np.ndarray:
        return self.features.reshape(-1, len(self.expected))
