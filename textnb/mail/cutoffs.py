"""The band between Ham and Spam in which a mail verdict is Unsure."""

import numpy as np

from textnb.errors import SettingError

SPAM_CUTOFF = 0.99
HAM_CUTOFF = 0.2
ENOUGH_MESSAGES = 10  # of each label, before any verdict is sure
# Until a model has this much ham, common words that the ham so far happens to lack pass for signs of spam.
ENOUGH_HAM = {1: 500, 2: 1_500}  # by the model's reading rules


def band(spam: float | None, ham: float | None, ham_learned: float, reading_rules: int) -> tuple[float, float]:
    """Return the spam and ham cutoffs. A default gives way to the other one if that is given."""
    if spam is not None and ham is not None and ham > spam:
        raise SettingError("--ham-cutoff must not be above --spam-cutoff")
    if spam is None:
        shortfall = max(ENOUGH_HAM[reading_rules] / max(ham_learned, 1), 1)
        caution = shortfall**1.5  # multiplies the odds that spam must reach
        spam = max(SPAM_CUTOFF * caution / (SPAM_CUTOFF * caution + (1 - SPAM_CUTOFF)), ham or 0)
    return spam, min(HAM_CUTOFF, spam) if ham is None else ham


def is_unsure(spam_probability: np.ndarray, spam_cutoff: float, ham_cutoff: float) -> np.ndarray:
    return (spam_probability < spam_cutoff) & (spam_probability > ham_cutoff)


def has_seen_enough(class_counts: np.ndarray) -> bool:
    return int(np.count_nonzero(class_counts >= ENOUGH_MESSAGES)) >= 2
