"""What the user asked of training. None leaves a choice to the method."""

from __future__ import annotations

import math
from typing import Any

import msgspec

from textnb.errors import SettingError
from textnb.util.value import Value

Priors = str | dict[str, float]  # "uniform", or probabilities by label


_TERMS = {"ngrams", "min_count", "max_features", "stop_words", "token_pattern", "hash_bits"}
_DENSE = _TERMS | {"embed", "embed_prefix", "dimensions"}
ON_COLUMNS = ("categorical", "mixed", "network")  # They use every column unless told which.
# The settings that apply to each method, besides those that apply to all.
METHODS = {
    "auto": _TERMS | {"subwords", "alpha", "multi_label", "likelihoods"},
    "multinomial": _TERMS | {"alpha"},
    "bernoulli": _TERMS | {"alpha"},
    "complement": _TERMS | {"alpha"},
    "lda": _DENSE | {"shrinkage"},
    "qda": _DENSE | {"shrinkage"},
    "gaussian": _DENSE | {"shrinkage"},
    "centroid": _DENSE | {"shrinkage"},
    "logistic": _DENSE | {"subwords", "multi_label"},
    "blend": _DENSE | {"subwords", "alpha", "shrinkage", "multi_label"},
    "categorical": _TERMS | {"alpha", "bins"},
    "mixed": _TERMS | {"alpha", "bins", "likelihoods", "bandwidth"},
    "kernel": _DENSE | {"bandwidth"},
    "knn": _DENSE | {"neighbours"},
    "tan": _TERMS | {"alpha", "bins"},
    "network": {"alpha", "bins", "edges"},
}
_FOR_EVERY_METHOD = {"method", "priors", "calibrate", "exact_labels"}
_LEAST = {"alpha": 0, "min_count": 1, "max_features": 1, "shrinkage": 0, "neighbours": 1, "bins": 2, "dimensions": 1}


class Settings(Value, frozen=True, kw_only=True, omit_defaults=True, tag="Settings"):
    method: str = "auto"
    priors: Priors | None = None
    calibrate: bool | None = None
    exact_labels: bool = False
    multi_label: bool = False
    alpha: float | None = None
    ngrams: int | None = None
    subwords: bool | None = None
    min_count: int | None = None
    max_features: int | None = None
    stop_words: tuple[str, ...] = ()
    token_pattern: str | None = None
    hash_bits: int | None = None
    embed: str | None = None
    embed_prefix: str | None = None
    dimensions: int | None = None
    shrinkage: float | None = None
    likelihoods: dict[str, str] | None = None
    neighbours: int | None = None
    bandwidth: float | None = None
    edges: str | None = None
    bins: int | None = None

    def given(self) -> dict[str, Any]:
        """Return the settings that differ from the defaults."""
        return {name: value for name, value in msgspec.to_builtins(self).items() if name != "is"}

    def with_method_chosen(self, method: str = "blend") -> Settings:
        """An embedding with no method means `blend`, which weighs it against the words on held-out scores."""
        return msgspec.structs.replace(self, method=method) if self.embed and self.method == "auto" else self

    def check(self) -> None:
        """Refuse a value out of range, and a setting that the method would ignore."""
        if self.method not in METHODS:
            raise SettingError(f"there is no method {self.method!r}; there are {', '.join(METHODS)}")
        for name in self.given().keys() - _FOR_EVERY_METHOD - METHODS[self.with_method_chosen().method]:
            takers = ", ".join(method for method, names in METHODS.items() if name in names)
            raise SettingError(f"{flag(name)} does not apply to --method {self.method}; it is for {takers}")
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise SettingError(f"{flag(name)} must be {least} or more, not {value}")
        if self.bandwidth is not None and not 0 < self.bandwidth < math.inf:
            raise SettingError(f"--bandwidth must be above 0, not {self.bandwidth}")
        if self.multi_label:
            self._check_multi_label()

    def _check_multi_label(self) -> None:
        for name in self.given().keys() & {"priors", "shrinkage"}:
            raise SettingError(
                f"{flag(name)} does not apply to --multi-label, where each label is a yes or no of its own"
            )
        if self.calibrate is False:
            raise SettingError("a multi-label model is always calibrated, as its thresholds rest on that")


def flag(setting: str) -> str:
    return "--" + {"likelihoods": "likelihood"}.get(setting, setting).replace("_", "-")
