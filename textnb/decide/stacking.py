"""Weigh several held-out scores into one posterior. Calibration is the case of a single score."""

import numpy as np

from textnb.decide.scores import log_sum_exp
from textnb.threads import one_blas_thread

_BIAS_SPREAD = 0.5  # the standard deviation of the prior on each class's bias
_MOST_BIASES = 256  # A Newton step is cubic in their number, and rarer classes have too few rows to need one.
_MOST_STEPS = 40
_CLOSE_ENOUGH = 0.05  # nats of total loss


class Stacking:
    """Finds the mix and class biases under which `softmax(members @ mix + biases + log_priors)` is likeliest.

    `members` is (rows, classes, members). The mix has a Gaussian prior with the `expected` mean and this `spread`,
    which is all there is to go on when rows are few.
    """

    def __init__(
        self,
        members: np.ndarray,
        classes: np.ndarray,
        weights: np.ndarray,
        log_priors: np.ndarray,
        expected: np.ndarray,
        spread: np.ndarray,
    ) -> None:
        self._truth = np.arange(len(members)), classes
        # Against the true class's, so that the loss's gradient is simply the members' posterior mean.
        self._members = np.subtract(members, members[self._truth][:, None], dtype=np.float32)
        self._weights, self._log_priors = weights * len(weights) / (weights.sum() or 1), log_priors
        self._wanted = np.bincount(classes, self._weights, minlength=len(log_priors))
        self._biased = np.sort(np.argsort(-self._wanted, kind="stable")[:_MOST_BIASES])
        self._centre = np.concatenate([expected, np.zeros(len(self._biased))])
        self._precision = np.concatenate([spread, np.full(len(self._biased), _BIAS_SPREAD)]) ** -2.0
        with one_blas_thread():
            self.mix, self.biases = self._split(self._minimum())

    def left_out_mixes(self) -> np.ndarray:
        """Return the mix that each row would get had it no say in it, (rows, members), by one Newton step.

        Scored with the mix that was fitted to them, a few rows would look better than they are.
        """
        count = len(self.mix)
        return self.mix + (self._means * self._weights[:, None]) @ np.linalg.inv(self._hessian)[:count, :count]

    def _minimum(self) -> np.ndarray:
        parameters, (best, posterior) = self._centre, self._loss(self._centre)
        for _ in range(_MOST_STEPS):
            gradient = self._differentiate(posterior) + self._precision * (parameters - self._centre)
            step = np.linalg.solve(self._hessian, gradient)
            if (gain := gradient @ step / 2) < _CLOSE_ENOUGH:
                return parameters - step
            while (trial := self._loss(parameters - step))[0] > best and gain > _CLOSE_ENOUGH / 1000:
                step, gain = step / 2, gain / 2
            parameters, (best, posterior) = parameters - step, trial
        return parameters

    def _split(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = self._members.shape[2]
        return parameters[:count], np.bincount(self._biased, parameters[count:], minlength=len(self._log_priors))

    def _loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        mix, biases = self._split(parameters)
        scores = np.tensordot(self._members, mix.astype(np.float32), axes=1) + (biases + self._log_priors)
        scores -= log_sum_exp(scores)[:, None]
        penalty = self._precision @ (parameters - self._centre) ** 2 / 2
        return penalty - self._weights @ scores[self._truth], np.exp(scores)

    def _differentiate(self, posterior: np.ndarray) -> np.ndarray:
        """Return the gradient of the data's loss, and note the whole loss's Hessian."""
        members, biased, count = self._members, self._biased, self._members.shape[2]
        posterior[posterior < 1e-12] = 0  # Subnormal numbers would slow every product below.
        weighted = posterior * self._weights[:, None]
        pulled = members * weighted.astype(np.float32)[:, :, None]
        self._means = np.matmul(posterior.astype(np.float32)[:, None], members)[:, 0]
        means = np.hstack([self._means, posterior[:, biased]])
        cross, got = pulled.sum(axis=0, dtype=np.float64)[biased], weighted.sum(axis=0)[biased]
        squares = pulled.reshape(-1, count).T @ members.reshape(-1, count)
        second = np.block([[squares, cross.T], [cross, np.diag(got)]])
        rounding = 1e-5 * second.diagonal()  # Outweighs float32's, so that the Hessian stays positive.
        self._hessian = second - (means.T * self._weights) @ means + np.diag(self._precision + rounding)
        return self._weights @ means - np.concatenate([np.zeros(count), self._wanted[biased]])


def fit_stack(*problem: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mix and the biases that `Stacking` finds."""
    stacking = Stacking(*problem)
    return stacking.mix, stacking.biases
