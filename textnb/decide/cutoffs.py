"""The band between Ham and Spam in which a mail verdict is Unsure."""

import numpy as np

SPAM_CUTOFF, HAM_CUTOFF = 0.99, 0.2
ENOUGH_MESSAGES = 10  # of each label, before any verdict is sure


def is_unsure(spam_probability: np.ndarray, spam_cutoff: float, ham_cutoff: float) -> np.ndarray:
    return (spam_probability < spam_cutoff) & (spam_probability > ham_cutoff)


def has_seen_enough(class_counts: np.ndarray) -> bool:
    return int(np.count_nonzero(class_counts >= ENOUGH_MESSAGES)) >= 2
