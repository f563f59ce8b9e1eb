"""A threshold that bounds the false-positive rate."""

import math

import numpy as np

from textnb.errors import ModelError

CONFIDENCE = 0.95


def threshold_for_rate(negatives: np.ndarray, rate: float) -> float:
    """Return a score that, with 95% confidence, at most `rate` of future negatives reach.

    Whatever their distribution, the number of held-out negatives above its 1 - rate quantile is binomial.
    """
    count = len(negatives)
    errors = np.arange(count)
    steps = np.log((count - errors) / (errors + 1) * rate / (1 - rate))
    at_most = np.cumsum(np.exp(count * math.log1p(-rate) + np.cumsum(steps) - steps))
    allowed = int(at_most.searchsorted(1 - CONFIDENCE, side="right")) - 1
    if allowed < 0:
        needed = math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))
        lowest = f"; these support {1.05 * (1 - (1 - CONFIDENCE) ** (1 / count)):.2g} or more" if count > 1 else ""
        raise ModelError(
            f"too little data to promise a false-positive rate under {rate:g}: that takes {needed:,} held-out "
            f"negatives and the model has {count:,}{lowest}"
        )
    score = float(np.sort(negatives)[-1 - allowed])
    return score + 1e-5 * (1 + abs(score))  # Held-out scores are saved as float32, and ties must stay below.
