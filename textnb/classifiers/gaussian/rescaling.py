"""Bring the held-out scores of a Gaussian model into the units of one with many more rows, or many fewer.

Few rows give noisy estimates, and the noise spreads the scores out. Calibration has to scale all of that down, so a
multiplier that suited a small model would flatten a large one's probabilities, and the reverse would be far too sure.
The records are gone, so the two models are compared on rows that are drawn from the larger one.

Both functions return what to multiply the old model's scores by. `shared` is (2, classes): the number of each class
that both have, in the old model and in the new.
"""

import numpy as np

from textnb.classifiers.gaussian.densities import Densities
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import softmax

_ROWS = 400
_LOG_MULTIPLIERS = -16.0, 4.0  # the range that is searched
_HALVINGS = 12


def scale_after_shrinking(old: Densities, new: Densities, shared: np.ndarray, held_out: HeldOut) -> float:
    """The old model's calibrated probabilities stand for the truth, and the new one is fitted to them."""
    in_old, in_new = shared
    rows = old.draw(np.resize(in_old, _ROWS))
    before = _best_multiplier(held_out.scores.values, held_out.classes[:, None] == np.arange(old.classes))
    truth = softmax(before * old.scores(rows)[:, in_old])
    return before / _best_multiplier(new.scores(rows)[:, in_new], truth)


def scale_after_growing(old: Densities, new: Densities, shared: np.ndarray) -> float:
    """The better model has no calibration yet to stand for the truth. So take each one's signal over its noise."""
    in_old, in_new = shared
    classes = np.arange(_ROWS) % len(in_new)
    means = new.mean_rows(in_new[classes])
    rows = new.draw(in_new[classes])
    before = _lead_over_variance(old.scores(means)[:, in_old], old.scores(rows)[:, in_old], classes)
    after = _lead_over_variance(new.scores(means)[:, in_new], new.scores(rows)[:, in_new], classes)
    return max(before, 0.0) / after if after > 0 else 1.0


def _best_multiplier(scores: np.ndarray, truth: np.ndarray) -> float:
    """Under the multiplier with the least log loss, the expected score is what it is under the `truth`."""
    wanted = np.vdot(truth, scores)
    low, high = _LOG_MULTIPLIERS
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_too_sure = np.vdot(softmax(np.exp(middle) * scores), scores) > wanted
        low, high = (low, middle) if is_too_sure else (middle, high)
    return float(np.exp(high))


def _lead_over_variance(at_means: np.ndarray, at_rows: np.ndarray, classes: np.ndarray) -> float:
    """Return the true class's mean lead, over the variance of the scores within a class."""
    lead = np.mean(at_means[np.arange(len(classes)), classes] - at_means.mean(axis=1))
    noise = at_rows - at_means
    variance = (noise - noise.mean(axis=1, keepdims=True)).var(axis=0).mean()
    return float(lead / variance) if variance else 0.0
