"""The band between Ham and Spam in which a mail verdict is Unsure."""

import numpy as np

from textnb.errors import SettingError

SPAM_CUTOFF = 0.99
HAM_CUTOFF = 0.2
ENOUGH_MESSAGES = 10  # of each label, before any verdict is sure
# Until a model has enough ham, common words that the ham so far happens to lack pass for signs of spam. So the odds
# that spam must reach are multiplied by a power of the shortfall. These are the ham and the power, by reading rules.
CAUTION = {1: (500, 1.5), 2: (1_500, 1.9)}


def band(spam: float | None, ham: float | None, ham_learned: float, reading_rules: int) -> tuple[float, float]:
    """Return the spam and ham cutoffs. A default gives way to the other one if that is given."""
    if spam is not None and ham is not None and ham > spam:
        raise SettingError("--ham-cutoff must not be above --spam-cutoff")
    if spam is None:
        enough, power = CAUTION[reading_rules]
        caution = max(enough / max(ham_learned, 1), 1) ** power
        spam = max(SPAM_CUTOFF * caution / (SPAM_CUTOFF * caution + (1 - SPAM_CUTOFF)), ham or 0)
    return spam, min(HAM_CUTOFF, spam) if ham is None else ham


def is_unsure(spam_probability: np.ndarray, spam_cutoff: float, ham_cutoff: float) -> np.ndarray:
    return (spam_probability < spam_cutoff) & (spam_probability > ham_cutoff)


def has_seen_enough(class_counts: np.ndarray) -> bool:
    return int(np.count_nonzero(class_counts >= ENOUGH_MESSAGES)) >= 2
