"""What the user asked of training. None leaves a choice to the method."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from textnb.decide.priors import Priors, parse_priors
from textnb.errors import SettingError
from textnb.methodnames import METHODS
from textnb.text.analyzer import Analyzer
from textnb.value import Value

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
    min_count: int | None = None
    max_features: int | None = None
    stop_words: tuple[str, ...] = ()
    token_pattern: str | None = None
    hash_bits: int | None = None
    embed: str | None = None
    dimensions: int | None = None
    shrinkage: float | None = None
    likelihoods: dict[str, str] | None = None
    neighbours: int | None = None
    bandwidth: float | None = None
    edges: str | None = None
    bins: int | None = None

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        """Check keyword arguments or command-line options."""
        given = {name: _plain(value) for name, value in options.items() if value is not None}
        if unknown := given.keys() - set(cls.__struct_fields__):
            raise SettingError(f"there is no setting {min(unknown)!r}; there are {', '.join(cls.__struct_fields__)}")
        if "priors" in given:
            given["priors"] = parse_priors(given["priors"])
        if isinstance(given.get("edges"), list | tuple):
            given["edges"] = ",".join("->".join(edge) for edge in given["edges"])
        if "stop_words" in given:
            given["stop_words"] = stop_words(options["stop_words"])
        try:
            settings = msgspec.convert(given, cls)
        except msgspec.ValidationError as error:
            raise SettingError(f"a setting has the wrong type: {error}") from None
        settings._check()
        return settings

    def given(self) -> dict[str, Any]:
        """Return the settings that differ from the defaults."""
        return {name: value for name, value in msgspec.to_builtins(self).items() if name != "is"}

    def analyzer(self, **defaults: Any) -> Analyzer:
        """Return the analyzer asked for. `defaults` are the method's n-gram settings, for when none is given."""
        ngrams = defaults if self.ngrams is None else {"ngrams": self.ngrams}
        return Analyzer(
            stop_words=self.stop_words, token_pattern=self.token_pattern, hash_bits=self.hash_bits, **ngrams
        )

    def _check(self) -> None:
        if self.method not in METHODS:
            raise SettingError(f"there is no method {self.method!r}; there are {', '.join(METHODS)}")
        for name in self.given().keys() - _FOR_EVERY_METHOD - METHODS[self.method].settings:
            takers = ", ".join(method for method, entry in METHODS.items() if name in entry.settings)
            raise SettingError(f"{flag(name)} does not apply to --method {self.method}; it is for {takers}")
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise SettingError(f"{flag(name)} must be {least} or more, not {value}")
        if self.bandwidth is not None and not 0 < self.bandwidth < math.inf:
            raise SettingError(f"--bandwidth must be above 0, not {self.bandwidth}")
        self.analyzer()


def flag(setting: str) -> str:
    return "--" + {"likelihoods": "likelihood"}.get(setting, setting).replace("_", "-")


def stop_words(words: Any) -> tuple[str, ...]:
    """Take the words themselves, or the path of a file of them."""
    if isinstance(words, str | os.PathLike):
        from textnb.readers import read

        if not Path(words).exists():
            raise SettingError(f"{words}: no such file; stop words are given as a file, or in Python as a list")
        words = read(words, input_format="lines", labels="ignored").collect().texts
    return tuple(sorted(set(words) - {""}))


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value
