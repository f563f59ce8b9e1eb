"""How the user wants decisions made."""

from typing import Any

import msgspec

from textnb.decide.costs import Costs
from textnb.errors import SettingError
from textnb.settings import flag


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    """With nothing set, the likeliest label wins."""

    costs: Costs | None = None
    positive: Any = None
    threshold: float | None = None
    max_fpr: float | None = None
    min_confidence: float | None = None
    target_accuracy: float | None = None
    unfamiliar_rate: float | None = None
    priors: Any = None
    spam_cutoff: float | None = None
    ham_cutoff: float | None = None

    def __post_init__(self) -> None:
        for name in ("threshold", "min_confidence", "unfamiliar_rate", "spam_cutoff", "ham_cutoff"):
            if (value := getattr(self, name)) is not None and (isinstance(value, str) or not 0 <= value <= 1):
                raise SettingError(f"{flag(name)} is a probability, from 0 to 1, not {value!r}")
        for name in ("max_fpr", "target_accuracy"):
            if (value := getattr(self, name)) is not None and (isinstance(value, str) or not 0 < value < 1):
                raise SettingError(f"{flag(name)} is a rate above 0 and below 1, not {value!r}")
        if sum(rule is not None for rule in (self.costs, self.threshold, self.max_fpr)) > 1:
            raise SettingError("give only one of --costs, --threshold and --max-fpr")

    @property
    def estimates_priors(self) -> bool:
        """Whether the mix of classes comes from the input, all of which must then be seen before any is decided."""
        return isinstance(self.priors, str) and self.priors == "estimate"

    @property
    def takes_likeliest(self) -> bool:
        rules = self.costs, self.threshold, self.max_fpr, self.spam_cutoff, self.ham_cutoff
        return all(rule is None for rule in rules)

    @property
    def abstains(self) -> bool:
        """Whether the user wants no answer rather than a doubtful one."""
        return self.min_confidence is not None or self.target_accuracy is not None
