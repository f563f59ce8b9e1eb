"""Make hashes of 64-bit integers. Saved term keys are made with this, so it must not change."""

import numpy as np

# As arrays, not scalars, which NumPy would convert on every use: on one short text that doubles an operation's time.
_ODD = np.array(0x9E3779B97F4A7C15, np.uint64)
_EVEN = np.array(0xD6E8FEB86659FD92, np.uint64)
_HALF = np.array(32, np.uint64)


def scrambled(values: np.ndarray) -> np.ndarray:
    """Scramble the values, in place, into even keys."""
    values *= _ODD
    values ^= values >> _HALF
    values *= _EVEN  # This makes the key even.
    return values
