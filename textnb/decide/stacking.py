"""Weigh several held-out scores into one posterior. Calibration is the case of a single score."""

import numpy as np

from textnb.decide.scores import log_sum_exp

_BIAS_SPREAD = 0.5  # the standard deviation of the prior on each class's bias
_MOST_BIASES = 256  # A Newton step is cubic in their number, and rarer classes have too few rows to need one.
_MOST_STEPS = 40
_CLOSE_ENOUGH = 0.05  # nats of total loss


def fit_stack(
    members: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    log_priors: np.ndarray,
    expected: np.ndarray,
    spread: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mix and class biases under which `softmax(members @ mix + biases + log_priors)` is likeliest.

    `members` is (rows, classes, members). The mix has a Gaussian prior with the `expected` mean and this `spread`,
    which is all there is to go on when rows are few.
    """
    rows, width, count = members.shape
    if not rows:
        return expected, np.zeros(width)
    members = (members - members[np.arange(rows), classes][:, None]).astype(np.float32)
    flat, weights = members.reshape(-1, count), weights / weights.mean()
    wanted = np.bincount(classes, weights, minlength=width)
    biased = np.sort(np.argsort(-wanted, kind="stable")[:_MOST_BIASES])
    centre = np.concatenate([expected, np.zeros(len(biased))])
    precision = np.concatenate([spread, np.full(len(biased), _BIAS_SPREAD)]) ** -2.0

    def biases(parameters: np.ndarray) -> np.ndarray:
        return np.bincount(biased, parameters[count:], minlength=width)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (flat @ parameters[:count].astype(np.float32)).reshape(rows, width) + (biases(parameters) + log_priors)
        scores -= log_sum_exp(scores)[:, None]
        return precision @ (parameters - centre) ** 2 / 2 - weights @ scores[np.arange(rows), classes], np.exp(scores)

    def newton_step(parameters: np.ndarray, posterior: np.ndarray) -> tuple[np.ndarray, float]:
        posterior[posterior < 1e-12] = 0  # Subnormal numbers would slow every product below.
        weighted = posterior * weights[:, None]
        pulled = members * weighted.astype(np.float32)[:, :, None]
        means = np.hstack([np.matmul(posterior.astype(np.float32)[:, None], members)[:, 0], posterior[:, biased]])
        cross, got = pulled.sum(axis=0, dtype=np.float64)[biased], weighted.sum(axis=0)[biased]
        second = np.block([[pulled.reshape(-1, count).T @ flat, cross.T], [cross, np.diag(got)]])
        hessian = second - (means.T * weights) @ means
        hessian += np.diag(precision + 1e-5 * second.diagonal())  # The last term outweighs float32's rounding.
        gradient = weights @ means - np.concatenate([np.zeros(count), wanted[biased]])
        gradient += precision * (parameters - centre)
        step = np.linalg.solve(hessian, gradient)
        return step, gradient @ step / 2

    parameters, (best, posterior) = centre, loss(centre)
    for _ in range(_MOST_STEPS):
        step, gain = newton_step(parameters, posterior)
        while (trial := loss(parameters - step))[0] > best and gain > _CLOSE_ENOUGH / 1000:
            step, gain = step / 2, gain / 2
        parameters, (best, posterior) = parameters - step, trial
        if gain < _CLOSE_ENOUGH:
            break
    return parameters[:count], biases(parameters)
