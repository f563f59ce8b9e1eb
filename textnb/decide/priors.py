"""Class priors, as learned or as the user gives them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from textnb.errors import SettingError
from textnb.settings import Priors

_ROUNDING = 0.011  # "a=0.33,b=0.33,c=0.33" means thirds.
_NAMED_TWICE = "the priors name a label twice"


def parse_priors(given: str | Mapping[Any, float]) -> Priors:
    """Check "uniform", "LABEL=P,..." or a mapping."""
    if given == "uniform":
        return "uniform"
    if given == "estimate":
        raise SettingError("--priors estimate is for classifying: it finds the mix of classes in the input then")
    try:
        pairs = [pair.rsplit("=", 1) for pair in given.split(",")] if isinstance(given, str) else list(given.items())
        priors = {str(label): float(probability) for label, probability in pairs}
    except (ValueError, TypeError, AttributeError):
        raise SettingError(f"priors must be 'uniform' or like spam=0.1,ham=0.9, not {given!r}") from None
    if len(priors) < len(pairs):
        raise SettingError(_NAMED_TWICE)
    if not all(0 < probability < 1 for probability in priors.values()) or sum(priors.values()) > 1 + _ROUNDING:
        raise SettingError("each prior must be above 0 and below 1, and together they must not exceed 1")
    return priors


def check_priors(priors: Priors | None, find: Callable[[str], int], classes: int) -> None:
    """Refuse priors that name an unknown label or cannot add up to 1."""
    if isinstance(priors, dict):
        named = {find(label) for label in priors}
        total = sum(priors.values())
        if len(named) < len(priors):
            raise SettingError(_NAMED_TWICE)
        if len(named) == classes and total < 1 - _ROUNDING:
            raise SettingError(f"the priors name every label but add up to {total:g}, not 1")
        if len(named) < classes and total > 1 - 1e-9:
            raise SettingError("the priors leave nothing for the labels that they do not name")


def log_priors(priors: Priors | None, learned: np.ndarray, position: Callable[[str], int | None]) -> np.ndarray:
    """Return log P(class). Labels that `priors` does not name share the rest in their learned proportions."""
    shares = np.ones(len(learned)) if priors == "uniform" else learned / max(learned.sum(), 1)
    if isinstance(priors, dict):
        named = {place: share for label, share in priors.items() if (place := position(label)) is not None}
        others = np.setdiff1d(np.arange(len(learned)), list(named))
        left = 1 - sum(named.values())
        if len(others) and left > 1e-9:  # With nothing left, a class learned since keeps its learned share.
            shares[others] *= left / shares[others].sum()
        shares[list(named)] = list(named.values())
    return np.log(shares / shares.sum())
